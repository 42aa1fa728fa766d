"""Which of a rule's paths and names have left a repository.

Being absent is not enough: it must once have been the repository's own. An earlier audit or a clone's history
shows that. Only where neither can speak does the shape of the name decide."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise

from pydantic import BaseModel

from bot.checks.by_name.derive import banned_names
from bot.checks.by_name.mentions import code_names, is_file_name, mentions_in
from bot.checks.by_name.vocabulary import is_in_python_library, is_keyword, is_library, languages_defining
from bot.diffs.languages import is_source, language_of
from bot.learn.guidelines.discovery import is_guideline_path
from bot.memory.records import Memory, path_spec
from bot.repos.git import Git, RepositoryUnavailable
from bot.repos.tree import CommitTree, Tree
from bot.upkeep.audit.hashing import Hasher
from bot.upkeep.audit.sources import Codebase, matches_any

_ADDRESS = re.compile(r"\w+://\S+")
_PATH = re.compile(r"(?<![\w/.*{}<>$~@-])(?:\./)?((?:[\w.*-]+/)+(?:[\w.*-]*[\w*])?)(?![\w/{<(*-])")
_NEGATION = r"\b(?:not|never|no|avoid|stop|instead of|rather than|than|replaces?|formerly|old)\b|n['’]t\b"
# After one of these, a negation no longer covers what follows.
_TURN = (
    r"[;:—]|[.!?]\s|\s-+\s|,\s+(?!or\b|nor\b|and\b)[a-z]+\s"
    r"|\b(?:without|except|outside|unless|but|with|bypass)\b"
)
_PLACE = r"\b(?:in|into|inside|under|to|from|edit|modify|change|touch)\b"
_RETIRED = re.compile(
    r"[`()]*\s+(?:is|are|was|were|ha(?:s|ve) been) (?:now )?(?:removed|renamed|replaced|gone|deleted)"
)
_EXAMPLE = re.compile(
    r"(?i)(?:\be\.g\b|\bsuch as\b|\blike\b|\bfor (?:example|instance)\b)(?:(?!\.\s+[A-Z])[^;)])*$"
)
_DIFFED_COMMITS = 200
# What comes before a name where it is defined.
_DEFINES = (
    r"\b(?:def|defp|defmodule|class|function\*?|func|fun|fn|type|struct|interface|enum|trait|record|module|mod"
    r"|object|macro_rules!|define) +(?:self\.|\([^()]*\) *)?"
    r"|\b(?:const|let|var|val|static) +(?=\w+\b(?! *= *require\b))"
    r"|^[ \t]*(?:self\.|this\.)?(?=\w+ *(?::[^=,()]+)? :?= (?!require\b))"
    r"|^[ \t]+(?=\w+: [A-Za-z][^,;=]*$)"
    r"|^[ \t]*(?:(?:public|private|protected|internal|static|async|void) )+"
    r"(?:[\w<>\[\],?*]+ +)*(?=\w+ *[({=;<])"
    r"|^(?:\w+[ *]+)+(?=\w+\([^;]*\) *\{?$)"
    r"|^[ \t]*(?=\w+\([^()]*\)(?:: [^={]+)? \{$)"
)
_DEFINITION = re.compile(rf"(?:{_DEFINES})(\w+)")
_LONGEST_LINE = 400


@dataclass(frozen=True, slots=True)
class Named:
    text: str
    is_path: bool
    is_example: bool

    @property
    def words(self) -> list[str]:
        """Those of a code name, each of which the repository may define."""
        parts = re.findall(r"[A-Za-z_]\w*", self.text)
        return [
            part for part in parts if len(part) > 2 and not is_keyword(part) and not languages_defining(part)
        ]


@lru_cache(maxsize=16384)
def named_in(rule_text: str) -> tuple[Named, ...]:
    """Without what the rule bans, and without what it takes from a well-known library."""
    text = _ADDRESS.sub(" ", rule_text)
    names = [name for name in code_names(text) if not _is_foreign(name)]
    files = [each.name for each in mentions_in(text) if is_file_name(each) and "/" not in each.name]
    paths = dict.fromkeys([*_PATH.findall(text), *files])
    banned = banned_names(text) if names or paths else []
    found = []
    for name in dict.fromkeys([*names, *paths]):
        place = re.search(rf"(?<![\w/]){re.escape(name)}(?!\w)", text)
        before, after = (text[: place.start()], text[place.end() :]) if place else ("", "")
        if not (name in banned or _is_negated(before, name in paths) or _RETIRED.match(after)):
            found.append(Named(name, name in paths, _is_example(before, after)))
    return tuple(found)


def _is_example(before: str, after: str) -> bool:
    ends_in_etc = re.match(r"[`()]*(?:, `[^`]*`)*,? etc\b", after)
    return bool(ends_in_etc or _EXAMPLE.search(re.sub(r"`[^`]*`", "", before)))


def _is_foreign(name: str) -> bool:
    return bool(languages_defining(re.split(r"\W", name)[0]))


def _is_negated(before: str, is_path: bool) -> bool:
    """A path that something must stay out of is relied on, and one that must not exist is not."""
    prose = re.sub(r"`[^`]*`|\be\.g\.", "``", before.lower())
    clause = re.split(f"{_TURN}|{_PLACE}" if is_path else _TURN, prose)[-1]
    return bool(re.search(_NEGATION, clause))


def is_code(path: str) -> bool:
    language = language_of(path)
    return language is not None and is_source(language)


def defined_in(tree: Tree, places: Mapping[str, Sequence[str]]) -> set[str]:
    """The words that this tree's own code defines, and does not merely use. `places` has each one's files."""
    words_in = defaultdict(list)
    for word, paths in places.items():
        for path in filter(is_code, paths):
            words_in[path].append(word)
    found: set[str] = set()
    for path, data in tree.read_raw(words_in):
        found |= _defined_by(data.decode(errors="replace"), set(words_in[path]) - found)
    return found


def _defined_by(text: str, words: Iterable[str]) -> set[str]:
    return {
        word for word in words if any(word in _DEFINITION.findall(line) for line in _lines_with(word, text))
    }


def _lines_with(word: str, text: str) -> Iterator[str]:
    end = 0
    while (at := text.find(word, end)) >= 0:
        start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at) % (len(text) + 1)
        if end - start < _LONGEST_LINE:
            yield text[start:end].rstrip()


def code_suffixes(paths: Iterable[str]) -> list[str]:
    return sorted({path[path.rfind(".") :] for path in paths if "." in path and is_code(path)})


class History:
    """A failure, such as a partial clone's, only means that less is known."""

    def __init__(self, git: Git | None) -> None:
        self._git = git

    @cached_property
    def _commits(self) -> list[str]:
        return self._text("rev-list", "--first-parent", "HEAD", "--").split()

    @cached_property
    def is_whole(self) -> bool:
        """Whether what it does not show was never there."""
        return len(self._commits) > 1 and self._text("rev-parse", "--is-shallow-repository") == "false"

    @cached_property
    def former_paths(self) -> set[str]:
        """Every path that a commit deleted, and those of the last commit."""
        options = ("--no-renames", "--diff-filter=D", "--name-only", "--no-show-signature", "--format=", "-z")
        deleted = self._text("log", *options, "HEAD", "--")
        return {
            *deleted.split("\0"),
            *self._text("ls-tree", "-r", "--name-only", "-z", "HEAD").split("\0"),
        } - {""}

    def once_defined(self, words: Collection[str]) -> set[str]:
        """Reads each recent commit, and of the older ones a few that lie ever further apart."""
        if self._git is None or not words or not self._commits:
            return set()
        found = _defined_by(self._removed_lines(), words)
        backs = [0, *(_DIFFED_COMMITS * 2**step for step in range(1, 6))]
        for sha in (self._commits[back] for back in backs if back < len(self._commits)):
            with suppress(RepositoryUnavailable):
                tree = CommitTree(self._git, sha)
                if (rest := set(words) - found) and (suffixes := code_suffixes(tree.paths())):
                    found |= defined_in(tree, tree.search(rest, suffixes=suffixes))
        return found

    def _removed_lines(self) -> str:
        recent = self._commits[: _DIFFED_COMMITS + 1]
        pairs = "".join(f"{sha} {parent}\n" for sha, parent in pairwise(recent))
        options = ("--no-ext-diff", "--no-textconv", "--no-renames", "--diff-filter=MD", "--no-prefix")
        changed = self._text("diff-tree", "--stdin", "-r", "--name-only", "-z", *options, stdin=pairs)
        suffixes = [f"*{suffix}" for suffix in code_suffixes(changed.split("\0"))]
        if not suffixes:
            return ""
        patch = self._text("diff-tree", "--stdin", "-r", "-p", "-U0", *options, "--", *suffixes, stdin=pairs)
        return "\n".join(line[1:] for line in patch.splitlines() if line.startswith("-"))

    def _text(self, *arguments: str, stdin: str = "") -> str:
        with suppress(RepositoryUnavailable):
            if self._git:
                return self._git.run(*arguments, stdin=stdin.encode()).decode(errors="replace").strip("\n")
        return ""


_PROSE = ("markdown", "text")
_FEW_FILES = 200
_SNAKE_CASE = re.compile(r"_?[a-z]+(?:_[a-z0-9]+)+")
_COMPOUND = re.compile(r"[A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]+)+|[A-Z]+(?:_[A-Z0-9]+)+")


class Sightings(BaseModel):
    """What audits have learned of names and paths, by their hashes."""

    found_in: dict[str, str | None] = {}
    """A file that had the name last time, or None if none did."""
    own: set[str] = set()
    foreign: set[str] = set()
    """Used but not defined here, or in no commit."""


@dataclass
class Departures:
    code: Codebase
    hasher: Hasher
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
        hash_of = {word: self.hasher.of(word) for word in words}
        last = {
            word: self.earlier.found_in[hash_of[word]]
            for word in words
            if hash_of[word] in self.earlier.found_in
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
        own = {word for word in words if hash_of[word] in self.earlier.own}
        foreign = {word for word in words if hash_of[word] in self.earlier.foreign}
        own |= defined_in(self.code.tree, {word: places[word] for word in places.keys() - own})
        untraced = {word for word in words - found.keys() - own if last.get(word, "") is not None}
        own |= self._history.once_defined(untraced)
        foreign |= found.keys() | (untraced if untraced and self._history.is_whole else set())
        self.now.found_in = {hash_of[word]: found.get(word) for word in words}
        self.now.own, self.now.foreign = (
            {hash_of[each] for each in own},
            {hash_of[each] for each in foreign - own},
        )

    def _has_left(self, named: Named, memory: Memory) -> bool:
        if named.is_path:
            return self._path_has_left(named, memory)
        hashes = [self.hasher.of(word) for word in named.words]
        absent = [hashed for hashed in hashes if self.now.found_in[hashed] is None]
        if len(hashes) > 1 and hashes[0] in absent and hashes[0] not in self.now.own:
            # Whatever `vendor.retry` is, it is not a `retry` that was once defined here.
            return self._is_module(named.words[0], self._history.former_paths) and hashes[-1] in absent
        if any(hashed in self.now.own for hashed in absent):
            return True
        is_unknown = bool(absent) and not any(hashed in self.now.foreign for hashed in absent)
        return is_unknown and self._may_guess(named, memory) and self._looks_own(named, memory.text)

    def _may_guess(self, named: Named, memory: Memory) -> bool:
        """Guidelines are full of made-up examples, and a team-wide rule may speak of another repository."""
        return bool(memory.scope.repo) and memory.id not in self.followed and not named.is_example

    def _looks_own(self, named: Named, text: str) -> bool:
        first = named.words[0]
        if first != named.text:
            return self.hasher.of(first) in self.now.own or self._is_module(first, self.code.paths)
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
        hashed, path = self.hasher.of(named.text), named.text
        if _holds(self._listing, path):
            self.now.own.add(hashed)
            return False
        if self._is_ignored(path):
            return False
        if hashed in self.earlier.own or (
            hashed not in self.earlier.foreign and _holds(self._former_listing, path)
        ):
            self.now.own.add(hashed)
            return True
        if hashed in self.earlier.foreign or self._history.is_whole:
            self.now.foreign.add(hashed)
            return False
        top, slash, rest = path.partition("/")
        is_rooted = bool(rest) and f"\n/{top}/" in self._listing
        looks_own = bool(slash) and "*" not in path and (is_rooted or path.endswith("/") or is_code(path))
        return looks_own and self._may_guess(named, memory)

    def _empty_scope(self, memory: Memory) -> list[str]:
        globs = memory.scope.paths
        if not globs:
            return []
        hashed = self.hasher.of(repr(globs))
        has_files = matches_any(globs, self.code.paths)
        # A guideline file may provide for files that the repository never had.
        is_followed = memory.id in self.followed
        if (
            has_files
            or hashed in self.earlier.own
            or (is_followed and matches_any(globs, [*self._history.former_paths]))
        ):
            self.now.own.add(hashed)
        has_left = not has_files and (hashed in self.now.own or bool(memory.scope.repo and not is_followed))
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
