"""Reading a file of memories: JSON Lines, or Markdown guidelines. Any bad row refuses the whole file."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import PurePath

from pydantic import ValidationError

from bot.diffs.read import decode
from bot.errors import Refused
from bot.memory.details import Record
from bot.memory.drafts import Draft, clean, clean_note, make_check
from bot.memory.guidelines.markdown import read_guidelines
from bot.memory.records import Scope
from bot.memory.words import count

_GUIDELINE_SUFFIXES = (".md", ".mdc", ".markdown", ".cursorrules", ".windsurfrules", ".clinerules")
RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json")
_ERRORS_SHOWN = 5
_FORMATS = "Import JSON Lines with a `text` on each line, or Markdown with one rule a bullet."
_MISTAKEN_KEYS = {"path": "paths", "globs": "paths", "repository": "repo", "lang": "language"}


@dataclass(frozen=True, slots=True)
class Entry:
    draft: Draft
    record: Record


@dataclass(frozen=True, slots=True)
class ImportFile:
    entries: list[Entry]
    key: str | None = None
    """Set for guidelines, whose later versions this import follows."""


def is_memory_file(name: str) -> bool:
    return name.lower().endswith((*_GUIDELINE_SUFFIXES, ".jsonl", ".ndjson"))


def read_import(data: bytes, name: str, scope: Scope, *, location: str = "") -> ImportFile:
    """`scope` is for rows that give none. `location` tells apart guidelines files of one name."""
    text, is_records = _text(data, name)
    rows = _json_rows(text) if is_records else _guideline_rows(text, PurePath(name).name)
    entries, problems = [], []
    for line, row in rows:
        try:
            entries.append(_entry(row, name, scope))
        except Refused as error:
            problems.append(f"Line {line}: {error}")
    if problems:
        heading = (
            f"Nothing was imported: {name} has {count(len(problems), 'bad row')}. "
            "Correct and import it again."
        )
        raise Refused("\n".join([heading, *problems[:_ERRORS_SHOWN]]))
    if not text.strip():
        raise Refused(f"{name} is empty. {_FORMATS}")
    key = None if is_records else "|".join([scope.repo or "", scope.conversation or "", location, name])
    return ImportFile(entries, key)


def _text(data: bytes, name: str) -> tuple[str, bool]:
    """The text, and whether it is JSON Lines."""
    try:
        text = decode(data)
    except Refused:
        raise Refused(f"{name} is not text. {_FORMATS}") from None
    suffix, start = PurePath(name).suffix.lower(), text.lstrip()[:1]
    if start == "[" and re.match(r"\s*\[\s*[{\"]", text):
        raise Refused(f"{name} is a JSON array. Write one object on each line, as `jq -c '.[]'` does.")
    if suffix in RECORD_SUFFIXES or start == "{":
        return text, True
    if not is_memory_file(name) and (suffix not in ("", ".txt", ".rst") or "\ndiff --git " in f"\n{text}"):
        raise Refused(f"{name} is not a kind of file that holds memories. {_FORMATS}")
    return text, False


def _guideline_rows(text: str, name: str) -> list[tuple[int, object]]:
    rules = read_guidelines(text)
    # "Use tabs." means little without "Frontend" above it.
    sectioned = len({rule.heading for rule in rules}) > 1
    return [
        (
            rule.line,
            {"text": rule.text, "paths": list(rule.paths), "source": f"{name}:{rule.line}"}
            | ({"rationale": f"Under “{rule.heading}”"} if sectioned and rule.heading else {}),
        )
        for rule in rules
    ]


def _json_rows(text: str) -> list[tuple[int, object]]:
    rows: list[tuple[int, object]] = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                rows.append((number, json.loads(line)))
            except (ValueError, RecursionError):
                rows.append((number, None))
    return rows


def _entry(row: object, name: str, scope: Scope) -> Entry:
    if not isinstance(row, dict):
        raise Refused('It is not a JSON object. Write one on each line, such as {"text": "Use UTC."}.')
    # Ignoring one of these would quietly make the rule apply everywhere.
    for key, meant in _MISTAKEN_KEYS.items():
        if row.get(key) and meant not in row:
            raise Refused(f"`{key}` is not a field. Call it `{meant}`.")
    try:
        record = Record.model_validate(row | {"type": str(row.get("type") or "convention").lower()})
    except ValidationError as error:
        problem = error.errors()[0]
        raise Refused(f"`{problem['loc'][0]}`: {problem['msg']}.") from None
    for text in (record.author, *(part for event in record.history for part in (event.before, event.after))):
        clean_note(text)
    paths = [record.paths] if isinstance(record.paths, str) else record.paths
    check = record.check
    draft = Draft(
        text=record.text,
        type=record.type or "convention",
        scope=replace(
            scope,
            repo=record.repo or scope.repo,
            paths=tuple(paths or scope.paths),
            language=record.language or scope.language,
            conversation=record.conversation or scope.conversation,
        ),
        rationale=record.rationale,
        source=record.source if "source" in record.model_fields_set else PurePath(name).name,
        source_url=record.source_url,
        kind=record.kind,
        rule=record.rule,
        check=make_check(check.pattern, check.unless, check.language) if check else None,
        synthetic=record.synthetic,
    )
    return Entry(clean(draft), record)
