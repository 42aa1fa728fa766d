"""What a clone's commits show of names and paths that its files no longer have."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise

from bot.diffs.languages import is_source, language_of
from bot.repos.git import Git, RepositoryUnavailable
from bot.repos.tree import CommitTree, Tree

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
