"""Reading a file of memories: JSON Lines, CodeRabbit's CSV, or guidelines. Any bad row refuses the file.

The readers of guidelines load only when one is met, since a commit hook reads JSON Lines through here.
"""

import re
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING

from bot.errors import Refused
from bot.learn.imports.entries import Entry, file_key
from bot.learn.imports.entries import ImportFile as ImportFile
from bot.learn.imports.rows import entry_of, json_rows, learning_rows
from bot.memory.globs import within
from bot.memory.records import Scope
from bot.memory.words import count
from bot.text import read_text

if TYPE_CHECKING:
    from bot.learn.guidelines.discovery import Read

_GUIDELINE_SUFFIXES = (".md", ".mdc", ".markdown", ".rst", ".cursorrules", ".windsurfrules", ".clinerules")
RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json")
_ERRORS_SHOWN = 5
_FORMATS = (
    "Import JSON Lines with a `text` on each line, Markdown or reStructuredText, or CodeRabbit's files."
)


def is_memory_file(name: str) -> bool:
    from bot.learn.guidelines.documents import is_coderabbit

    learnings = re.search(r"(?i)(?:learning|coderabbit).*\.csv$", name)
    known = name.lower().endswith((*_GUIDELINE_SUFFIXES, ".jsonl", ".ndjson"))
    return known or is_coderabbit(name) or bool(learnings)


def read_import(
    data: bytes, name: str, scope: Scope, *, location: str = "", read: "Read | None" = None, folder: str = ""
) -> ImportFile:
    """`scope` is for rows that give none. `location` tells apart guidelines files of one name.

    `folder` is this file's place in its repository, and `read` gives another file of it, or None.
    """
    text = read_text(data, name)
    if not text.strip():
        raise Refused(f"{name} is empty. {_FORMATS}")
    suffix = PurePath(name).suffix.lower()
    if re.match(r"\s*\[\s*[{\"]", text):
        raise Refused(f"{name} is a JSON array. Write one object on each line, as `jq -c '.[]'` does.")
    if suffix in (".csv", ".tsv") or re.match(r'"?Learning"?,', text):
        rows = learning_rows(text, name, scope)
    elif suffix in RECORD_SUFFIXES or re.match(r"\s*\{(?![%{/])", text):
        rows = json_rows(text)
    else:
        from bot.learn.guidelines.documents import PROSE_SUFFIXES

        is_prose = suffix in ("", *PROSE_SUFFIXES) and "\ndiff --git " not in f"\n{text}"
        if not (is_memory_file(name) or is_prose):
            raise Refused(f"{name} is not a kind of file that holds memories. {_FORMATS}")
        file = _read_guidelines(text, folder + PurePath(name).name, scope, read or (lambda _: None))
        return replace(file, key=file_key(scope, location, name))
    entries, problems = [], []
    for line, row in rows:
        try:
            entries.append(entry_of(row, name, scope))
        except Refused as error:
            problems.append((line, str(error)))
    _refuse_any(problems, name)
    return ImportFile(entries, name=name)


def _refuse_any(problems: list[tuple[int, str]], name: str) -> None:
    if problems:
        heading = (
            f"Nothing was imported: {name} has {count(len(problems), 'bad row')}. "
            "Correct and import it again."
        )
        raise Refused(
            "\n".join([heading, *(f"Line {line}: {why}" for line, why in problems[:_ERRORS_SHOWN])])
        )


def _read_guidelines(text: str, path: str, scope: Scope, read: "Read") -> ImportFile:
    """The file's rules, then those of each file that it pulls in, which hold where it does."""
    from bot.learn.guidelines.discovery import GuideFile, folder_governed, with_imports
    from bot.learn.guidelines.entries import guideline_entries
    from bot.learn.guidelines.front_matter import split_front_matter

    own = split_front_matter(text)[1]
    paths = within(folder_governed(path) if scope.paths else "", own) if own else scope.paths
    found = with_imports(GuideFile(path, text, paths), read)
    entries: list[Entry] = []
    for guide in found.files.values():
        listed = guideline_entries(guide.text, guide.path, replace(scope, paths=guide.paths))
        _refuse_any(listed.problems, guide.path)
        entries += (replace(entry, file=path) for entry in listed.entries)
    notes = [
        f"{referrer} pulls in {target}, which I could not read from here. Import that file too."
        for referrer, target in found.missing
    ]
    notes += [f"Skipped {name}: {why}." for name, why in found.skipped.items()]
    file = ImportFile([], name=path, notes=notes).holding(entries)
    if notes and not file.entries:
        raise Refused(notes[0].replace("that file too", "that file instead"))
    return file
