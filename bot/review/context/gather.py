"""For each hunk, the code outside the diff that helps to judge it. The same input gives the same output."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Literal

from bot.diffs.secrets import redact
from bot.diffs.types import FileDiff, Hunk
from bot.repos.new_side import new_texts
from bot.repos.tree import Tree
from bot.review.context.changes import ChangedFile, signature_lines
from bot.review.context.grammars import GRAMMARS
from bot.review.context.lookup import Lookup
from bot.review.context.outline import Function, Outline
from bot.review.context.resolving import resolve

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
    for family in _families(files, texts, tree):
        finder = _Finder(list(family.values()), tree)
        snippets |= {index: finder.snippets(file) for index, file in family.items()}
    return [
        FileContext(text, snippets.get(index, ((),) * len(file.hunks)))
        for index, (file, text) in enumerate(zip(files, texts, strict=True))
    ]


def _families(
    files: Sequence[FileDiff], texts: list[str | None], tree: Tree
) -> Iterable[dict[int, ChangedFile]]:
    families: dict[str, dict[int, ChangedFile]] = defaultdict(dict)
    room = MAX_CHANGED_BYTES
    for index, (file, text) in enumerate(zip(files, texts, strict=True)):
        if file.change == "deleted" and file.path not in tree.paths():
            text = ""
        if text is not None and file.path and file.language in GRAMMARS and len(text) <= room:
            room -= len(text)
            outline = Outline(file.path, file.language, text)
            families[outline.grammar.suffixes][index] = ChangedFile(file, outline)
    return families.values()


class _Finder:
    """The snippets of changed files whose languages can call each other."""

    def __init__(self, files: list[ChangedFile], tree: Tree) -> None:
        self._files = {file.outline.path: file for file in files}
        self._lookup = Lookup(tree, files[0].outline.grammar, (file.outline for file in files))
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
