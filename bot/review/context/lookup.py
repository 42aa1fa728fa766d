"""Finds definitions and callers in a tree, within limits that do not depend on the machine's speed."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial
from itertools import chain, filterfalse, islice
from pathlib import PurePosixPath

from bot.diffs.languages import extensions_of, language_of, relatives
from bot.diffs.paths import skipped_by_name
from bot.repos.tree import Tree
from bot.review.context.outline import GRAMMARS, Call, Function, Outline

MAX_DEFINING_FILES = 4
"""A name that more files define is ambiguous."""
MAX_CALLING_FILES = 8
MAX_OTHER_FILES = 40
MAX_OTHER_BYTES = 800_000
MAX_OTHER_FILE_BYTES = 200_000

_FEW_PATHS = 300
_SELF = ("self", "this", "cls", "Self", "static")
_FOLDER_FILES = ("__init__", "index", "mod", "lib")
_RELATIVE = re.compile(r"^from \.|['\"](?:\.\.?|[@~])/|\buse (?:crate|super|self)::")
_SEVERAL_WORDS = re.compile(r"[a-z0-9](?:_[a-z]|[A-Z])")


def resolve(call: Call, caller: Outline, functions: Iterable[Function]) -> Function | None:
    """Which function a call means, judged without types. In doubt none, since wrong context misleads."""
    possible = [
        function for function in functions if function.name == call.name and _may_mean(call, caller, function)
    ]
    if call.receiver is None or call.receiver in _SELF:
        possible = [function for function in possible if function.path == caller.path] or possible
        if len(possible) > 1 and (owner := _class_around(call, caller)):
            possible = [function for function in possible if function.owner == owner]
    else:
        named = [function for function in possible if _plain(function.owner or ".") == _plain(call.receiver)]
        possible = named or possible
    return possible[0] if len(possible) == 1 else None


def _class_around(call: Call, caller: Outline) -> str | None:
    return next((function.owner for function in caller.functions_in(call.first, call.first)), None)


def _may_mean(call: Call, caller: Outline, function: Function) -> bool:
    here = function.path == caller.path
    if function.local and not here:
        return False
    if not function.owner:
        if call.receiver is None:
            return here or _in_scope(function, caller)
        return not here and _names_module(call.receiver, function, caller)
    known = here or function.owner in caller.words
    if call.receiver is None:
        return known and caller.grammar.implicit_self
    if call.receiver in _SELF:
        return known
    if _plain(call.receiver) == _plain(function.owner):
        return known or _same_folder(function, caller) or bool(_SEVERAL_WORDS.search(call.name))
    # A one-word method, such as `get` or `Close`, is more often a library's.
    nearby = known or (caller.grammar.folder_is_module and _same_folder(function, caller))
    return nearby and bool(_SEVERAL_WORDS.search(call.name)) and not _is_package(call.receiver, caller)


def _in_scope(function: Function, caller: Outline) -> bool:
    if caller.grammar.folder_is_module:
        return _same_folder(function, caller)
    if not caller.grammar.imports:
        return True
    folders = _module(function, caller)[:-1]
    return any(
        # A package often exports what one of its modules defines.
        _imports_module(statement, function, caller) or _source(statement) in folders
        for statement in caller.imports
        if function.name in _words(statement)
    )


def _names_module(receiver: str, function: Function, caller: Outline) -> bool:
    named = [receiver] == _module(function, caller)[-1:]
    if not caller.grammar.imports:
        return named
    alias = re.compile(rf"(?:^|\b(?:as|const|let|var|import) ){re.escape(receiver)}\b")
    return bool(receiver) and any(
        _imports_module(statement, function, caller)
        for statement in caller.imports
        if named or alias.search(statement)
    )


def _imports_module(statement: str, function: Function, caller: Outline) -> bool:
    """Its parent must be named too, or `import json` would mean the repository's `tools/json.py`."""
    module, words = _module(function, caller), _words(statement)
    if not module or module[-1] not in words:
        return False
    if caller.grammar.folder_is_module:
        return words[-len(module[-2:]) :] == module[-2:]
    if len(module) == 1 or module[-2] == "src" or _same_folder(function, caller):
        return True
    return module[-2] in words or bool(_RELATIVE.search(statement))


def _is_package(receiver: str, caller: Outline) -> bool:
    return caller.grammar.folder_is_module and any(receiver in _words(line)[-1:] for line in caller.imports)


def _module(function: Function, caller: Outline) -> list[str]:
    path = PurePosixPath(function.path)
    in_folder = caller.grammar.folder_is_module or path.stem in _FOLDER_FILES
    return [*path.parent.parts, *([] if in_folder else [path.stem.partition(".")[0]])]


def _source(statement: str) -> str:
    """The last word of the module that names are imported from."""
    match = re.search(r"([\w-]+)(?: import\b|['\"]|::\{|::\w+;)", statement)
    return match[1] if match else ""


def _same_folder(function: Function, caller: Outline) -> bool:
    return function.path.rpartition("/")[0] == caller.path.rpartition("/")[0]


def _words(statement: str) -> list[str]:
    return re.findall(r"[\w-]+", statement)


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


class Lookup:
    """For one family of languages. Earlier names have the first claim on the limits."""

    def __init__(self, tree: Tree, language: str, changed: Iterable[Outline]) -> None:
        self._tree, self._grammar = tree, GRAMMARS[language]
        self._suffixes = [f".{ending}" for each in relatives(language) for ending in extensions_of(each)]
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
            suffixes=self._suffixes,
            within=within,
            surroundings=dict.fromkeys(defined, (self._grammar.before, self._grammar.after)),
        )
        # Vendored and generated code is skipped here as it is in a diff.
        is_skipped = cache(skipped_by_name)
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
