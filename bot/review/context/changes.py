"""What the hunks of one file do to its functions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from bot.diffs.types import FileDiff, Hunk
from bot.review.context.outline import Call, Function, Outline

MAX_WHOLE_FUNCTION = 60
LINES_BEFORE, LINES_AFTER = 25, 10
MAX_SIGNATURE_LINES = 15


@dataclass(frozen=True)
class ChangedFile:
    diff: FileDiff
    outline: Outline
    """Of the new text, which is empty for a deleted file."""

    @cached_property
    def shown(self) -> frozenset[int]:
        return frozenset(line.number for line in self.diff.lines() if line.number)

    def enclosing_lines(self, hunk: Hunk) -> list[int]:
        """The lines of the functions that the hunk changes, less those that the diff shows."""
        numbers = [line.number for line in hunk.lines if line.number]
        wanted: set[int] = set()
        for function in self._enclosing(hunk):
            lines = range(function.first, function.last + 1)
            if len(lines) > MAX_WHOLE_FUNCTION:
                near = range(numbers[0] - LINES_BEFORE, numbers[-1] + LINES_AFTER + 1)
                wanted.update(signature_lines(function), (number for number in near if number in lines))
            else:
                wanted.update(lines)
        return sorted(wanted - self.shown)

    def calls(self, hunk: Hunk) -> list[Call]:
        """Those that start on an added line, and then those whose later arguments changed."""
        added = {line.number for line in hunk.lines if line.mark == "+" and line.number}
        if not added:
            return []
        touched = [
            call
            for call in self.outline.calls_in(min(added), max(added))
            if not added.isdisjoint(range(call.first, call.last + 1)[:MAX_SIGNATURE_LINES])
        ]
        return sorted(touched, key=lambda call: (call.first not in added, call.first))

    def edits(self, first: int, last: int) -> bool:
        """Whether a line was added among these, or removed from between them."""
        return any(first <= number <= last - (removed is not None) for number, removed in self._all_places)

    @cached_property
    def altered(self) -> list[tuple[int, Function]]:
        """Functions, as they were, whose signature changed or went, each with the index of its hunk."""
        if self.diff.change in ("added", "copied") or not any(map(self._may_alter, self.diff.hunks)):
            return []
        if not (old_side := self._old_side()):
            return []
        text, spans = old_side
        old = Outline(self.outline.path, self.diff.language or "", text)
        altered: dict[Function, int] = {}
        for index, span in enumerate(spans):
            for function in old.functions_in(span.start, span.stop - 1):
                if function.name and function.signature_end >= span.start and not self._keeps(function):
                    altered.setdefault(function, index)
        return [(index, function) for function, index in altered.items()]

    def _may_alter(self, hunk: Hunk) -> bool:
        """Most hunks touch no signature, and then the old text need not be parsed."""
        if any(line.mark == "-" and self.outline.grammar.defined_in(line.text) for line in hunk.lines):
            return True
        numbers = [line.number for line in hunk.lines if line.number]
        added = {line.number for line in hunk.lines if line.mark == "+"}
        removes = any(line.mark == "-" for line in hunk.lines)
        return bool(numbers) and any(
            self.edits(function.first, function.signature_end)
            and (removes or not added.issuperset(signature_lines(function)))
            for function in self.outline.functions_in(numbers[0], numbers[-1])
        )

    def _keeps(self, old: Function) -> bool:
        namesakes = self.outline.functions_named(old.name)
        return any((new.owner, new.signature) == (old.owner, old.signature) for new in namesakes)

    @cached_property
    def _all_places(self) -> list[tuple[int, str | None]]:
        return [place for hunk in self.diff.hunks for place in self._places(hunk)]

    def _enclosing(self, hunk: Hunk) -> Iterator[Function]:
        places = list(self._places(hunk))
        if not places:
            return
        near = self.outline.functions_in(places[0][0], places[-1][0])
        for number, removed in places:
            around = [function for function in near if self._contains(function, number, removed)]
            # A callback says little without the function that it is in.
            yield from ([function for function in around if function.name] or around)[-1:]

    def _places(self, hunk: Hunk) -> Iterator[tuple[int, str | None]]:
        """Each added line's number, and each removed line's text with the number of the line above."""
        above = next((line.number - 1 for line in hunk.lines if line.number), None)
        for line in hunk.lines if above is not None else ():
            above = line.number or above
            if line.mark != " " and line.text.strip() and above:
                yield above, line.text if line.mark == "-" else None

    def _contains(self, function: Function, number: int, removed: str | None) -> bool:
        if removed is not None and number == function.last:
            # Only indentation tells a function's removed last line from what followed it.
            return (
                _indent(removed)
                >= _indent(self.outline.lines[number - 1])
                > _indent(self.outline.lines[function.first - 1])
            )
        return function.first <= number <= function.last

    def _old_side(self) -> tuple[str, list[range]] | None:
        """The text before the change, and the lines of it that each hunk covers."""
        lines: list[str] = []
        spans, done = [], 0
        for hunk in self.diff.hunks:
            numbers = [line.number for line in hunk.lines if line.number]
            if not numbers and self.diff.change != "deleted":
                return None  # With no context lines, nothing says where the removed ones were.
            if numbers:
                lines += self.outline.lines[done : numbers[0] - 1]
                done = numbers[-1]
            start = len(lines) + 1
            lines += [line.text for line in hunk.lines if line.mark != "+"]
            spans.append(range(start, len(lines) + 1))
        return "\n".join([*lines, *self.outline.lines[done:]]), spans


def signature_lines(function: Function) -> range:
    return range(function.first, function.signature_end + 1)[:MAX_SIGNATURE_LINES]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
