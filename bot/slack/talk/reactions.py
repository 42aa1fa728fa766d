"""👍 and 👎 on a finding."""

from dataclasses import replace

from bot.memory.actors import id_of, name_of
from bot.review import feedback, outlets
from bot.review.verdicts import REASON_WORDS, Verdict
from bot.slack.blocks import Message, actions, button, section
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.markup import escape
from bot.slack.review.verdicts import announce_mutes
from bot.slack.talk.replies import undo_button
from bot.talk import conversation, threads

routes = Routes()

_VERDICTS = {"accept": Verdict("accept"), "reject": Verdict("reject", "other", reach="change")}


@routes.on("reaction")
async def react(ctx: Interaction) -> None:
    origin, verdict = ctx.request.origin, _VERDICTS[ctx.request.part(0)]
    keys = await threads.post_keys(ctx.services, ctx.channel, origin.message or "")
    *_, thread, lead = next(key for key in keys if key.startswith("finding:")).split(":")
    in_thread = ctx.request.model_copy(update={"origin": origin.model_copy(update={"thread": thread})})
    ctx, finding_id = replace(ctx, request=in_thread), f"F{lead}"
    view = await feedback.view(ctx.services, finding_id, ctx.actor.viewer)
    own = next((each.verdict for each in view.verdicts if id_of(each.person) == ctx.actor.id), None)
    # Taking a reaction off undoes only a verdict that the reaction gave.
    mark = f"reaction:{lead}:{ctx.actor.id}:{verdict.verdict}"
    is_marked, is_own = mark in keys, own is not None and replace(own, reach=verdict.reach) == verdict
    if ctx.request.part(1) == "removed":
        if is_marked and is_own:
            await feedback.undo(ctx.caller, finding_id, whole_group=True)
            taken = Message(f"{name_of(ctx.actor.signature)} took back their verdict on {finding_id}.")
            await ctx.workspace.posts.update(f"{mark}:reasons", taken)
        await outlets.drop_post(ctx.services, mark)
    elif own is None or own.verdict != verdict.verdict or (is_marked and is_own):
        await outlets.record_post(ctx.services, mark, ctx.channel, origin.message or "")
        await feedback.decide(ctx.caller, finding_id, verdict, whole_group=True)
        if verdict.verdict == "reject":
            decided = await feedback.view(ctx.services, finding_id, ctx.actor.viewer)
            await ctx.post(_reasons(ctx, decided), f"{mark}:reasons")
    await announce_mutes(ctx, finding_id, view.mutes)


def _reasons(ctx: Interaction, view: feedback.FindingView) -> Message:
    finding_id = view.finding.id
    words = f"{name_of(ctx.actor.signature)} dismissed {finding_id} on this change. Say why, and I can learn."
    reasons = [
        button(label.capitalize(), f"reason#{reason}", f"{finding_id}|{reason}")
        for reason, label in REASON_WORDS.items()
        if reason != "other"
    ]
    return Message(words, [section(escape(words)), *actions(*reasons, undo_button(view, ctx.actor.id))])


@routes.on("reason")
async def give_reason(ctx: Interaction) -> None:
    finding_id = ctx.request.part(0)
    reason = next(known for known in REASON_WORDS if known == ctx.request.part(1))
    before = await conversation.mutes_of(ctx.caller, finding_id)
    await feedback.decide(ctx.caller, finding_id, Verdict("reject", reason), whole_group=True)
    view = await announce_mutes(ctx, finding_id, before)
    words = f"{finding_id} rejected by {name_of(ctx.actor.signature)} ({REASON_WORDS[reason]})."
    await ctx.replace(Message(words, [section(escape(words), undo_button(view, ctx.actor.id))]))
