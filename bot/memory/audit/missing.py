"""Which of a rule's paths and names have left a repository.

Being absent is not enough: it must once have been the repository's own. An earlier audit or a clone's history
shows that. Only where neither can speak does the shape of the name decide.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from pydantic import BaseModel

from bot.checks.by_name.vocabulary import is_in_python_library, is_library
from bot.diffs.languages import language_of
from bot.memory.audit.history import History, code_suffixes, defined_in, is_code
from bot.memory.audit.marks import Marks
from bot.memory.audit.references import Named, named_in
from bot.memory.audit.sources import Codebase, matches_any
from bot.memory.guidelines.discovery import is_guideline_path
from bot.memory.records import Memory, path_spec

_PROSE = ("markdown", "text")
_FEW_FILES = 200
_SNAKE_CASE = re.compile(r"_?[a-z]+(?:_[a-z0-9]+)+")
_COMPOUND = re.compile(r"[A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]+)+|[A-Z]+(?:_[A-Z0-9]+)+")


class Sightings(BaseModel):
    """What audits have learned of names and paths, by their marks."""

    found_in: dict[str, str | None] = {}
    """A file that had the name last time, or None if none did."""
    own: set[str] = set()
    foreign: set[str] = set()
    """Used but not defined here, or in no commit."""


@dataclass
class Departures:
    code: Codebase
    marks: Marks
    earlier: Sightings
    unchanged: Collection[str]
    followed: Collection[str]
    """The memories that are still in a guideline file."""
    now: Sightings = field(default_factory=Sightings)

    def of(self, memories: Sequence[Memory]) -> dict[str, list[str]]:
        """What has left, by memory id. Afterwards `now` is what the next audit should start from."""
        names = [each for memory in memories for each in named_in(memory.text)]
        words = {word for each in names if not each.is_path for word in each.words}
        self._look_for(words, {(memory.source or "").rpartition(":")[0] for memory in memories})
        return {
            memory.id: [each.text for each in named_in(memory.text) if self._has_left(each, memory)]
            + self._empty_scope(memory)
            for memory in memories
        }

    @cached_property
    def _history(self) -> History:
        return History(self.code.git)

    def _look_for(self, words: set[str], sources: set[str]) -> None:
        mark = {word: self.marks.of(word) for word in words}
        last = {
            word: self.earlier.found_in[mark[word]] for word in words if mark[word] in self.earlier.found_in
        }
        found = {word: path for word, path in last.items() if path and path in self.unchanged}
        changed = [path for path in self.code.paths if path not in self.unchanged]
        # What no file had can only have come in a changed one.
        nowhere = {word for word, path in last.items() if path is None and len(changed) <= _FEW_FILES}
        sought = words - found.keys() - nowhere
        # Code first: data files are often most of a repository, and seldom the only place of a name.
        places = self.code.tree.search(sought, suffixes=code_suffixes(self.code.paths)) if sought else {}
        places |= self.code.tree.search(word for word in sought if not places[word])
        places |= self.code.tree.search(nowhere, within=changed) if changed else {}
        for word, paths in places.items():
            if path := next((path for path in paths if path not in sources and _is_evidence(path)), None):
                found[word] = path
        own = {word for word in words if mark[word] in self.earlier.own}
        foreign = {word for word in words if mark[word] in self.earlier.foreign}
        own |= defined_in(self.code.tree, {word: places[word] for word in places.keys() - own})
        untraced = {word for word in words - found.keys() - own if last.get(word, "") is not None}
        own |= self._history.once_defined(untraced)
        foreign |= found.keys() | (untraced if untraced and self._history.is_whole else set())
        self.now.found_in = {mark[word]: found.get(word) for word in words}
        self.now.own, self.now.foreign = {mark[each] for each in own}, {mark[each] for each in foreign - own}

    def _has_left(self, named: Named, memory: Memory) -> bool:
        if named.is_path:
            return self._path_has_left(named, memory)
        marks = [self.marks.of(word) for word in named.words]
        absent = [mark for mark in marks if self.now.found_in[mark] is None]
        if len(marks) > 1 and marks[0] in absent and marks[0] not in self.now.own:
            # Whatever `vendor.retry` is, it is not a `retry` that was once defined here.
            return self._is_module(named.words[0], self._history.former_paths) and marks[-1] in absent
        if any(mark in self.now.own for mark in absent):
            return True
        is_unknown = bool(absent) and not any(mark in self.now.foreign for mark in absent)
        return is_unknown and self._may_guess(named, memory) and self._looks_own(named, memory.text)

    def _may_guess(self, named: Named, memory: Memory) -> bool:
        """Guidelines are full of made-up examples, and a team-wide rule may speak of another repository."""
        return bool(memory.scope.repo) and memory.id not in self.followed and not named.is_example

    def _looks_own(self, named: Named, text: str) -> bool:
        first = named.words[0]
        if first != named.text:
            return self.marks.of(first) in self.now.own or self._is_module(first, self.code.paths)
        name = rf"`?{re.escape(first)}\b(?:\(\))?`?"
        if re.search(rf"(?i)\bour (?:own )?{name}|{name} (?:helper|wrapper)", text):
            return bool(_SNAKE_CASE.fullmatch(first) or _COMPOUND.fullmatch(first))
        has_owner = re.search(
            rf"['’]s {name}|{name} (?:from|argument|option|parameter|header)|{first}=", text
        )
        names_a_library = any(is_library(word, None) for word in re.findall(r"[\w-]+", text))
        return bool(_SNAKE_CASE.fullmatch(first)) and not (
            has_owner or names_a_library or is_in_python_library(first)
        )

    @staticmethod
    def _is_module(word: str, paths: Iterable[str]) -> bool:
        return any(
            f"/{word}/" in f"/{path.rpartition('.')[0]}/" for path in paths if word in path and is_code(path)
        )

    def _path_has_left(self, named: Named, memory: Memory) -> bool:
        mark, path = self.marks.of(named.text), named.text
        if _holds(self._listing, path):
            self.now.own.add(mark)
            return False
        if self._is_ignored(path):
            return False
        if mark in self.earlier.own or (
            mark not in self.earlier.foreign and _holds(self._former_listing, path)
        ):
            self.now.own.add(mark)
            return True
        if mark in self.earlier.foreign or self._history.is_whole:
            self.now.foreign.add(mark)
            return False
        top, slash, rest = path.partition("/")
        is_rooted = bool(rest) and f"\n/{top}/" in self._listing
        looks_own = bool(slash) and "*" not in path and (is_rooted or path.endswith("/") or is_code(path))
        return looks_own and self._may_guess(named, memory)

    def _empty_scope(self, memory: Memory) -> list[str]:
        globs = memory.scope.paths
        if not globs:
            return []
        mark = self.marks.of(repr(globs))
        has_files = matches_any(globs, self.code.paths)
        # A guideline file may provide for files that the repository never had.
        is_followed = memory.id in self.followed
        if (
            has_files
            or mark in self.earlier.own
            or (is_followed and matches_any(globs, [*self._history.former_paths]))
        ):
            self.now.own.add(mark)
        has_left = not has_files and (mark in self.now.own or bool(memory.scope.repo and not is_followed))
        return [glob for glob in globs if has_left and not glob.startswith("!")]

    @cached_property
    def _listing(self) -> str:
        return _listed(self.code.paths)

    @cached_property
    def _former_listing(self) -> str:
        return _listed(self._history.former_paths)

    def _is_ignored(self, path: str) -> bool:
        """A file that each developer makes, such as `.env`, may once have been committed."""
        with suppress(ValueError, re.error):
            return path_spec(self._ignored).match_file(path)
        return False

    @cached_property
    def _ignored(self) -> tuple[str, ...]:
        return tuple((self.code.tree.read(".gitignore") or "").splitlines())


def _is_evidence(path: str) -> bool:
    """Prose outlives the code that it names, and a file of rules names whatever they do."""
    return (
        language_of(path) not in _PROSE
        and not is_guideline_path(path)
        and not path.endswith((".jsonl", ".mdc"))
    )


def _listed(paths: Iterable[str]) -> str:
    return "".join(f"\n/{path}" for path in paths) + "\n"


def _holds(listing: str, path: str) -> bool:
    """A rule may give a path from any folder, and a module's without its extension."""
    pattern = re.sub(r"(?:\\\*)+/?", ".*", re.escape(re.sub(r"^(?:\.\./)+", "", path).rstrip("/")))
    return bool(re.search(rf"/{pattern}[/.\n]", listing))
