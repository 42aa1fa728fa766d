"""The preview of a repository's rules: its files, and the rules of one file."""

from bot.app.learn.previews import Preview
from bot.memory.imports.preview import Candidate, FileGroup
from bot.memory.words import count, first_few
from bot.slack.blocks import Block, Message, Page, actions, button, context, plain, section
from bot.slack.markup import escape

_PAGE = 8
_NOTES = 3


def message(preview: Preview, group_id: str = "", page: int = 0) -> Message:
    """With no `group_id`, the list of files."""
    scope = preview.found.scope
    place = f"{scope.repo}, only here" if scope.conversation else scope.repo
    if not (preview.groups or preview.found.files.files):
        text = f"{scope.repo} has no guideline files, such as AGENTS.md, on its default branch."
        return Message(text, [section(escape(text)), *_notes(preview)])
    heading = f"Guidelines of {place}: {preview.plan.summary()}. Nothing is saved yet."
    group = next((each for each in preview.groups if each.id == group_id), None)
    body = _rules(preview, group, page) if group else _files(preview, page)
    choices = actions(
        button("All files", "learn_page#files", f"0|{preview.id}|") if group else None,
        button("Save", "learn_save", preview.id, "primary"),
        button("Cancel", "learn_cancel", preview.id),
    )
    return Message(heading, [section(escape(heading)), *body, *choices])


def _files(preview: Preview, wanted: int) -> list[Block]:
    page, drawn = Page(len(preview.groups), _PAGE, wanted), []
    for group in preview.groups[page.span]:
        kept = group.is_kept(preview.selection)
        rules = sum(group.holds(rule, preview.selection) for rule in (*group.offered, *group.left_out))
        state = f"{count(rules, 'rule')}, for {group.reach or 'every file'}" if kept else "left out"
        value = f"{page.number}|{preview.id}||{group.id}||{'' if kept else 'keep'}"
        drawn += [
            section(plain(f"{group.name}: {state}", 400)),
            *([context(plain(f"Left out: {group.reasons()}", 300))] if group.left_out and kept else []),
            *actions(
                button("Choose rules", "learn_page#rules", f"0|{preview.id}|{group.id}"),
                button("Leave out" if kept else "Put back", "learn_choose", value),
            ),
        ]
    return [*drawn, *page.controls("learn_page", f"{preview.id}|"), *_notes(preview)]


def _rules(preview: Preview, group: FileGroup, wanted: int) -> list[Block]:
    rules = [*group.offered, *group.left_out]
    page, drawn = Page(len(rules), _PAGE, wanted), [section(plain(group.name, 300))]
    for rule in rules[page.span]:
        held = group.holds(rule, preview.selection)
        value = f"{page.number}|{preview.id}|{group.id}|{group.id}|{rule.id}|{'' if held else 'keep'}"
        label = "Leave out" if held else "Take" if rule.left_out else "Put back"
        drawn += [
            section(plain(rule.label, 600), button(label, "learn_choose", value)),
            context(plain(_about(rule, held), 300)),
        ]
    return [*drawn, *page.controls("learn_page", f"{preview.id}|{group.id}")]


def _about(rule: Candidate, held: bool) -> str:
    why = None if held else f"left out: {rule.left_out or 'your choice'}"
    return " · ".join(filter(None, [f"line {rule.source.rpartition(':')[2]}", rule.reach, why]))


def _notes(preview: Preview) -> list[Block]:
    notes = preview.plan.notes[:_NOTES]
    if more := len(preview.plan.notes[_NOTES:]):
        notes.append(f"`precedent learn --dry-run` shows {count(more, 'more note')}.")
    if skipped := [f"{path} ({why})" for path, why in preview.found.files.skipped.items()]:
        notes.append(f"Skipped {first_few(skipped, 5)}.")
    return [context(plain(note, 500)) for note in notes]
