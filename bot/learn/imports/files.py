"""Reading a file of memories: JSON Lines, CodeRabbit's CSV, or guidelines. Any bad row refuses the file."""

import posixpath
import re
from dataclasses import replace
from pathlib import PurePath

from bot.errors import Refused
from bot.learn.guidelines.discovery import Read, folder_governed
from bot.learn.guidelines.documents import PROSE_SUFFIXES, imports_in, is_coderabbit, read_text
from bot.learn.guidelines.entries import guideline_entries
from bot.learn.guidelines.front_matter import split_front_matter
from bot.learn.imports.entries import Entry, file_key
from bot.learn.imports.entries import ImportFile as ImportFile
from bot.learn.imports.rows import entry_of, json_rows, learning_rows
from bot.memory.globs import within
from bot.memory.records import Scope
from bot.memory.words import count

_GUIDELINE_SUFFIXES = (".md", ".mdc", ".markdown", ".rst", ".cursorrules", ".windsurfrules", ".clinerules")
RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json")
_ERRORS_SHOWN = 5
_MOST_IMPORTED_FILES = 100
_FORMATS = (
    "Import JSON Lines with a `text` on each line, Markdown or reStructuredText, or CodeRabbit's files."
)


def is_memory_file(name: str) -> bool:
    learnings = re.search(r"(?i)(?:learning|coderabbit).*\.csv$", name)
    known = name.lower().endswith((*_GUIDELINE_SUFFIXES, ".jsonl", ".ndjson"))
    return known or is_coderabbit(name) or bool(learnings)


def read_import(
    data: bytes, name: str, scope: Scope, *, location: str = "", read: Read | None = None, folder: str = ""
) -> ImportFile:
    """`scope` is for rows that give none. `location` tells apart guidelines files of one name.

    `read` gives a file named relative to this one, or None. `folder` is this one's place in its repository.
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
    elif is_memory_file(name) or (suffix in ("", *PROSE_SUFFIXES) and "\ndiff --git " not in f"\n{text}"):
        file = _read_guidelines(text, PurePath(name).name, scope, read, folder)
        return replace(file, key=file_key(scope, location, name))
    else:
        raise Refused(f"{name} is not a kind of file that holds memories. {_FORMATS}")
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


def _read_guidelines(text: str, name: str, scope: Scope, read: Read | None, folder: str) -> ImportFile:
    """The file's rules, then those of each file that it pulls in, which hold where it does."""
    entries: list[Entry] = []
    notes = []
    text, own = split_front_matter(text.replace("\r\n", "\n"))
    if own:
        scope = replace(scope, paths=within(folder_governed(folder + name) if scope.paths else "", own))
    waiting, seen = [(name, text)], {name}
    for relative, content in waiting:
        path = posixpath.normpath(folder + relative)
        found = guideline_entries(content, path, scope)
        _refuse_any(found.problems, path)
        entries += (replace(entry, file=folder + name) for entry in found.entries)
        for target in imports_in(content):
            wanted = posixpath.normpath(posixpath.join(posixpath.dirname(relative), target))
            if wanted in seen:
                continue
            seen.add(wanted)
            data = read(wanted) if read and len(waiting) < _MOST_IMPORTED_FILES else None
            if data is None:
                notes.append(
                    f"{path} pulls in {target}, which I could not read from here. Import that file too."
                )
            else:
                waiting.append((wanted, read_text(data, wanted)))
    rules = [entry for entry in entries if not entry.left_out]
    if notes and not rules:
        raise Refused(notes[0].replace("that file too", "that file instead"))
    left_out = [entry for entry in entries if entry.left_out]
    return ImportFile(rules, name=folder + name, left_out=left_out, notes=notes)
