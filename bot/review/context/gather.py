"""For each hunk, the code outside the diff that helps to judge it. The same input gives the same output."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice
from typing import Literal

from bot.diffs.languages import family
from bot.diffs.types import FileDiff, Hunk
from bot.redact import redact
from bot.repos.new_side import new_texts, old_side
from bot.repos.tree import Tree
from bot.review.context.lookup import Lookup, resolve
from bot.review.context.outline import GRAMMARS, Call, Function, Outline

MAX_WHOLE_FUNCTION = 60
LINES_BEFORE, LINES_AFTER = 25, 10
MAX_SIGNATURE_LINES = 15
MAX_SIGNATURES = 4
"""For each hunk."""
MAX_CALL_SITES = 3
"""For each function."""
MAX_ALTERED = 20
MAX_NAMES = 150
MAX_CHANGED_BYTES = 1_500_000
"""Files past this get their text but no snippets."""

_CALL_LINES = 6
_LINE_LENGTH = 240

SnippetKind = Literal["enclosing", "signature", "call_site"]


@dataclass(frozen=True)
class ChangedFile:
    """What the hunks of one file do to its functions."""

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
        if not (before := old_side(self.diff, self.outline.lines)):
            return []
        text, spans = before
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


def signature_lines(function: Function) -> range:
    return range(function.first, function.signature_end + 1)[:MAX_SIGNATURE_LINES]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


@dataclass(frozen=True, slots=True)
class ContextSnippet:
    """Consecutive redacted lines. Several hunks may have an equal one: send it once."""

    kind: SnippetKind
    path: str
    line: int
    text: str
    name: str = ""
    """The function that is called."""


@dataclass(frozen=True, slots=True)
class FileContext:
    text: str | None
    """The whole file after the change, redacted. None if the tree lacks it or disagrees with the diff."""
    hunks: tuple[tuple[ContextSnippet, ...], ...]
    """Parallel to the file's hunks, the most useful snippet first."""


def gather_context(files: Sequence[FileDiff], tree: Tree) -> list[FileContext]:
    """Parallel to `files`. Blocks, and may raise `RepositoryUnavailable`."""
    texts = new_texts(files, tree)
    snippets: dict[int, tuple[tuple[ContextSnippet, ...], ...]] = {}
    for kin in _families(files, texts, tree):
        finder = _Finder(list(kin.values()), tree)
        snippets |= {index: finder.snippets(file) for index, file in kin.items()}
    return [
        FileContext(text, snippets.get(index, ((),) * len(file.hunks)))
        for index, (file, text) in enumerate(zip(files, texts, strict=True))
    ]


def _families(
    files: Sequence[FileDiff], texts: list[str | None], tree: Tree
) -> Iterable[dict[int, ChangedFile]]:
    families: dict[str | None, dict[int, ChangedFile]] = defaultdict(dict)
    room = MAX_CHANGED_BYTES
    for index, (file, text) in enumerate(zip(files, texts, strict=True)):
        if file.change == "deleted" and file.path not in tree.paths():
            text = ""
        if text is not None and file.path and file.language in GRAMMARS and len(text) <= room:
            room -= len(text)
            outline = Outline(file.path, file.language, text)
            families[family(file.language)][index] = ChangedFile(file, outline)
    return families.values()


class _Finder:
    """The snippets of changed files whose languages can call each other."""

    def __init__(self, files: list[ChangedFile], tree: Tree) -> None:
        self._files = {file.outline.path: file for file in files}
        self._lookup = Lookup(tree, files[0].diff.language or "", (file.outline for file in files))
        altered = [function for file in files for _, function in file.altered][:MAX_ALTERED]
        called = [call.name for file in files for hunk in file.diff.hunks for call in file.calls(hunk)]
        self._lookup.find(list(dict.fromkeys(called))[:MAX_NAMES], altered)

    def snippets(self, file: ChangedFile) -> tuple[tuple[ContextSnippet, ...], ...]:
        return tuple(self._for_hunk(file, index, hunk) for index, hunk in enumerate(file.diff.hunks))

    def _for_hunk(self, file: ChangedFile, index: int, hunk: Hunk) -> tuple[ContextSnippet, ...]:
        enclosing = file.enclosing_lines(hunk)
        signatures = dict.fromkeys(self._signatures(file, hunk, set(enclosing)))
        snippets = [
            *(_snippet("enclosing", file.outline, run) for run in _runs(enclosing)),
            *islice(signatures, MAX_SIGNATURES),
        ]
        for function in (function for at, function in file.altered if at == index):
            snippets += islice(dict.fromkeys(self._call_sites(function)), MAX_CALL_SITES)
        return tuple(snippet for snippet in dict.fromkeys(snippets) if snippet.text.strip())

    def _signatures(self, file: ChangedFile, hunk: Hunk, enclosing: set[int]) -> Iterator[ContextSnippet]:
        for call in file.calls(hunk):
            known = self._lookup.definitions.get(call.name)
            if known is None and call.receiver not in (None, "self", "this"):
                continue
            # However common a name is elsewhere, a file's own definition of it wins.
            function = resolve(call, file.outline, known or file.outline.functions_named(call.name))
            if function is None:
                continue
            lines = signature_lines(function)
            seen = self._files[function.path].shown if function.path in self._files else frozenset()
            if not (seen | enclosing if function.path == file.outline.path else seen).issuperset(lines):
                yield _snippet("signature", self._lookup.outlines[function.path], lines, function.name)

    def _call_sites(self, old: Function) -> Iterator[ContextSnippet]:
        """The calls that the change left as they were: those are the ones that may now be wrong."""
        others = self._lookup.definitions.get(old.name, [])
        successors = [found for found in others if (found.path, found.owner) == (old.path, old.owner)]
        if len(successors) > 1:
            return  # Overloads differ by types, which are not known here.
        target = successors[0] if successors else old
        for caller in self._lookup.callers.get(old, []):
            changed = self._files.get(caller.path)
            for call in caller.calls_to(old.name):
                lines = range(call.first, call.last + 1)
                if changed and (changed.shown.issuperset(lines) or changed.edits(call.first, call.last)):
                    continue
                if resolve(call, caller, dict.fromkeys([*others, target])) == target:
                    yield _snippet("call_site", caller, lines[:_CALL_LINES], old.name)


def _runs(numbers: list[int]) -> Iterator[list[int]]:
    for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        yield [number for _, number in run]


def _snippet(kind: SnippetKind, outline: Outline, numbers: Sequence[int], name: str = "") -> ContextSnippet:
    lines = outline.lines[numbers[0] - 1 : numbers[-1]]
    text = "\n".join(line if len(line) <= _LINE_LENGTH else f"{line[:_LINE_LENGTH]}…" for line in lines)
    return ContextSnippet(kind, redact(outline.path), numbers[0], text, name)
