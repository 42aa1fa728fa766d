"""Context diffs, merge diffs and word diffs, rewritten as unified ones."""

import re
from itertools import takewhile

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
    index = 0
    while index < len(lines):
        line, following = lines[index], lines[index + 1] if index + 1 < len(lines) else ""
        if old_range := _OLD_RANGE.fullmatch(line.rstrip()):
            index = _context_hunk(lines, index + 1, int(old_range[1]), unified)
            continue
        if line.startswith("*** ") and following.startswith("--- "):
            unified += ["--- " + line[4:], "+++ " + following[4:]]
            index += 1
        elif not line.startswith(_SEPARATOR):
            unified.append(line)
        index += 1
    return unified


def _context_hunk(lines: list[str], index: int, old_start: int, unified: list[str]) -> int:
    old = _context_side(lines, index)
    index += len(old)
    new_range = _NEW_RANGE.fullmatch(lines[index].rstrip()) if index < len(lines) else None
    if not new_range:
        unified.append("@@")
        return index
    new = _context_side(lines, index + 1)
    body: list[str] = []
    position = 0
    # A side with no change of its own is left out, and its context is then on the other side only.
    for line in new or [line for line in old if line[0] == " "]:
        while position < len(old) and old[position][0] != " ":
            body.append("-" + old[position][2:])
            position += 1
        body.append((" " if line[0] == " " else "+") + line[2:])
        position += line[0] == " "
    body += ["-" + line[2:] for line in old[position:] if line[0] != " "]
    old_count, new_count = (sum(line[0] != other for line in body) for other in "+-")
    unified += [f"@@ -{old_start},{old_count} +{new_range[1]},{new_count} @@", *body]
    return index + 1 + len(new)


def _context_side(lines: list[str], start: int) -> list[str]:
    following = (lines[index].ljust(2) for index in range(start, len(lines)))
    return list(takewhile(lambda line: line[:2] in ("  ", "+ ", "- ", "! ", "\\ "), following))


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
