"""Read one hunk whose header may be wrong and whose lines may be damaged.

The header's counts are evidence, not orders: a reading that meets them exactly is believed. Where none
does, the markers decide, and lines get a number only as far as nothing is missing before them.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from bot.diffs.dialects import from_merge_line, from_word_diff, is_word_diff
from bot.diffs.draft import DraftHunk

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


@dataclass(frozen=True, slots=True)
class Header:
    old_start: int | None = None
    new_start: int | None = None
    old_count: int | None = None
    new_count: int | None = None
    heading: str = ""
    parents: int = 1


@dataclass(slots=True)
class Reading:
    hunks: list[DraftHunk]
    rest: list[str] = field(default_factory=list)
    """Lines after the hunk, which are not part of it."""
    unreadable: str | None = None
    complete: bool = True


def parse_header(line: str) -> Header | None:
    if not (match := _HEADER.fullmatch(line)):
        return Header() if _BARE_HEADER.fullmatch(line) else None
    old_count, new_count = int(match[3] or 1), int(match[5] or 1)
    parents = len(match[1]) - 1
    return Header(
        # An empty side names the line before it.
        old_start=int(match[2]) + (old_count == 0) if parents == 1 else None,
        new_start=max(1, int(match[4]) + (new_count == 0)),
        old_count=old_count if parents == 1 else None,
        new_count=new_count,
        heading=match[6] or "",
        parents=parents,
    )


def is_bullet(line: str) -> bool:
    """A list item or a "+1" in someone's message, as against a changed line."""
    return bool(_BULLET.fullmatch(line)) and not _CALL.search(line)


def adds_code(lines: Iterable[str]) -> bool:
    return any(line[:1] == "+" and line[1:].strip() and not is_bullet(line) for line in lines)


def meets_counts(header: Header, lines: list[str]) -> bool:
    return _counted(header, lines) == len(lines)


def read_hunk(header: Header, lines: list[str]) -> Reading:
    """`lines` runs from the header to the next header of any kind."""
    lines = [line for line in lines if not line.startswith("\\ ")]
    if header.parents > 1:
        lines = [from_merge_line(line, header.parents) for line in lines]
    for candidate in _readings(lines):
        end = _counted(header, candidate)
        if end and _has_change(candidate[:end]) and not _runs_on(candidate, end):
            return Reading([_hunk(header, candidate[:end])], candidate[end:])
    if not adds_code(lines) and is_word_diff(lines):
        return _read_words(header, lines)
    return _read_by_markers(header, lines)


def _readings(lines: list[str]) -> Iterator[list[str]]:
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


def _counted(header: Header, lines: list[str]) -> int | None:
    """How many lines make up exactly what the header promises."""
    if header.new_count is None:
        return None
    old, new = header.old_count, header.new_count
    for index, line in enumerate(lines):
        mark = line[:1] or " "
        if mark not in _MARKS:
            return None
        new -= mark != "-"
        if old is not None:
            old -= mark != "+"
        if new == 0 and not old:
            return index + 1
        if new < 0 or (old or 0) < 0:
            return None
    return None


def _runs_on(lines: list[str], end: int) -> bool:
    """Whether more of the hunk follows, because its counts are too low."""
    if any(line.startswith(" ") for line in takewhile(lambda line: line[:1] in _MARKS, lines[end:])):
        return True
    for index in range(end, len(lines)):
        line = lines[index]
        if line[:1] not in (*_MARKS, ""):
            return False
        if line[:1] in ("+", "-") and not is_bullet(line):
            return True
    return False


def _read_by_markers(header: Header, lines: list[str]) -> Reading:
    end = _first_unmarked(lines)
    body, rest = _trimmed(lines[:end]), lines[end:]
    old_short = (header.old_count or 0) - sum(line[:1] != "+" for line in body)
    new_short = (header.new_count or 0) - sum(line[:1] != "-" for line in body)
    hunks = [_hunk(header, body)] if body else []
    if header.old_count and min(old_short, new_short) > 0:
        hunks = _around_gap(header, body, new_short if new_short == old_short else None) or hunks
    if (new_short > 0 or header.new_count is None) and adds_code(rest):
        # Something unmarked interrupts the hunk, so nothing after it can be numbered.
        last = max(index for index, line in enumerate(rest) if line[:1] in _MARKS and not is_bullet(line))
        tail = [line if line[:1] in _MARKS else " " + line for line in rest[: last + 1]]
        return Reading([*hunks, DraftHunk(tail)], rest[last + 1 :])
    if not _has_change(body):
        unmarked = len(lines) >= (header.new_count or 0) > 0
        return Reading([], rest, _NO_MARKERS if unmarked else CUT_OFF, complete=False)
    # Missing context shortens both sides alike; missing additions shorten the new side more.
    ends_early = _context(body[::-1]) < min(max(_context(body), 1), _USUAL_CONTEXT)
    lost_additions = new_short > max(old_short, 0) and ends_early and header.parents == 1
    lost_replacement = new_short > _USUAL_CONTEXT and body[-1][0] == "-"
    cut = CUT_OFF if lost_additions or lost_replacement else None
    return Reading(hunks, rest, cut, complete=new_short <= 0)


def _around_gap(header: Header, body: list[str], missing: int | None) -> list[DraftHunk] | None:
    """The hunks, where a body that is too short shows that lines are gone from before its end."""
    if gap := next((index for index, line in enumerate(body[:-1]) if line in _ELIDED), 0):
        return [_hunk(header, body[:gap]), _hunk(Header(), body[gap + 1 :])]
    # Below the top of a file, a diff has at least as much context before a change as after it.
    lead, trail = _context(body), min(_context(body[::-1]), _USUAL_CONTEXT)
    if lead >= trail or not header.old_start or not header.new_start or header.new_start == 1:
        return None
    if missing != trail - lead or trail < _USUAL_CONTEXT:
        return [_hunk(Header(heading=header.heading), body)]
    changes = _hunk(Header(header.old_start + trail, header.new_start + trail), body[lead:])
    return [_hunk(Header(heading=header.heading), body[:lead]), changes] if lead else [changes]


def _context(lines: list[str]) -> int:
    return sum(1 for _ in takewhile(lambda line: line[:1] not in ("+", "-"), lines))


def _read_words(header: Header, lines: list[str]) -> Reading:
    """A word diff shows a removed empty line like a kept one, so only an exact count proves the numbers."""
    whole = from_word_diff(lines)
    # Nothing marks the end of the hunk either, and prose may follow its context.
    for body in (whole, whole[: len(whole) - _context(whole[::-1]) + _USUAL_CONTEXT]):
        if sum(line[0] != "-" for line in body) == header.new_count:
            return Reading([_hunk(header, body)])
    return Reading([], unreadable=_NO_MARKERS)


def _first_unmarked(lines: list[str]) -> int:
    return next((index for index, line in enumerate(lines) if line[:1] not in (*_MARKS, "")), len(lines))


def _trimmed(lines: list[str]) -> list[str]:
    """Without the empty lines, and the list below an empty line, that follow a paste."""
    end = len(lines)
    for index in range(len(lines) - 1, -1, -1):
        if not lines[index]:
            end = index
        elif not is_bullet(lines[index]):
            break
    return lines[:end]


def _has_change(lines: list[str]) -> bool:
    return any(line[:1] in ("+", "-") for line in lines)


def _hunk(header: Header, lines: list[str]) -> DraftHunk:
    return DraftHunk([line or " " for line in lines], header.old_start, header.new_start, header.heading)
