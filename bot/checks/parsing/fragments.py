"""The new side of a change as syntax trees, and the way back from a node to its lines."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from ast_grep_py import SgNode

from bot.checks.languages import checked_as
from bot.checks.parsing.components import script_of
from bot.checks.parsing.imports import IMPORT_WORDS
from bot.checks.parsing.mending import Mended, is_too_long, mend, without_long_lines
from bot.checks.parsing.skeleton import rows_inside_text, without_leading_text
from bot.checks.parsing.syntax import Syntax
from bot.checks.types import Match
from bot.diffs.languages import COMPONENTS, is_source
from bot.diffs.types import FileDiff, Line

# Parsing broken or deeply nested code takes worse than linear time, so a long hunk is read in parts.
_MOST_LINES = 600
_LARGEST_SOURCE = 1_000_000

Placed = tuple[int, Line]
"""A line with its position in `file.lines()`."""


class Fragment:
    """A hunk, or part of a long one. Parsed on first use, since most hold nothing that a check looks for."""

    def __init__(
        self,
        lines: Sequence[Placed],
        grammar: str,
        path: str | None,
        *,
        starts_in_code: bool,
        heading: str = "",
        header: "Fragment | None" = None,
        is_component: bool = False,
    ) -> None:
        self.lines = dict(enumerate(lines))
        """The lines of the diff, by their row in `code`."""
        self.code = "\n".join(line.text for _, line in lines)
        if is_component:
            self.code = script_of(self.code, from_the_top=lines[0][1].number == 1)
        self._grammar = grammar
        self._path = path
        self._starts_in_code = starts_in_code
        self._heading = heading
        self._header = header

    def locate(self, node: SgNode, *, whole: bool) -> Match | None:
        """Where the node is, if it touches an added line. `whole` rejects one that the hunk cuts short."""
        rows = self.rows_of(node)
        if rows.start < 0 or (whole and rows.stop > self._height):
            return None
        return match_on([self.lines[row] for row in rows if row in self.lines])

    def rows_of(self, node: SgNode) -> range:
        extent = node.range()
        first, last = extent.start.line, extent.end.line
        if extent.end.column == 0 and last > first:
            last -= 1
        return range(first - self.mended.first_row, last - self.mended.first_row + 1)

    @cached_property
    def searchable(self) -> str:
        """The code with the imports that its names may come from, for prefilters."""
        return f"{self._header.code}\n{self.code}" if self._header else self.code

    @cached_property
    def mended(self) -> Mended:
        return mend(self.code, self._grammar, starts_in_code=self._starts_in_code)

    @cached_property
    def syntax(self) -> Syntax:
        from_the_top = 0 not in self.lines or self.lines[0][1].number == 1
        header = self._header.syntax if self._header else None
        return Syntax(self.mended.source, self._grammar, self._path, from_the_top, self._heading, header)

    @cached_property
    def _height(self) -> int:
        return self.code.count("\n") + 1


class WholeFileFragment(Fragment):
    """All of the new file, of which the diff shows some lines."""

    def __init__(self, file: FileDiff, grammar: str, texts: Sequence[str]) -> None:
        super().__init__((), grammar, file.path, starts_in_code=True)
        self.lines = {line.number - 1: (at, line) for at, line in enumerate(file.lines()) if line.number}
        self.code = code_in("\n".join(texts), file.language)

    @cached_property
    def mended(self) -> Mended:
        return Mended(without_long_lines(self.code, self._grammar) + "\n", 0)


def code_in(text: str, language: str | None) -> str:
    return script_of(text) if language in COMPONENTS else text


def whole_file(file: FileDiff, grammar: str, source: str | None) -> WholeFileFragment | None:
    """None unless `source` is the file that the diff leads to."""
    if source is None or len(source) > _LARGEST_SOURCE:
        return None
    texts = source.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    for line in file.lines():
        if line.mark == "-":
            continue
        if not line.number or line.number > len(texts):
            return None
        if texts[line.number - 1].rstrip() != line.text.removeprefix("\ufeff").rstrip():
            return None
    return WholeFileFragment(file, grammar, texts)


def unchecked_reason(file: FileDiff) -> str | None:
    """Why the checks leave some added code unread, if they do."""
    if file.skipped or not (checked_as(file.language) and is_source(file.language)):
        return None
    for fragment in fragments_of(file, "typescript") if file.language in COMPONENTS else ():
        for (_, line), code in zip(fragment.lines.values(), fragment.code.split("\n"), strict=True):
            if line.mark == "+" and line.text.strip() and not code.strip():
                return "checks read only its script"
    too_long = [line for line in file.added() if is_too_long(line.text)]
    if not too_long:
        return None
    if len(too_long) > 1:
        return f"{len(too_long)} lines are too long to check"
    which = f"line {too_long[0].number}" if too_long[0].number else "a line"
    return f"{which} is too long to check ({len(too_long[0].text):,} characters)"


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


def fragments_of(file: FileDiff, grammar: str, source: str | None = None) -> list[Fragment]:
    """The whole file if it is known, or else one for each hunk, or part of a long hunk."""
    if whole := whole_file(file, grammar, source):
        return [whole]
    fragments: list[Fragment] = []
    header = None
    for hunk, side in zip(file.hunks, new_sides(file), strict=True):
        lines = tuple(line for _, line in side)
        for start, end in _parts(lines, grammar) if lines else ():
            in_code = start > 0 or lines[0].number == 1
            fragment = Fragment(
                side[start:end],
                grammar,
                file.path,
                starts_in_code=in_code,
                heading=hunk.heading,
                header=header,
                is_component=file.language in COMPONENTS,
            )
            if not fragments and IMPORT_WORDS.search(fragment.code):
                header = fragment
            fragments.append(fragment)
    return fragments


def with_additions(fragments: Sequence[Fragment]) -> list[Fragment]:
    return [each for each in fragments if any(line.mark == "+" for _, line in each.lines.values())]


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
