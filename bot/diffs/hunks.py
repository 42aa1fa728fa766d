"""Repair one hunk, whose header may be wrong and whose lines may be damaged, until unidiff can parse it.

The header's counts are evidence, not orders: a repair that meets them exactly is believed. Where none
does, the markers decide, and lines get a number only as far as nothing is missing before them."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import filterfalse, takewhile

from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchSet

# Context diffs, merge diffs and word diffs, rewritten as unified ones.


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


_RANGE = r"(\d{1,9})(?:,(\d{1,9}))?"
_HEADER = re.compile(rf"(@@++) ?-{_RANGE}(?: -[\d,]++)*+ +\+{_RANGE}(?: ?@@++ ?(.*)| *)")
_BARE_HEADER = re.compile(r"@@(?: *| .*@@.*| [-.\w].*)")
_BULLET = re.compile(r"[-+] [^\W\d_][^=;{}\[\]]*+|\+\d+(?: [^=;(){}]*+)?|[-+]{2,}+ *")
_CALL = re.compile(r"\w\(")
_ELLIPSIS = re.compile(r"\W{0,3}(?:\.\.\.|…|snip).{0,60}")
_ELIDED = (" ...", " …", " # ...", " // ...")
_MARKS = (" ", "+", "-")
_USUAL_CONTEXT = 3

CUT_OFF = "the diff is cut off; send it whole, as a file"
_NO_MARKERS = "its lines have no + or - markers; send plain `git diff` output"


@dataclass(slots=True)
class Header:
    old_start: int = 0
    new_start: int = 0
    """Where the first line falls on that side, also when the side is empty; 0 if the input cannot tell."""
    old_count: int | None = None
    new_count: int | None = None
    heading: str = ""
    parents: int = 1


@dataclass(slots=True)
class Repaired:
    hunks: list[Hunk]
    rest: list[str] = field(default_factory=list)
    """Lines after the hunk, which are not part of it."""
    unreadable: str | None = None
    complete: bool = True


def parse_header(line: str) -> Header | None:
    if line[:2] != "@@":
        return None
    if not (match := _HEADER.fullmatch(line := line.rstrip())):
        return Header() if _BARE_HEADER.fullmatch(line) else None
    old_count, new_count = int(match[3] or 1), int(match[5] or 1)
    # An empty side names the line before it.
    old_start, new_start = max(1, int(match[2]) + (old_count == 0)), max(1, int(match[4]) + (new_count == 0))
    if (parents := len(match[1]) - 1) > 1:
        return Header(0, new_start, None, new_count, match[6] or "", parents)
    return Header(old_start, new_start, old_count, new_count, match[6] or "")


def is_bullet(line: str) -> bool:
    """A list item or a "+1" in someone's message, as against a changed line."""
    return bool(_BULLET.fullmatch(line)) and not _CALL.search(line)


def adds_code(lines: Iterable[str]) -> bool:
    return any(line[:1] == "+" and line[1:].strip() and not is_bullet(line) for line in lines)


def meets_counts(header: Header, lines: list[str]) -> bool:
    hunk = _as_promised(header, lines)
    return hunk is not None and len(hunk) == len(lines)


def recounted(lines: list[str], header: Header | None = None) -> Hunk:
    """All of `lines` as a hunk, whatever the header counts. With no header it has no position."""
    counted = replace(header or Header(), old_count=_count(lines, "-"), new_count=_count(lines, "+"))
    return _parse(counted, lines)


def read_hunk(header: Header, lines: list[str]) -> Repaired:
    """`lines` runs from the header to the next header of any kind."""
    lines = [line for line in lines if line[:2] != "\\ "]
    if header.parents > 1:
        lines = [from_merge_line(line, header.parents) for line in lines]
    for candidate in _repairs(lines):
        hunk = _as_promised(header, candidate)
        rest = candidate[len(hunk or ()) :]
        if hunk and _has_change(candidate[: len(hunk)]) and not (rest and _runs_on(rest)):
            return Repaired([hunk], rest)
    if not adds_code(lines) and is_word_diff(lines):
        return _read_words(header, lines)
    return _read_by_markers(header, lines)


def _repairs(lines: list[str]) -> Iterator[list[str]]:
    yield lines
    last_marked = max((index for index, line in enumerate(lines) if line[:1] in _MARKS), default=0)
    odd = {index for index in range(last_marked) if lines[index][:1] not in (*_MARKS, "")}
    if not odd or any(_ELLIPSIS.fullmatch(lines[index]) for index in odd):
        return
    # Context that lost its space.
    yield [line if line[:1] in _MARKS else " " + line for line in lines]
    # Long lines that a mail program wrapped.
    joined: list[list[str]] = []
    for index, line in enumerate(lines):
        if index in odd and joined and len(lines[index - 1]) + len(line) > 60:
            joined[-1].append(line)
        else:
            joined.append([line])
    yield [" ".join(parts) for parts in joined]


def _parse(header: Header, lines: list[str]) -> Hunk:
    ranges = f"-{header.old_start},{header.old_count} +{header.new_start},{header.new_count}"
    body = [line or " " for line in lines] if "" in lines else lines
    # unidiff misreads quoted and prefixed names, so it gets stand-ins.
    return PatchSet(["diff --git a/x b/x", f"@@ {ranges} @@ {header.heading}", *body])[0][0]


def _as_promised(header: Header, lines: list[str]) -> Hunk | None:
    """The hunk at the start of `lines` that meets the header's counts exactly."""
    if header.new_count is None:
        return None
    lines = lines[: _first_unmarked(lines)]
    if header.old_count is None:
        # A merge has no one old side, so only the new side's count says where it ends.
        ends = [index for index, line in enumerate(lines, 1) if line[:1] != "-"][: header.new_count]
        header = replace(header, old_count=_count(lines[: max(ends, default=1)], "-"))
    try:
        return _parse(header, lines)
    except UnidiffParseError:
        return None


def _runs_on(rest: list[str]) -> bool:
    """Whether more of the hunk follows, because its counts are too low."""
    rest = rest[: _first_unmarked(rest)]
    has_context = any(line[0] == " " for line in takewhile(bool, rest))
    return has_context or _has_change(filterfalse(is_bullet, rest))


def _read_by_markers(header: Header, lines: list[str]) -> Repaired:
    end = _first_unmarked(lines)
    body, rest = _trimmed(lines[:end]), lines[end:]
    old_short = (header.old_count or 0) - _count(body, "-")
    new_short = (header.new_count or 0) - _count(body, "+")
    hunks = [recounted(body, header)] if body else []
    if header.old_count and min(old_short, new_short) > 0:
        hunks = _around_gap(header, body, new_short if new_short == old_short else None) or hunks
    if (new_short > 0 or header.new_count is None) and adds_code(rest):
        # Something unmarked interrupts the hunk, so nothing after it can be numbered.
        last = max(index for index, line in enumerate(rest) if line[:1] in _MARKS and not is_bullet(line))
        tail = [line if line[:1] in _MARKS else " " + line for line in rest[: last + 1]]
        return Repaired([*hunks, recounted(tail)], rest[last + 1 :])
    if not _has_change(body):
        unmarked = len(lines) >= (header.new_count or 0) > 0
        return Repaired([], rest, _NO_MARKERS if unmarked else CUT_OFF, complete=False)
    # Missing context shortens both sides alike; missing additions shorten the new side more.
    ends_early = _context(body[::-1]) < min(max(_context(body), 1), _USUAL_CONTEXT)
    lost_additions = new_short > max(old_short, 0) and ends_early and header.parents == 1
    lost_replacement = new_short > _USUAL_CONTEXT and body[-1][0] == "-"
    cut = CUT_OFF if lost_additions or lost_replacement else None
    return Repaired(hunks, rest, cut, complete=new_short <= 0)


def _around_gap(header: Header, body: list[str], missing: int | None) -> list[Hunk] | None:
    """The hunks, where a body that is too short shows that lines are gone from before its end."""
    if gap := next((index for index, line in enumerate(body[:-1]) if line in _ELIDED), 0):
        return [recounted(body[:gap], header), recounted(body[gap + 1 :])]
    # Below the top of a file, a diff has at least as much context before a change as after it.
    lead, trail = _context(body), min(_context(body[::-1]), _USUAL_CONTEXT)
    if lead >= trail or not header.old_start or header.new_start <= 1:
        return None
    if missing != trail - lead or trail < _USUAL_CONTEXT:
        return [recounted(body, Header(heading=header.heading))]
    changes = recounted(body[lead:], Header(header.old_start + trail, header.new_start + trail))
    return [recounted(body[:lead], Header(heading=header.heading)), changes] if lead else [changes]


def _context(lines: list[str]) -> int:
    return sum(1 for _ in takewhile(lambda line: line[:1] not in ("+", "-"), lines))


def _read_words(header: Header, lines: list[str]) -> Repaired:
    """A word diff shows a removed empty line like a kept one, so only an exact count proves the numbers."""
    whole = from_word_diff(lines)
    # Nothing marks the end of the hunk either, and prose may follow its context.
    for body in (whole, whole[: len(whole) - _context(whole[::-1]) + _USUAL_CONTEXT]):
        if _count(body, "+") == header.new_count:
            old_start = header.old_start if _count(body, "-") == header.old_count else 0
            return Repaired([recounted(body, replace(header, old_start=old_start))])
    return Repaired([], unreadable=_NO_MARKERS)


def _first_unmarked(lines: list[str]) -> int:
    return next((index for index, line in enumerate(lines) if line and line[0] not in " +-"), len(lines))


def _trimmed(lines: list[str]) -> list[str]:
    """Without the empty lines, and the list below an empty line, that follow a paste."""
    end = len(lines)
    for index in range(len(lines) - 1, -1, -1):
        if not lines[index]:
            end = index
        elif not is_bullet(lines[index]):
            break
    return lines[:end]


def _has_change(lines: Iterable[str]) -> bool:
    return any(line[:1] in ("+", "-") for line in lines)


def _count(lines: list[str], side: str) -> int:
    """How many lines the old (-) or the new (+) side has."""
    return sum(line[:1] in (side, " ", "") for line in lines)
