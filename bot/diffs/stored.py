"""The form in which a diff is kept. Every later version must still load version 1."""

import json
from typing import Any

from bot.diffs.types import Diff, FileDiff, Hunk, Line
from bot.errors import Refused

_VERSION = 2
_FIELDS = ("path", "language", "change", "old_path", "skipped", "unreadable")


def dump_diff(diff: Diff) -> str:
    files = [
        {name: value for name in _FIELDS if (value := getattr(file, name)) is not None}
        | {"hunks": [_dump_hunk(hunk) for hunk in file.hunks]}
        for file in diff.files
    ]
    return json.dumps({"version": _VERSION, "files": files, "messages": diff.messages}, separators=(",", ":"))


def load_diff(text: str) -> Diff:
    try:
        stored = json.loads(text)
        if stored["version"] not in (1, _VERSION):
            raise Refused("This diff was stored by a newer Precedent. Upgrade to read it.")
        return Diff(tuple(map(_load_file, stored["files"])), tuple(stored.get("messages", ())))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise Refused("The stored diff is damaged. Send the change again.") from error


def _dump_hunk(hunk: Hunk) -> list[object]:
    lines = hunk.lines
    marks = "".join(line.mark for line in lines)
    numbers, olds = [line.number for line in lines], [line.old for line in lines]
    return [hunk.heading, marks, [line.text for line in lines], numbers, olds]


def _load_file(file: dict[str, Any]) -> FileDiff:
    # Version 1 has no column of old numbers.
    hunks = tuple(
        Hunk(tuple(Line(*fields) for fields in zip(marks, texts, numbers, *olds, strict=True)), heading)
        for heading, marks, texts, numbers, *olds in file.pop("hunks")
    )
    return FileDiff(file.pop("path", None), file.pop("language", None), hunks, **file)
