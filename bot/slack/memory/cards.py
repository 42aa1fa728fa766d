"""Looking after one memory: its confirmation card, its details, and every button that changes it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bot.caller import Caller
from bot.diffs.languages import canonical_language
from bot.kinds import SEVERITIES, Severity
from bot.memory import memories, teaching
from bot.memory.actors import name_of
from bot.memory.check_drafts import can_become_check, may_be_check
from bot.memory.details import MemoryDetails
from bot.memory.drafts import MAX_TEXT, clean_note, clean_paths, clean_repo, clean_text
from bot.memory.globs import split_globs
from bot.memory.records import RULES, Memory, Scope
from bot.memory.shown import being_edited
from bot.memory.words import day, gone_words, overruled_words, scope_words
from bot.slack.blocks import (
    Block,
    Message,
    actions,
    button,
    choices,
    context,
    divider,
    field,
    modal,
    paragraphs,
    plain,
    section,
    select,
    text_box,
)
from bot.slack.connection.gateway import SlackRefused
from bot.slack.connection.interaction import FieldCheck, Interaction, Routes
from bot.slack.connection.payloads import metadata
from bot.slack.markup import clip, escape
from bot.slack.memory.blocks import about, act, as_shown, forget_button, share_button, showing, whole
from bot.slack.upkeep.trials import try_button
from bot.upkeep import tending
from bot.upkeep.check_offers import check_words

routes = Routes()

TWIN_CHOICES: dict[teaching.Choice, str] = {
    "confirm": "Confirm {} instead",
    "replace": "Replace {}",
    "both": "Keep both",
}
_SEVERITIES = {"none": "Leave it to each review"} | choices(SEVERITIES)
_TAUGHT = "Remembered as"
_HISTORY_SHOWN = 15


def paths_field(label: str, paths: Sequence[str], hint: str) -> Block:
    """Slack would cut a longer list in mid-glob, so that is left out of the form, and stays as it is."""
    if len(text := ", ".join(paths)) > MAX_TEXT:
        return context(
            f"{label}: {len(paths):,} paths, too many to edit here. `precedent memory scope` can change them."
        )
    return field("paths", label, text_box(text, "src/webhooks/**"), hint)


def scope_fields(scope: Scope) -> list[Block]:
    return [
        field("repo", "Repository", text_box(scope.repo, "acme/pay"), "Empty means the whole team."),
        paths_field("Paths", scope.paths, "As in .gitignore, with commas between."),
        field("language", "Language", text_box(scope.language, "python")),
    ]


def entered_scope(fields: Mapping[str, str], conversation: str | None) -> Scope:
    return Scope(
        fields.get("repo"), split_globs(fields.get("paths", "")), fields.get("language"), conversation
    )


def severity_field(severity: Severity | None) -> Block:
    element = select("severity", "Severity", _SEVERITIES, severity or "none")
    return field(
        "severity", "Severity", element, "What its findings get. High or critical can block a merge."
    )


def entered_severity(fields: Mapping[str, str]) -> Severity | None:
    return next((severity for severity in SEVERITIES if severity == fields.get("severity")), None)


SCOPE_CHECKS: dict[str, FieldCheck] = {
    "repo": lambda fields: clean_repo(fields.get("repo")),
    "paths": lambda fields: clean_paths(split_globs(fields.get("paths", ""))),
    "language": lambda fields: (
        fields.get("language", "").strip() and canonical_language(fields["language"].strip())
    ),
}
TEXT_CHECKS: dict[str, FieldCheck] = {
    "text": lambda fields: clean_text(fields.get("text", "")),
    "rationale": lambda fields: clean_note(fields.get("rationale")),
}


def card_key(memory_id: str) -> str:
    return f"card:{memory_id}"


def card(memory: Memory, twin: Memory | None = None, verb: str = _TAUGHT) -> Message:
    surface = f"{'card' if verb == _TAUGHT else 'changed'}:{memory.id}"
    # Undo erases, so it is offered only while the teaching is all that there is to lose.
    may_undo = verb == _TAUGHT and (memory.version == 1 or memory.type == "mute")
    blocks = whole(memory, f"{verb} {memory.id}")
    if memory.type == "mute":
        blocks.append(
            context("Muted findings are still counted and one click away. Serious ones are never muted.")
        )
    blocks += actions(
        act("Edit", "edit", memory, surface) if memory.type != "mute" else None,
        act("Undo", "withdraw", memory, surface) if may_undo else button("Open", "sheet", memory.id),
        try_button(memory),
        act("Make it a check", "draft_check", memory, surface) if may_be_check(memory) else None,
        share_button(memory, surface),
    )
    if twin and memory.type == "mute":
        blocks += [context(plain(overruled_words(memory, twin), 500))]
        blocks += actions(act(f"Disable {twin.id}", "disable", twin, surface))
    elif twin:
        pair = f"{memory.id}|{twin.id}"
        blocks += [divider(), *whole(twin, f"This is close to {twin.id}")]
        if twin.scope != memory.scope and teaching.can_replace(memory, twin):
            blocks.append(
                context(plain(f"Replace changes its words and keeps its scope: {scope_words(twin)}.", 400))
            )
        blocks += actions(
            *(
                showing(button(label.format(twin.id), f"twin#{choice}", f"{pair}|{choice}"), memory, twin)
                for choice, label in TWIN_CHOICES.items()
                if choice != "replace" or teaching.can_replace(memory, twin)
            )
        )
    return Message(f"{verb} {memory.id}: {memory.text}", blocks)


async def repaint_card(ctx: Interaction, memory_id: str, verb: str = _TAUGHT) -> None:
    memory = (await ctx.caller.memories()).get(memory_id)
    if memory is None:
        return await ctx.replace(
            Message(gone_words(memory_id, await memories.removed_by(ctx.caller, memory_id)))
        )
    # The question about a twin is asked again only if its own button found that one of them had changed.
    asks = memory.type == "mute" or ctx.request.route == "twin"
    return await ctx.replace(card(memory, await memories.closest(ctx.caller, memory) if asks else None, verb))


routes.painters |= {"card": repaint_card, "changed": partial(repaint_card, verb="Memory")}


def _details_modal(file: MemoryDetails) -> Block:
    memory, surface = file.memory, f"sheet:{file.memory.id}"
    blocks = [*paragraphs(memory.text), about(memory)]
    if memory.rationale:
        blocks.append(section(plain(f"Why: {memory.rationale}")))
    if memory.check:
        blocks.append(section(f"Check: {escape(check_words(memory.check), 1000)}"))
    blocks.append(context(file.use_words()))
    blocks += actions(
        act("Edit", "edit", memory, surface),
        act("Scope", "scope", memory, surface),
        act("Unpin", "unpin", memory, surface) if memory.pinned else act("Pin", "pin", memory, surface),
        act("Enable", "enable", memory, surface)
        if memory.disabled
        else act("Disable", "disable", memory, surface),
        try_button(memory),
        act("Make it a check", "draft_check", memory, surface) if can_become_check(memory) else None,
        act("Edit check" if memory.check else "Add a check", "write_check", memory, surface)
        if memory.check or can_become_check(memory)
        else None,
        share_button(memory, surface),
        forget_button(memory, surface),
    )
    older = len(file.history) - _HISTORY_SHOWN
    blocks += [
        divider(),
        section(f"*History* (and {older} older, in `precedent memory show`)" if older > 0 else "*History*"),
    ]
    for event in reversed(file.history[-_HISTORY_SHOWN:]):
        lines = [f"{day(event.at)}, {event.at:%H:%M} UTC · {name_of(event.person)} · {event.action}"]
        lines += [
            f"{name}: {clip(text, 400)}"
            for name, text in (("Before", event.before), ("After", event.after))
            if text
        ]
        blocks.append(context(plain("\n".join(lines))))
    return modal(f"Memory {memory.id}", blocks)


async def clicked_memory(ctx: Interaction) -> MemoryDetails:
    return await memories.details(ctx.caller, ctx.request.part(0))


@routes.opens("sheet")
async def open_details(ctx: Interaction) -> Block:
    return _details_modal(await clicked_memory(ctx))


@routes.paints("sheet")
async def repaint_details(ctx: Interaction, memory_id: str) -> None:
    origin = ctx.request.origin
    if memory_id in await ctx.caller.memories():
        view = _details_modal(await clicked_memory(ctx))
    else:
        view = modal(f"Memory {memory_id}", [section(gone_words(memory_id))])
    # The person may have closed it by now.
    with suppress(SlackRefused):
        view |= {"private_metadata": metadata(ctx.request)}
        await ctx.workspace.gateway.call("views_update", view_id=origin.modal, view=view)
    if origin.home is not None:
        await ctx.repaint("home")


async def _one_click(ctx: Interaction) -> None:
    memory_id, action = ctx.request.part(0), ctx.request.route
    erases = action in tending.REMOVALS
    if _is_done(action, (await ctx.caller.memories()).get(memory_id)) or await as_shown(
        ctx,
        lambda caller: tending.act(caller, action, memory_id),
        asks_about=[memory_id] * erases,
        verb=f"Forget {memory_id}" if action == "forget" else f"Remove {memory_id}",
    ):
        await ctx.repaint()


def _is_done(action: str, memory: Memory | None) -> bool:
    """So that a double click is not taken for a colleague's change."""
    if memory is None:
        return action in tending.REMOVALS
    states = {
        "disable": memory.disabled,
        "enable": not memory.disabled,
        "share": not memory.scope.conversation,
    }
    return states.get(action, False)


routes.handlers |= dict.fromkeys(tending.ACTIONS, _one_click)


async def for_form(ctx: Interaction) -> Memory:
    """A form shows the memory as it is now, and carries that version back to catch a rival edit."""
    memory = await memories.editable(ctx.caller, ctx.request.part(0))
    ctx.request.value = f"{memory.id}|{ctx.request.part(1)}|{memory.version}"
    return memory


def form_caller(ctx: Interaction) -> Caller:
    return ctx.caller.seeing(being_edited(ctx.request.part(0), ctx.request.part(2)))


@routes.opens("edit")
async def edit_form(ctx: Interaction) -> Block:
    memory = await for_form(ctx)
    blocks = [
        field("text", "Memory", text_box(memory.text, multiline=True), required=True),
        field("rationale", "Why", text_box(memory.rationale, multiline=True)),
        *([severity_field(memory.severity)] if memory.type in RULES else []),
        about(memory),
    ]
    return modal(f"Edit {memory.id}", blocks, "edit_form", "Save")


@routes.on("edit_form", **TEXT_CHECKS)
async def edit(ctx: Interaction) -> None:
    memory_id, fields = ctx.request.part(0), ctx.request.fields
    severity = (entered_severity(fields) or "none") if "severity" in fields else None
    await memories.edit(
        form_caller(ctx), memory_id, fields["text"], fields.get("rationale"), severity=severity
    )
    await ctx.repaint()


@routes.opens("scope")
async def scope_form(ctx: Interaction) -> Block:
    memory = await for_form(ctx)
    return modal(
        f"Scope of {memory.id}",
        [context(plain(memory.text, 300)), *scope_fields(memory.scope)],
        "scope_form",
        "Save",
    )


@routes.on("scope_form", **SCOPE_CHECKS)
async def rescope(ctx: Interaction) -> None:
    scope = entered_scope(ctx.request.fields, None)
    if "paths" not in ctx.request.fields:
        scope = replace(scope, paths=(await clicked_memory(ctx)).memory.scope.paths)
    await memories.rescope(form_caller(ctx), ctx.request.part(0), scope)
    await ctx.repaint()
