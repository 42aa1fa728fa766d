"""Make it a check: a drafted pattern for a person to confirm, or a form to write one."""

import json
from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

from bot.checks.languages import LANGUAGES
from bot.checks.types import Check, Within
from bot.diffs.languages import is_source
from bot.errors import PrecedentError, Refused
from bot.memory import config, memories
from bot.memory.check_drafts import language_for
from bot.memory.drafts import clean_check, make_check
from bot.memory.records import Memory
from bot.slack.blocks import (
    Block,
    Message,
    actions,
    button,
    context,
    field,
    modal,
    paragraphs,
    plain,
    section,
    select,
    text_box,
)
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.markup import code, code_block, escape
from bot.slack.memory.blocks import as_shown, carried, showing
from bot.slack.memory.cards import card, card_key, clicked_memory, for_form, form_caller
from bot.slack.upkeep.audit import in_background
from bot.upkeep import check_offers
from bot.upkeep.check_offers import BanUnknown, CheckOffer, LanguageUnknown, check_words

_CHECK_FIELDS = 6

routes = Routes()

_VALUE_SIZE = 1970
_MATCHING = {"pattern": "As an ast-grep pattern", "name": "By name, however it is imported"}
_PLACES: dict[Within, str] = {
    "tests": "Only tests",
    "non-tests": "All but tests",
    "async": "Only async functions",
}


@routes.on("draft_check")
async def ask_for_draft(ctx: Interaction) -> None:
    await memories.editable(ctx.caller, ctx.request.part(0))
    await in_background(ctx, "offer_check", "check offers")


@routes.on("offer_check")
async def offer_check(ctx: Interaction) -> None:
    memory = await memories.editable(ctx.caller, ctx.request.part(0))
    target = f"{memory.id}|checked:{memory.id}"
    by_hand = button("Write my own", "write_check", target)
    language, ban = ctx.request.part(2), ctx.request.part(3)
    try:
        repo = memory.scope.repo or (await config.of_channel(ctx.caller)).repo
        codebase = await check_offers.codebase_for(ctx.caller, repo)
        offer = await check_offers.offer(ctx.caller, memory, codebase, language or None, ban or None)
        value = f"{target}|{json.dumps([*astuple(offer.draft.check), *offer.exempt])}"
        if len(value) > _VALUE_SIZE:
            raise Refused("The drafted pattern is too long to be useful. Try again, or write it yourself.")
    except PrecedentError as error:
        choice = None
        if isinstance(error, LanguageUnknown):
            languages = {f"{target}|{name}|{ban}": name for name in LANGUAGES if is_source(name)}
            choice = select("draft_check", "Language", languages)
        elif isinstance(error, BanUnknown):
            names = {f"{target}|{language}|{name}": name for name in error.names}
            choice = select("draft_check", "Flag every use of", names)
        return await ctx.tell(Message(str(error), [section(escape(str(error))), *actions(choice, by_hand)]))
    buttons = actions(showing(button("Confirm check", "confirm_check", value, "primary"), memory), by_hand)
    return await ctx.tell(Message(f"A check for {memory.id}", [*_offered(memory, offer), *buttons]))


def _offered(memory: Memory, offer: CheckOffer) -> list[Block]:
    draft, preview = offer.draft, offer.preview
    flags = f"*A check for {memory.id}* would flag {escape(check_words(draft.check), 1500)}."
    flags += f" {escape(offer.caveat, 1000)}" if offer.caveat else ""
    blocks = [*paragraphs(f"{memory.id}: {memory.text}"), section(flags)]
    for label, examples in (("It matches", draft.violating), ("It passes", draft.compliant)):
        if examples:
            blocks.append(section(f"{label} the model's example:\n{code_block(examples[0])}"))
    samples = code_block("\n".join(preview.samples), 1500) if preview.samples else ""
    blocks.append(section(f"{escape(preview.summary, 600)}\n{samples}".strip()))
    return blocks + ([context(offer.record)] if offer.record else [])


def _parts(button_value: str) -> tuple[list[Any], list[str]]:
    """The check's fields, and then the globs that it leaves out."""
    parts = json.loads(carried(button_value)[0].split("|", 2)[2])
    return parts[:_CHECK_FIELDS], parts[_CHECK_FIELDS:]


def check_in(button_value: str) -> Check | None:
    parts, _ = _parts(button_value)
    # Buttons from release 0.1 hold the pattern, its excuse and the language.
    return make_check(*parts) if len(parts) == 3 else clean_check(Check(*parts))


@routes.on("confirm_check")
async def confirm(ctx: Interaction) -> None:
    memory, check = (await clicked_memory(ctx)).memory, check_in(ctx.request.value)
    if memory.check == check or await as_shown(
        ctx,
        lambda caller: memories.set_check(caller, memory.id, check, _parts(ctx.request.value)[1]),
        asks_about=[memory.id] * (memory.version > 1),
        verb="Confirm check",
        surface=f"changed:{memory.id}",
    ):
        await ctx.repaint()


@routes.paints("checked")
async def report_check(ctx: Interaction, _: str) -> None:
    memory = (await clicked_memory(ctx)).memory
    words = (
        f"{memory.id} now has the check {code(memory.check.pattern)}."
        if memory.check
        else f"{memory.id} has no check."
    )
    await ctx.replace(Message(f"The check of {memory.id} is saved.", [section(words)]))
    await ctx.workspace.posts.update(card_key(memory.id), card(memory))


@routes.opens("write_check")
async def check_form(ctx: Interaction) -> Block:
    memory = await for_form(ctx)
    check = memory.check or Check(language_for(memory) or "", "")
    hint = "$X is any one node, $$$ any number. Empty removes the check."
    places = {"all": "All code"} | {str(name): label for name, label in _PLACES.items()}
    blocks = [
        context(plain(memory.text, 300)),
        field("pattern", "Flag code that matches", text_box(check.pattern, "recordRefund($$$)"), hint),
        field("unless", "Unless the match has this text", text_box(check.unless, "connectedAccount")),
        field("language", "Language", text_box(check.language, "typescript"), required=True),
        field(
            "matching",
            "Match it",
            select("matching", "How", _MATCHING, "name" if check.by_name else "pattern"),
        ),
        field(
            "instead", "Use instead", text_box(check.instead, "clock.now()"), "By name only. Never flagged."
        ),
        field("within", "Where", select("within", "Where", places, check.within or "all"), "By name only."),
    ]
    return modal(f"Check for {memory.id}", blocks, "check_form", "Save")


def _entered(fields: Mapping[str, str]) -> Check | None:
    pattern, unless, language = fields.get("pattern", ""), fields.get("unless"), fields.get("language", "")
    instead = fields.get("instead", "").strip() or None
    within = next((name for name in _PLACES if name == fields.get("within")), None)
    if not pattern.strip():
        return make_check(None, unless, language)
    if fields.get("matching") == "name":
        return clean_check(Check(language, pattern, unless, True, instead, within))
    if instead or within:
        raise Refused("“Use instead” and “Where” need a match by name. Choose that below, or clear them.")
    return make_check(pattern, unless, language)


@routes.on("check_form", pattern=_entered)
async def save(ctx: Interaction) -> None:
    check = _entered(ctx.request.fields)
    await memories.set_check(form_caller(ctx), ctx.request.part(0), check)
    await ctx.repaint()
