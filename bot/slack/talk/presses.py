"""The buttons on an offer, its Edit form, and Undo."""

from dataclasses import replace
from datetime import UTC, datetime

from bot.errors import NotAllowed, Refused
from bot.memory import dates, memories
from bot.memory.actors import id_of, name_of
from bot.memory.drafts import Draft
from bot.memory.records import GUIDING
from bot.memory.words import day, gone_words, scope_words, type_words
from bot.review import feedback, outlets
from bot.review.mutes import is_serious
from bot.review.verdicts import STILL_RAISED
from bot.slack.blocks import (
    Block,
    Message,
    button,
    choices,
    context,
    field,
    modal,
    plain,
    section,
    select,
    text_box,
)
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.memory.cards import SCOPE_CHECKS, TEXT_CHECKS, card, card_key, entered_scope, scope_fields
from bot.slack.talk.threads import mutes_of, note, repaint_finding
from bot.talk import offers
from bot.talk.context import DONE, Turn
from bot.talk.intents import ON_FINDINGS, Pick
from bot.talk.offers import Settlement

routes = Routes()

_DONE = {
    "rule": "Remembered as",
    "change": "Changed",
    "keep": "Confirmed",
    "disable": "Disabled",
    "undo": "Restored",
}


def offer_key(offer_id: int) -> str:
    return f"offer:{offer_id}"


def pressed(ctx: Interaction) -> tuple[int, Pick]:
    offer_id, action, target, scope, variant = (ctx.request.part(place) for place in range(5))
    return int(offer_id), Pick.model_validate(
        {"action": action, "target": target or None, "scope": scope, "variant": variant}
    )


@routes.on("offer")
async def press(ctx: Interaction) -> None:
    offer_id, pick = pressed(ctx)
    if pick.action in ("question", "explain", "again"):
        await ctx.later("talk_pick")
    else:
        await settle(ctx, offer_id, pick)


async def settle(ctx: Interaction, offer_id: int, pick: Pick, edited: Draft | None = None) -> None:
    """Carry the offer out, and put the result in its place."""
    before = await mutes_of(ctx, pick.target) if pick.target and pick.action in ON_FINDINGS else {}
    done, posts = await offers.confirm(ctx.caller, offer_id, pick, edited=edited), ctx.workspace.posts
    if done.action in ("question", "again"):
        raise Refused("That proposal has been settled. Say it again if you still want it.")
    await note(ctx, Turn(None, f"{DONE}: {done.action}", [done.target] if done.target else []))
    if done.action in ON_FINDINGS:
        message = _verdict_message(done, await repaint_finding(ctx, done.target or "", before))
    else:
        message = await _memory_message(ctx, done)
    if ts := await posts.update(offer_key(offer_id), message):
        if done.action == "rule":
            await outlets.record_post(ctx.services, card_key(done.target or ""), ctx.channel, ts)
    else:
        await (ctx.answer if ctx.request.route == "message" else ctx.replace)(message)


async def _memory_message(ctx: Interaction, done: Settlement) -> Message:
    if done.target is None:
        return Message(f"Cancelled by {name_of(done.person)}. Nothing was changed.")
    if memory := (await ctx.caller.memories()).get(done.target):
        return card(memory, verb=_DONE[done.action])
    gone = Message(gone_words(done.target))
    await ctx.workspace.posts.update(card_key(done.target), gone)
    return gone


def _verdict_message(done: Settlement, view: feedback.FindingView) -> Message:
    person, finding = id_of(done.person), view.finding
    standing = next((each for each in view.verdicts if id_of(each.person) == person), None)
    if standing is None:
        return Message(f"{name_of(done.person)} took back their verdict on {finding.id}.")
    words = f"{finding.id} {standing.verdict.verdict}ed by {name_of(done.person)}."
    if standing.effect.confirmed:
        words += f" Confirmed {', '.join(memory.id for memory in standing.effect.confirmed)}."
    memory, about = standing.effect.created, []
    if memory:
        words += f" Remembered as {memory.id}: {memory.text}"
        futile = memory.type == "exception" and finding.origin == "check" and is_serious(finding)
        ends = f" · until {day(memory.until)}" if memory.until else ""
        place = plain(f"{type_words(memory)} · {scope_words(memory)}{ends}", 300)
        about = [context(place, STILL_RAISED if futile else None)]
    undo = button("Undo", "talk_undo", f"{finding.id}|{person}")
    return Message(words, [section(plain(words, 800), undo), *about])


@routes.on("talk_undo")
async def undo(ctx: Interaction) -> None:
    finding_id = ctx.request.part(0)
    if ctx.request.part(1) != ctx.actor.id:
        raise NotAllowed(
            "Only the person who gave a verdict can undo it. Give your own, or edit what was remembered."
        )
    await ctx.replace(await take_back(ctx, finding_id))


async def take_back(ctx: Interaction, target: str) -> Message:
    """Undo the person's verdict on a finding, or their last edit or teaching of a memory."""
    if target.startswith("M"):
        await memories.undo(ctx.caller, target)
        return await _memory_message(
            ctx, Settlement(action="undo", person=ctx.actor.signature, target=target)
        )
    before = await mutes_of(ctx, target)
    await feedback.undo(ctx.caller, target, whole_group=True)
    await repaint_finding(ctx, target, before)
    return Message(f"{name_of(ctx.actor.signature)} took back their verdict on {target}.")


@routes.opens("offer_edit")
async def edit_form(ctx: Interaction) -> Block:
    draft = (await offers.get(ctx.caller, int(ctx.request.part(0)))).intent.draft()
    until: Block = {"type": "datepicker"} | ({"initial_date": f"{draft.until:%F}"} if draft.until else {})
    blocks = [
        field("text", "What should I remember?", text_box(draft.text, multiline=True), required=True),
        field("rationale", "Why", text_box(draft.rationale, multiline=True)),
        field("type", "Type", select("type", "Type", choices(GUIDING), draft.type)),
        *scope_fields(draft.scope),
        field("until", "Until", until, "After this day it stops applying, and the digest asks about it."),
    ]
    return modal("Teach Precedent", blocks, "offer_form", "Save")


@routes.on("offer_form", **TEXT_CHECKS, **SCOPE_CHECKS)
async def save_edited(ctx: Interaction) -> None:
    offer_id, fields = int(ctx.request.part(0)), ctx.request.fields
    draft, day = (await offers.get(ctx.caller, offer_id)).intent.draft(), fields.get("until")
    until = dates.end_of_day(datetime.fromisoformat(day).replace(tzinfo=UTC)) if day else None
    if until and until < ctx.caller.now:
        raise Refused("That end date has passed, so nothing was saved. Press Edit and choose a later one.")
    edited = replace(
        draft,
        text=fields["text"],
        rationale=fields.get("rationale"),
        type=next((known for known in GUIDING if known == fields.get("type")), draft.type),
        scope=entered_scope(fields, None),
        until=draft.until if draft.until and f"{draft.until:%F}" == day else until,
    )
    await settle(ctx, offer_id, Pick(action="rule"), edited)
