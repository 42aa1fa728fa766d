"""Context diffs, merge diffs and word diffs, rewritten as unified ones."""

import re
from collections import deque
from collections.abc import Iterator

_OLD_RANGE = re.compile(r"\*\*\* (\d{1,9})(?:,\d+)? \*\*\*\*")
_NEW_RANGE = re.compile(r"--- (\d{1,9})(?:,\d+)? ----")
_SEPARATOR = "*" * 15
_ADDED_WORDS = re.compile(r"\{\+((?:(?!\{\+|\+\}).)*+)\+\}")
_REMOVED_WORDS = re.compile(r"\[-((?:(?!\[-|-\]).)*+)-\]")


def from_context_diff(lines: list[str]) -> list[str]:
    """Rewrite the output of `diff -c`; any other text comes back as it is."""
    first = next((line for line in lines if "****" in line and _OLD_RANGE.fullmatch(line.strip(" \t>"))), "")
    margin = first.partition("*")[0]
    if not first or any(line.startswith("@@ -") for line in lines):
        return lines
    lines = [line.removeprefix(margin) if line.strip(" \t>") else "" for line in lines]
    unified: list[str] = []
    rest = deque(lines)
    while rest:
        line = rest.popleft()
        if old_range := _OLD_RANGE.fullmatch(line.rstrip()):
            unified += _context_hunk(rest, old_range[1])
        elif line.startswith("*** ") and rest and rest[0].startswith("--- "):
            unified += ["--- " + line[4:], "+++ " + rest.popleft()[4:]]
        elif not line.startswith(_SEPARATOR):
            unified.append(line)
    return unified


def _context_hunk(rest: deque[str], old_start: str) -> list[str]:
    old = deque(_context_side(rest))
    if not rest or not (new_range := _NEW_RANGE.fullmatch(rest[0].rstrip())):
        return ["@@"]
    rest.popleft()
    body: list[str] = []
    # A side with no change of its own is left out, and its context is then on the other side only.
    for line in list(_context_side(rest)) or [line for line in old if line[0] == " "]:
        while old and old[0][0] != " ":
            body.append("-" + old.popleft()[2:])
        body.append((" " if line[0] == " " else "+") + line[2:])
        if old and line[0] == " ":
            old.popleft()
    body += ["-" + line[2:] for line in old if line[0] != " "]
    old_count, new_count = (sum(line[0] != other for line in body) for other in "+-")
    return [f"@@ -{old_start},{old_count} +{new_range[1]},{new_count} @@", *body]


def _context_side(rest: deque[str]) -> Iterator[str]:
    while rest and rest[0].ljust(2)[:2] in ("  ", "+ ", "- ", "! ", "\\ "):
        yield rest.popleft().ljust(2)


def from_merge_line(line: str, parents: int) -> str:
    """A merge diff has one marker for each parent."""
    marks = line[:parents]
    if not line or marks.strip("+- "):
        return line
    return ("-" if "-" in marks else "+" if "+" in marks else " ") + line[parents:]


def is_word_diff(lines: list[str]) -> bool:
    return any(_ADDED_WORDS.search(line) or _REMOVED_WORDS.search(line) for line in lines)


def from_word_diff(lines: list[str]) -> list[str]:
    unified = []
    for line in lines:
        old = _REMOVED_WORDS.sub(r"\1", _ADDED_WORDS.sub("", line))
        new = _ADDED_WORDS.sub(r"\1", _REMOVED_WORDS.sub("", line))
        if old == new:
            unified.append(" " + new)
        else:
            unified += [mark + text for mark, text in (("-", old), ("+", new)) if text.strip()]
    return unified
