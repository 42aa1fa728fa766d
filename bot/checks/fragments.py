"""A hunk's new side as a syntax tree, and the way back from a node to its lines."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from ast_grep_py import Config, SgNode, SgRoot

from bot.checks.mending import Mended, mend
from bot.checks.skeleton import rows_inside_text, without_leading_text
from bot.checks.types import Match
from bot.diffs.types import FileDiff, Line

# Parsing broken or deeply nested code takes worse than linear time, so a long hunk is read in parts.
_MOST_LINES = 600

Placed = tuple[int, Line]
"""A line with its position in `file.lines()`."""


class Fragment:
    """Parsed on first use, since most hunks hold nothing that any check looks for."""

    def __init__(self, lines: Sequence[Placed], grammar: str, *, starts_in_code: bool) -> None:
        self._starts_in_code = starts_in_code
        self._lines = lines
        self._grammar = grammar
        self.code = "\n".join(line.text for _, line in lines)

    def find(self, config: Config) -> list[SgNode]:
        return self._root.find_all(config)

    def locate(self, node: SgNode, *, whole: bool) -> Match | None:
        """Where the node is, if it touches an added line. `whole` rejects one that the hunk cuts short."""
        extent = node.range()
        first = extent.start.line - self._mended.first_row
        last = extent.end.line - self._mended.first_row
        if extent.end.column == 0 and last > first:
            last -= 1
        if first < 0 or (whole and last >= len(self._lines)):
            return None
        return match_on(self._lines[first : last + 1])

    @cached_property
    def _mended(self) -> Mended:
        # The parser takes only valid UTF-8, and a lone surrogate is not.
        code = self.code.encode(errors="replace").decode()
        return mend(code, self._grammar, starts_in_code=self._starts_in_code)

    @cached_property
    def _root(self) -> SgNode:
        return SgRoot(self._mended.source, self._grammar).root()


def match_on(span: Sequence[Placed]) -> Match | None:
    """The match that covers these lines, if one of them was added."""
    for at, line in span:
        if line.mark == "+":
            return Match(line, tuple(line for _, line in span), at, range(span[0][0], span[-1][0] + 1))
    return None


def new_sides(file: FileDiff) -> Iterator[list[Placed]]:
    """Each hunk without its removed lines."""
    start = 0
    for hunk in file.hunks:
        yield [(at, line) for at, line in enumerate(hunk.lines, start) if line.mark != "-"]
        start += len(hunk.lines)


def fragments_of(file: FileDiff, grammar: str) -> list[Fragment]:
    """One for each hunk, or part of a long hunk, that adds something."""
    fragments = []
    for side in new_sides(file):
        lines = tuple(line for _, line in side)
        for start, end in _parts(lines, grammar):
            if any(line.mark == "+" for line in lines[start:end]):
                in_code = start > 0 or lines[0].number == 1
                fragments.append(Fragment(side[start:end], grammar, starts_in_code=in_code))
    return fragments


def _parts(lines: tuple[Line, ...], grammar: str) -> Iterator[tuple[int, int]]:
    """Cuts before the least indented statement in reach, and never inside a string or a comment."""
    start = 0
    if len(lines) > _MOST_LINES:
        code = "\n".join(line.text for line in lines)
        if lines[0].number != 1:
            code = without_leading_text(code, grammar)
        in_text = rows_inside_text(code, grammar)
        for reach in range(_MOST_LINES // 2, len(lines) - _MOST_LINES // 2, _MOST_LINES // 2):
            rows = [row for row in range(reach, reach + _MOST_LINES // 2) if row not in in_text]
            if rows:
                cut = min(rows, key=lambda row: _harm_of_cutting(lines[row - 1].text, lines[row].text))
                yield start, cut
                start = cut
    yield start, len(lines)


def _harm_of_cutting(above: str, below: str) -> tuple[bool, int, bool]:
    code = below.lstrip()
    return not code[:1].isalpha(), len(below) - len(code), bool(above.strip())
