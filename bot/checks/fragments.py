"""A hunk's new side as a syntax tree, and the way back from a node to its lines."""

from functools import cached_property

from ast_grep_py import Config, SgNode, SgRoot

from bot.checks.mending import Mended, mend
from bot.checks.types import Match
from bot.diffs.types import FileDiff, Line


class Fragment:
    """Parsed on first use, since most hunks hold nothing that any check looks for."""

    def __init__(self, lines: tuple[Line, ...], grammar: str) -> None:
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
        return mend(code, self._grammar, starts_file=self._lines[0].number == 1)

    @cached_property
    def _root(self) -> SgNode:
        return SgRoot(self._mended.source, self._grammar).root()


def fragments_of(file: FileDiff, grammar: str) -> list[Fragment]:
    """One for each hunk that adds something."""
    return [
        Fragment(tuple(line for line in hunk.lines if line.mark != "-"), grammar)
        for hunk in file.hunks
        if any(line.mark == "+" for line in hunk.lines)
    ]
