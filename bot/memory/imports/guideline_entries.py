"""A guideline file's statements as entries, each with its scope and source."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from bot.errors import Refused
from bot.memory.guidelines.documents import statements_of
from bot.memory.guidelines.languages import as_used, confine, languages_in
from bot.memory.guidelines.outline import Guideline
from bot.memory.guidelines.relevance import for_review
from bot.memory.imports.entries import Entry
from bot.memory.imports.rows import entry_of
from bot.memory.markdown_export import exported_fields, split_export
from bot.memory.records import Scope


@dataclass(slots=True)
class GuidelineEntries:
    entries: list[Entry] = field(default_factory=list)
    """Rules, and the statements that are left out."""
    problems: list[tuple[int, str]] = field(default_factory=list)
    """The line of each rule that cannot be stored, and why."""


def guideline_entries(
    text: str, path: str, scope: Scope, *, reviewable: bool = False, languages: Collection[str] | None = None
) -> GuidelineEntries:
    """`reviewable` leaves out what no diff could break. `languages` are those that the repository has."""
    exported, rest = split_export(text)
    statements = statements_of(rest, path)
    # "Use tabs." means little without "Frontend" above it.
    sectioned = len({rule.heading for rule in statements if not rule.left_out}) > 1
    statements = for_review(statements, path) if reviewable else statements
    found = GuidelineEntries()
    for rule in exported:
        try:
            entry = entry_of(exported_fields(rule) | {"source": f"{path}:{rule.line}"}, path, scope)
            found.entries.append(replace(entry, exported=rule))
        except Refused as error:
            found.problems.append((rule.line, str(error)))
    for statement in statements:
        named = _languages(statement, path)
        meant = named if languages is None else as_used(named, languages)
        paths, language = confine(statement.paths or scope.paths, meant)
        row = {
            "text": statement.text,
            "paths": list(paths),
            "language": language,
            "source": f"{path}:{statement.line}",
            "rationale": f"Under “{statement.heading}”" if sectioned and statement.heading else None,
        }
        why = statement.left_out
        try:
            found.entries.append(replace(entry_of(row, path, scope), heading=statement.heading, left_out=why))
        except Refused as error:
            found.problems += [] if why else [(statement.line, str(error))]
    return found


def _languages(statement: Guideline, path: str) -> tuple[str, ...]:
    label, colon, _ = statement.text.partition(": ")
    by_label = languages_in([label]) if colon else ()
    stem = PurePosixPath(path).name.partition(".")[0]
    return by_label or languages_in([stem if len(stem) > 1 else "", *statement.titles])
