"""Accept, Reject, Not relevant and Undo."""

from collections.abc import Collection

from bot.errors import NotAllowed
from bot.kinds import MUTABLE_KINDS, Reason
from bot.memory import memories
from bot.memory.drafts import clean_note, clean_paths
from bot.memory.globs import split_globs
from bot.memory.shown import Changed
from bot.memory.words import gone_words
from bot.review import feedback
from bot.review.verdicts import REASON_WORDS, Verdict, default_paths
from bot.slack.blocks import Block, Message, context, field, modal, plain, select, text_box
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.memory.cards import card, card_key, paths_field
from bot.slack.review.thread import Threads

routes = Routes()


async def _clicked(ctx: Interaction) -> feedback.FindingView:
    return await feedback.view(ctx.services, ctx.request.part(0), ctx.actor.viewer)


@routes.paints("finding")
async def repaint_finding(ctx: Interaction, finding_id: str) -> None:
    async with ctx.workspace.posts.turn(f"{ctx.channel}:{ctx.request.origin.message}"):
        await ctx.replace(await Threads(ctx.workspace).finding(finding_id, ctx.actor.viewer))


async def _decide(ctx: Interaction, verdict: Verdict | None) -> None:
    """None takes the person's verdict back."""
    finding_id, before = ctx.request.part(0), (await _clicked(ctx)).mutes
    if verdict is None:
        # An earlier release's button names no verdict, but any later verdict has redrawn its message.
        await feedback.undo(ctx.caller.seeing(ctx.request.part(2)), finding_id, whole_group=True)
    else:
        await feedback.decide(ctx.caller, finding_id, verdict, whole_group=True)
    await repaint_finding(ctx, finding_id)
    await announce_mutes(ctx, finding_id, before)


async def announce_mutes(ctx: Interaction, finding_id: str, before: Collection[str]) -> feedback.FindingView:
    """A verdict never makes or lifts a mute unannounced. Returns the finding as it now stands."""
    view = await feedback.view(ctx.services, finding_id, ctx.actor.viewer)
    for memory_id in {*before} - view.mutes.keys():
        await ctx.workspace.posts.update(card_key(memory_id), Message(gone_words(memory_id)))
    for memory_id, mute in view.mutes.items():
        if not await ctx.workspace.posts.timestamp(card_key(memory_id)):
            await ctx.post(card(mute, await memories.closest(ctx.caller, mute)), card_key(memory_id))
    return view


@routes.on("accept")
async def accept(ctx: Interaction) -> None:
    await _decide(ctx, Verdict("accept"))


@routes.on("not_relevant")
async def not_relevant(ctx: Interaction) -> None:
    await _decide(ctx, Verdict("reject", "not_relevant"))


@routes.on("undo")
async def undo(ctx: Interaction) -> None:
    if ctx.request.part(1) != ctx.actor.id:
        raise NotAllowed(
            "Only the person who gave a verdict can undo it. Give your own, or edit what was remembered."
        )
    try:
        await _decide(ctx, None)
    except Changed:
        await repaint_finding(ctx, ctx.request.part(0))
        raise


@routes.opens("reject")
async def reject_form(ctx: Interaction) -> Block:
    group = (await _clicked(ctx)).group
    reasons = select(
        "reason", "Choose a reason", {key: words.capitalize() for key, words in REASON_WORDS.items()}
    )
    kind = group[0].kind
    hint = (
        f"Two rejections for the same reason mute minor {kind} findings." if kind in MUTABLE_KINDS else None
    )
    note = text_box(placeholder="print() is fine in scripts: their output is the point.", multiline=True)
    blocks = [
        context(plain(f"{group[0].where}: {group[0].message}", 300)),
        field("reason", "Reason", reasons, hint, required=True),
        field("note", "Note", note, "With a note, I remember this as an exception."),
        paths_field("Where the note applies", default_paths(group), "Empty means the whole repository."),
    ]
    return modal("Reject finding", blocks, "reject_form", "Reject")


@routes.on(
    "reject_form",
    note=lambda fields: clean_note(fields.get("note")),
    paths=lambda fields: clean_paths(split_globs(fields.get("paths", ""))),
)
async def reject(ctx: Interaction) -> None:
    fields = ctx.request.fields
    reason: Reason = next((known for known in REASON_WORDS if known == fields.get("reason")), "other")
    note = clean_note(fields.get("note"))
    paths = split_globs(fields["paths"]) if note and "paths" in fields else None
    await _decide(ctx, Verdict("reject", reason, note, paths))
