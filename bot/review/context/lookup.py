"""Finds definitions and callers in a tree, within limits that do not depend on the machine's speed."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial
from itertools import chain, filterfalse, islice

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

_FEW_PATHS = 300


class Lookup:
    """For one family of languages. Earlier names have the first claim on the limits."""

    def __init__(self, tree: Tree, grammar: Grammar, changed: Iterable[Outline]) -> None:
        self._tree, self._grammar = tree, grammar
        self.outlines = {outline.path: outline for outline in changed}
        self.definitions: dict[str, list[Function]] = {}
        """Lacks a name that is ambiguous, or that a file which was not read may define."""
        self.callers: dict[Function, list[Outline]] = {}
        """Files that mention each function, nearest first."""

    def find(self, called: Sequence[str], altered: Sequence[Function]) -> None:
        """Fills `definitions` for all their names, and `callers` for the altered functions."""
        changed = [function.name for function in altered]
        # A pass over the repository is the main cost, so one serves both needs.
        found = self._search([*changed, *called], defined=set(called) - set(changed))
        mentions = {name: found[name] for name in changed}
        if paths := sorted(set().union(*mentions.values())):
            found |= self._search(changed, defined=changed, within=paths if len(paths) <= _FEW_PATHS else ())
        defining = {name: paths for name, paths in found.items() if len(paths) <= MAX_DEFINING_FILES}
        nearest = {
            function: sorted(mentions[function.name], key=partial(_distance, function.path))[
                :MAX_CALLING_FILES
            ]
            for function in altered
            if function.name in defining
        }
        self._load(chain(*defining.values(), *nearest.values()))
        self.definitions = {
            name: [function for path in paths for function in self.outlines[path].functions_named(name)]
            for name, paths in defining.items()
            if all(path in self.outlines for path in paths)
        }
        self.callers = {
            function: [self.outlines[path] for path in paths if path in self.outlines]
            for function, paths in nearest.items()
            if function.name in self.definitions
        }

    def _search(
        self, names: Sequence[str], defined: Collection[str], within: Sequence[str] = ()
    ) -> dict[str, list[str]]:
        found = self._tree.search(
            names,
            suffixes=self._grammar.suffixes.split(),
            within=within,
            surroundings=dict.fromkeys(defined, (self._grammar.before, self._grammar.after)),
        )
        # Vendored and generated code is skipped here as it is in a diff.
        is_skipped = cache(lambda path: skip_reason(DraftFile(path=path)))
        # One file too many is enough to know that a name is ambiguous.
        limits = dict.fromkeys(defined, MAX_DEFINING_FILES + 1)
        return {
            name: list(islice(filterfalse(is_skipped, paths), limits.get(name)))
            for name, paths in found.items()
        }

    def _load(self, paths: Iterable[str]) -> None:
        wanted = [path for path in dict.fromkeys(paths) if path not in self.outlines][:MAX_OTHER_FILES]
        room = MAX_OTHER_BYTES
        for path, text in self._tree.read_many(wanted, MAX_OTHER_FILE_BYTES):
            if (language := language_of(path) or "") in GRAMMARS:
                self.outlines[path] = Outline(path, language, text)
            if (room := room - len(text)) <= 0:
                break


def _distance(one: str, other: str) -> int:
    pairs = list(zip(one.split("/"), other.split("/"), strict=False))
    return -next((depth for depth, (left, right) in enumerate(pairs) if left != right), len(pairs))
