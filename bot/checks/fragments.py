"""A hunk's new side as a syntax tree, and the way back from a node to its lines."""

from collections.abc import Iterator
from functools import cached_property

from ast_grep_py import Config, SgNode, SgRoot

from bot.checks.mending import Mended, mend
from bot.checks.skeleton import rows_inside_text, without_leading_text
from bot.checks.types import Match
from bot.diffs.types import FileDiff, Line

# Parsing broken or deeply nested code takes worse than linear time, so a long hunk is read in parts.
_MOST_LINES = 600


class Fragment:
    """Parsed on first use, since most hunks hold nothing that any check looks for."""

    def __init__(self, lines: tuple[Line, ...], grammar: str, *, starts_in_code: bool) -> None:
        self._starts_in_code = starts_in_code
        self._lines = lines
        self._grammar = grammar
        self.code = "\n".join(line.text for line in lines)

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
        span = self._lines[first : last + 1]
        added = next((line for line in span if line.mark == "+"), None)
        return Match(added, span) if added else None

    def row_of(self, line: Line) -> int:
        """The line's place in the hunk. Lines can be equal, and can lack a number."""
        return self._rows[id(line)]

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {id(line): row for row, line in enumerate(self._lines)}

    @cached_property
    def _mended(self) -> Mended:
        # The parser takes only valid UTF-8, and a lone surrogate is not.
        code = self.code.encode(errors="replace").decode()
        return mend(code, self._grammar, starts_in_code=self._starts_in_code)

    @cached_property
    def _root(self) -> SgNode:
        return SgRoot(self._mended.source, self._grammar).root()


def fragments_of(file: FileDiff, grammar: str) -> list[Fragment]:
    """One for each hunk, or part of a long hunk, that adds something."""
    fragments = []
    for hunk in file.hunks:
        lines = tuple(line for line in hunk.lines if line.mark != "-")
        for start, end in _parts(lines, grammar):
            if any(line.mark == "+" for line in lines[start:end]):
                in_code = start > 0 or lines[0].number == 1
                fragments.append(Fragment(lines[start:end], grammar, starts_in_code=in_code))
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
