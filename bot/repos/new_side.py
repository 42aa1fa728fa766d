"""Whether a tree holds the new side of a diff, and the old side that follows from it."""

from collections.abc import Sequence
from itertools import takewhile

from bot.diffs.types import FileDiff, Hunk
from bot.repos.tree import Tree

_REDACTED = "[REDACTED:"


def new_texts(files: Sequence[FileDiff], tree: Tree) -> list[str | None]:
    """Each file's whole text after the change. None if it was skipped, or the tree has something else."""
    wanted = [file.path if file.hunks and not file.skipped else None for file in files]
    texts = dict(tree.read_many(path for path in wanted if path))
    return [
        _checked(file, texts[path]) if path and path in texts else None
        for file, path in zip(files, wanted, strict=True)
    ]


def old_side(file: FileDiff, new_lines: Sequence[str]) -> tuple[str, list[range]] | None:
    """The text before the change, and the lines of it that each hunk covers."""
    lines: list[str] = []
    spans, done = [], 0
    for hunk in file.hunks:
        numbers = [line.number for line in hunk.lines if line.number]
        if not numbers and file.change != "deleted":
            return None  # With no context lines, nothing says where the removed ones were.
        if numbers:
            lines += new_lines[done : numbers[0] - 1]
            done = numbers[-1]
        start = len(lines) + 1
        lines += [line.text for line in hunk.lines if line.mark != "+"]
        spans.append(range(start, len(lines) + 1))
    return "\n".join([*lines, *new_lines[done:]]), spans


def holds(tree: Tree, files: Sequence[FileDiff]) -> bool:
    """At least one file confirms it, and none contradicts it."""
    kept = [file for file in files if file.change != "deleted"]
    gone = {file.path for file in files} - {file.path for file in kept}
    edited = [file for file in kept if file.hunks and not file.skipped]
    paths = tree.paths()
    if any(path in paths for path in gone) or any(file.path not in paths for file in edited):
        return False
    texts = dict(tree.read_many(file.path for file in edited if file.path))
    read = [(file, texts[file.path]) for file in edited if file.path and file.path in texts]
    confirmed = bool(gone) or any(line.number for file, _ in read for line in file.lines())
    return confirmed and all(_checked(file, text) is not None for file, text in read)


def _checked(file: FileDiff, text: str) -> str | None:
    lines = text.split("\n")
    for line in file.lines():
        if line.mark == "-":
            continue
        if line.number is None or not 0 < line.number < len(lines):
            return None
        if not _same(line.text, lines[line.number - 1]):
            return None
        if _REDACTED in line.text:
            lines[line.number - 1] = line.text
    return None if any(_still_has_end(hunk, lines) for hunk in file.hunks) else "\n".join(lines)


def _same(shown: str, stored: str) -> bool:
    shown, stored = (text.removeprefix("\ufeff").rstrip() for text in (shown, stored))
    if _REDACTED not in shown and _REDACTED not in stored:
        return shown == stored
    # A hunk and a whole file give the redactor different clues, so it may hide more in one.
    shown, stored = (text.partition(_REDACTED)[0] for text in (shown, stored))
    return shown.startswith(stored) or stored.startswith(shown)


def _still_has_end(hunk: Hunk, lines: list[str]) -> bool:
    """When a hunk only cuts off the end of a file, its new side is in the old file too."""
    removed = [line.text for line in takewhile(lambda line: line.mark == "-", reversed(hunk.lines))][::-1]
    last = max((line.number or 0 for line in hunk.lines), default=0)
    return bool(removed and last) and lines[last:-1] == removed
