"""Finds definitions and callers in a tree, within limits that do not depend on the machine's speed."""

from collections.abc import Iterable, Mapping

from bot.diffs.draft import DraftFile
from bot.diffs.languages import language_of
from bot.diffs.skips import skip_reason
from bot.repos.tree import Tree
from bot.review.context.grammars import GRAMMARS, Grammar
from bot.review.context.outline import Function, Outline

MAX_DEFINING_FILES = 4
"""A name that more files define is ambiguous."""
MAX_CALLING_FILES = 8
MAX_OTHER_FILES = 40
MAX_OTHER_BYTES = 800_000
MAX_OTHER_FILE_BYTES = 200_000


class Lookup:
    """For one family of languages. Earlier names have the first claim on the limits."""

    def __init__(self, tree: Tree, grammar: Grammar, changed: Iterable[Outline]) -> None:
        self._tree, self._grammar = tree, grammar
        self._suffixes = grammar.suffixes.split()
        self.outlines = {outline.path: outline for outline in changed}
        self._files_left, self._bytes_left = MAX_OTHER_FILES, MAX_OTHER_BYTES

    def defining_paths(self, names: Iterable[str]) -> dict[str, list[str]]:
        """Leaves out ambiguous names."""
        found = self._search(names, self._grammar.before, self._grammar.after)
        return {name: paths for name, paths in found.items() if len(paths) <= MAX_DEFINING_FILES}

    def definitions(self, defining: Mapping[str, list[str]]) -> dict[str, list[Function]]:
        """Leaves out a name unless every file that may define it was read."""
        self._load(path for paths in defining.values() for path in paths)
        return {
            name: [found for path in paths for found in self.outlines[path].functions if found.name == name]
            for name, paths in defining.items()
            if all(path in self.outlines for path in paths)
        }

    def callers(self, functions: Iterable[Function]) -> dict[Function, list[Outline]]:
        """The files that mention each function, nearest first."""
        functions = list(functions)
        found = self._search(function.name for function in functions)
        nearest = {
            function: sorted(found[function.name], key=lambda path: -_shared_folders(path, function.path))[
                :MAX_CALLING_FILES
            ]
            for function in functions
        }
        self._load(path for paths in nearest.values() for path in paths)
        return {
            function: [self.outlines[path] for path in paths if path in self.outlines]
            for function, paths in nearest.items()
        }

    def _search(self, names: Iterable[str], before: str = "", after: str = "") -> dict[str, list[str]]:
        found = self._tree.search(names, suffixes=self._suffixes, before=before, after=after)
        # Vendored and generated code is skipped here as it is in a diff.
        skipped = {path for path in set().union(*found.values()) if _is_skipped(path)}
        return {name: [path for path in paths if path not in skipped] for name, paths in found.items()}

    def _load(self, paths: Iterable[str]) -> None:
        wanted = [path for path in dict.fromkeys(paths) if path not in self.outlines][: self._files_left]
        if self._bytes_left <= 0:
            return
        for path, text in self._tree.read_many(wanted, MAX_OTHER_FILE_BYTES):
            if (language := language_of(path)) in GRAMMARS and language:
                self.outlines[path] = Outline(path, language, text)
            self._files_left -= 1
            self._bytes_left -= len(text)
            if self._bytes_left <= 0:
                break


def _is_skipped(path: str) -> bool:
    return skip_reason(DraftFile(path=path)) is not None


def _shared_folders(one: str, other: str) -> int:
    pairs = list(zip(one.split("/"), other.split("/"), strict=False))
    return next((depth for depth, (left, right) in enumerate(pairs) if left != right), len(pairs))
