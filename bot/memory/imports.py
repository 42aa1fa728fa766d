"""Reading a file of memories: JSON Lines, or Markdown guidelines. Any bad row refuses the whole file."""

import json
from dataclasses import dataclass, replace
from pathlib import PurePath

from pydantic import ValidationError

from bot.diffs.read import decode
from bot.errors import Refused
from bot.memory.dossier import Record
from bot.memory.drafts import Draft, clean, clean_note, make_check
from bot.memory.guidelines import read_guidelines
from bot.memory.records import Scope
from bot.memory.words import count

_GUIDELINE_SUFFIXES = (".md", ".mdc", ".markdown", ".cursorrules", ".windsurfrules", ".clinerules")
_RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json")
_ERRORS_SHOWN = 5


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
    text = decode(data)
    is_records = name.lower().endswith(_RECORD_SUFFIXES) or text.lstrip().startswith("{")
    if is_records:
        rows = _json_rows(text)
    elif "\ndiff --git " in f"\n{text}" and not name.lower().endswith(_GUIDELINE_SUFFIXES):
        raise Refused(
            f"{name} is a diff. Import takes JSON Lines or Markdown guidelines; send a diff for review."
        )
    else:
        source = PurePath(name).name
        rows = [
            (rule.line, {"text": rule.text, "paths": list(rule.paths), "source": f"{source}:{rule.line}"})
            for rule in read_guidelines(text)
        ]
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
        raise Refused(
            f"{name} is empty. Import JSON Lines with a `text` on each line, "
            "or Markdown with one rule a bullet."
        )
    key = None if is_records else "|".join([scope.repo or "", scope.conversation or "", location, name])
    return ImportFile(entries, key)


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
    try:
        record = Record.model_validate(row)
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
