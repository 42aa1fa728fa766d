"""The buttons on an offer, its Edit form, and Undo."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial

from bot.caller import Caller
from bot.errors import NotAllowed, Refused
from bot.memory import dates
from bot.memory.actors import id_of
from bot.memory.drafts import clean_note, clean_paths
from bot.memory.globs import split_globs
from bot.memory.records import GUIDING
from bot.review import feedback
from bot.review.verdicts import REASON_WORDS
from bot.slack.blocks import Block, choices, field, modal, select, text_box
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.memory.blocks import as_shown
from bot.slack.memory.cards import (
    SCOPE_CHECKS,
    TEXT_CHECKS,
    entered_scope,
    entered_severity,
    paths_field,
    scope_fields,
    severity_field,
)
from bot.slack.talk.offer_blocks import edit_button
from bot.slack.talk.replies import converse, undone_message
from bot.slack.upkeep import trials
from bot.slack.upkeep.audit import in_background
from bot.talk import conversation, offers
from bot.talk.intents import Intent, Pick

routes = Routes()

_REASONS = {str(key): words.capitalize() for key, words in REASON_WORDS.items()}
_REACHES = {"code": "This code only", "paths": "The paths below", "repo": "The whole repository"}


def _pressed(ctx: Interaction) -> tuple[int, Pick]:
    offer_id, action, target, scope, variant = (ctx.request.part(place) for place in range(5))
    return int(offer_id), Pick.model_validate(
        {"action": action, "target": target or None, "scope": scope, "variant": variant}
    )


@routes.on("offer")
async def press(ctx: Interaction) -> None:
    may_need_the_model = _pressed(ctx)[1].action in ("question", "explain", "again")
    await (ctx.later("talk_pick") if may_need_the_model else carry_out(ctx))


@routes.on("talk_pick")
async def carry_out(ctx: Interaction) -> None:
    offer_id, pick = _pressed(ctx)
    await converse(ctx, partial(conversation.press, offer_id=offer_id, pick=pick))


@routes.on("offer_try")
async def press_try(ctx: Interaction) -> None:
    await in_background(ctx, "run_offer_try", "audits")


@routes.on("run_offer_try")
async def try_offer(ctx: Interaction) -> None:
    offer = await offers.get(ctx.caller, int(ctx.request.part(0)))
    await trials.show(ctx, offer.intent.draft(), edit_button(offer))


@routes.on("talk_undo")
async def undo(ctx: Interaction) -> None:
    finding_id = ctx.request.part(0)
    if ctx.request.part(1) != ctx.actor.id:
        raise NotAllowed(
            "Only the person who gave a verdict can undo it. Give your own, or edit what was remembered."
        )

    async def take_back(caller: Caller) -> None:
        await ctx.replace(await undone_message(ctx, await conversation.undo(caller, finding_id)))

    verdicts = (await feedback.view(ctx.services, finding_id, ctx.actor.viewer)).verdicts
    made = [each.effect.created for each in verdicts if id_of(each.person) == ctx.actor.id]
    await as_shown(
        ctx, take_back, asks_about=[m.id for m in made if m and m.guides], verb="Undo", surface="-"
    )


@routes.opens("offer_edit")
async def edit_form(ctx: Interaction) -> Block:
    intent = (await offers.get(ctx.caller, int(ctx.request.part(0)))).intent
    words = text_box(intent.text, multiline=True)
    day: Block = {"type": "datepicker"} | ({"initial_date": f"{intent.until:%F}"} if intent.until else {})
    until = field("until", "Until", day, "After this day it stops applying, and the digest asks about it.")
    if intent.action == "reject":
        reach = "code" if intent.paths is None else "paths" if intent.paths else "repo"
        blocks = [
            field("note", "Why is it fine?", words),
            field("reason", "Reason", select("reason", "Reason", _REASONS, intent.reason)),
            field("reach", "Where is it fine?", select("reach", "Where", _REACHES, reach), required=True),
            paths_field("Paths", intent.paths or (), "As in .gitignore, with commas between."),
            until,
        ]
        return modal("Reject", blocks, "objection_form", "Reject")
    blocks = [
        field("text", "What should I remember?", words, required=True),
        field("rationale", "Why", text_box(intent.rationale, multiline=True)),
    ]
    if intent.action == "rule":
        kind = field("type", "Type", select("type", "Type", choices(GUIDING), intent.type))
        blocks += [kind, severity_field(intent.severity), *scope_fields(intent.draft().scope), until]
    return modal("Teach Precedent", blocks, "offer_form", "Save")


@routes.on("offer_form", **TEXT_CHECKS, **SCOPE_CHECKS)
async def save_edited(ctx: Interaction) -> None:
    fields = ctx.request.fields
    changes = {
        "text": fields["text"],
        "rationale": fields.get("rationale") or None,
        "type": fields.get("type") or "convention",
        "severity": entered_severity(fields),
        "scopes": [entered_scope(fields, None)],
    }
    await _settle_edited(ctx, changes)


def _entered_paths(fields: Mapping[str, str]) -> tuple[str, ...] | None:
    paths = clean_paths(split_globs(fields.get("paths", "")))
    if fields.get("reach") == "paths" and not paths:
        raise Refused("Name the paths, or choose another place above.")
    return {"code": None, "repo": ()}.get(fields.get("reach", ""), paths)


@routes.on("objection_form", note=lambda fields: clean_note(fields.get("note")), paths=_entered_paths)
async def reject_edited(ctx: Interaction) -> None:
    fields = ctx.request.fields
    changes = {"text": fields.get("note", ""), "reason": fields.get("reason") or "other", "reach": "code"}
    await _settle_edited(ctx, changes | {"paths": _entered_paths(fields)})


async def _settle_edited(ctx: Interaction, changes: Mapping[str, object]) -> None:
    offer_id, day = int(ctx.request.part(0)), ctx.request.fields.get("until")
    intent = (await offers.get(ctx.caller, offer_id)).intent
    until = dates.end_of_day(datetime.fromisoformat(day).replace(tzinfo=UTC)) if day else None
    if until and until < ctx.caller.now:
        raise Refused("That end date has passed, so nothing was saved. Press Edit and choose a later one.")
    until = intent.until if intent.until and f"{intent.until:%F}" == day else until
    edited = Intent.model_validate({**dict(intent), **changes, "until": until})
    await converse(ctx, partial(conversation.press, offer_id=offer_id, pick=Pick(), edited=edited))
