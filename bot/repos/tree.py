"""The regular files of a commit, the index or the working tree. Symlinks and submodules are not in it."""

import hashlib
import os
import re
import stat
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from bot.diffs.paste import split_lines
from bot.redact import redact
from bot.repos.git import Git, GitFailed, RepositoryUnavailable
from bot.text import decode

MAX_FILE_BYTES = 2**20

_BATCH_BYTES = 32 * 2**20
_NAMES_PER_SEARCH = 200
_REGULAR, _LINK = "100", "120"
_LONGEST_LINK = 400


class Tree(ABC):
    """Paths run from the repository's root. Every call blocks, and may raise `RepositoryUnavailable`."""

    sha: str | None = None
    """None for the index and the working tree."""

    def __init__(self, git: Git) -> None:
        self._git = git

    @property
    def git(self) -> Git:
        """For the commits around it."""
        return self._git

    @abstractmethod
    def paths(self) -> Collection[str]: ...

    @abstractmethod
    def blob_ids(self) -> Mapping[str, str]:
        """For each path, an id that changes when its content does."""

    @abstractmethod
    def read_raw(self, paths: Iterable[str], max_bytes: int = MAX_FILE_BYTES) -> Iterator[tuple[str, bytes]]:
        """NOT redacted: for a reader that decodes and redacts. Leaves out missing and larger files."""

    @abstractmethod
    def _grep_sources(self) -> list[str]: ...

    def links(self) -> Mapping[str, bytes]:
        """The symbolic links of a commit, each with the path that it holds. None is followed."""
        return {}

    def read(self, path: str, max_bytes: int = MAX_FILE_BYTES) -> str | None:
        return dict(self.read_many([path], max_bytes)).get(path)

    def read_many(self, paths: Iterable[str], max_bytes: int = MAX_FILE_BYTES) -> Iterator[tuple[str, str]]:
        """Redacted text with `\\n` line ends. Leaves out binary files as well."""
        for path, data in self.read_raw(paths, max_bytes):
            if not is_binary(data):
                yield path, _redacted(path, data)

    def search(
        self,
        names: Iterable[str],
        *,
        suffixes: Sequence[str] = (),
        within: Sequence[str] = (),
        surroundings: Mapping[str, tuple[str, str]] | None = None,
    ) -> dict[str, list[str]]:
        """The sorted paths that hold each name as a whole word.

        `suffixes`, or the few paths in `within`, limit where it looks. `surroundings` gives regular
        expressions for the text before and after some names. They only save the caller work: a git that was
        built without PCRE ignores them.
        """
        found: dict[str, set[str]] = {name: set() for name in names}
        wanted = [name for name in found if name and name.isprintable()]
        pathspecs = [f":(literal){path}" for path in within] or [f"*{suffix}" for suffix in suffixes]
        for start in range(0, len(wanted), _NAMES_PER_SEARCH):
            for batch in _without_overlaps(wanted[start : start + _NAMES_PER_SEARCH]):
                for path, name in self._matches(batch, pathspecs, surroundings or {}):
                    if name in found and path in self.paths():
                        found[name].add(path)
        return {name: sorted(paths) for name, paths in found.items()}

    def _matches(
        self, names: list[str], pathspecs: list[str], surroundings: Mapping[str, tuple[str, str]]
    ) -> set[tuple[str, str]]:
        choices = defaultdict(list)
        for name in names:
            choices[surroundings.get(name, ("", ""))].append(re.escape(name))
        # One expression is much faster than one for each name.
        pattern = "|".join(
            rf"(?:{before})\K(?<!\w)(?:{'|'.join(choice)})(?!\w)(?={after})"
            for (before, after), choice in choices.items()
        )
        try:
            output = self._grep(pathspecs, "-P", "-e", pattern)
        except GitFailed as error:
            if "PCRE" not in error.stderr:
                raise
            output = self._grep(pathspecs, "-F", "-w", *(word for name in names for word in ("-e", name)))
        prefix = len(f"{self.sha}:") if self.sha else 0
        return {(path[prefix:], name) for path, name in re.findall(r"([^\0]+)\0([^\n]*)\n?", output)}

    def _grep(self, pathspecs: list[str], *patterns: str) -> str:
        # `--text`, because an attribute can call any file binary.
        options = ("grep", "--text", "--no-textconv", "--no-color", "--only-matching", "-z", *patterns)
        outputs = (self._git.ask(*options, source, "--", *pathspecs) for source in self._grep_sources())
        return os.fsencode("\n".join(filter(None, outputs))).decode(errors="replace")


class _StoredTree(Tree):
    @abstractmethod
    def _list(self) -> dict[str, str]: ...

    @cached_property
    def _blobs(self) -> dict[str, str]:
        return self._list()

    def paths(self) -> Collection[str]:
        return self._blobs.keys()

    def blob_ids(self) -> Mapping[str, str]:
        return self._blobs

    def read_raw(self, paths: Iterable[str], max_bytes: int = MAX_FILE_BYTES) -> Iterator[tuple[str, bytes]]:
        present = [path for path in dict.fromkeys(paths) if path in self._blobs]
        batch: list[tuple[str, int]] = []
        total = 0
        for path, size in zip(present, self._sizes(present), strict=True):
            if size <= max_bytes:
                batch.append((path, size))
                total += size
            if total > _BATCH_BYTES:
                yield from self._contents(batch)
                batch, total = [], 0
        yield from self._contents(batch)

    def _sizes(self, paths: list[str]) -> list[int]:
        sizes = self._cat("--batch-check=%(objectsize)", paths).splitlines()
        if not all(size.isdigit() for size in sizes):
            raise RepositoryUnavailable("some of its files are missing from the copy", "Fetch it again.")
        return [int(size) for size in sizes]

    def _contents(self, batch: list[tuple[str, int]]) -> Iterator[tuple[str, bytes]]:
        output = self._cat("--batch", [path for path, _ in batch])
        end = -1
        for path, size in batch:
            start = output.find(b"\n", end + 1) + 1
            if not output.endswith(b" blob %d\n" % size, 0, start):
                raise RepositoryUnavailable("its copy was removed while it was being read", "Try again.")
            end = start + size
            yield path, output[start:end]

    def _cat(self, mode: str, paths: list[str]) -> bytes:
        ids = "".join(f"{self._blobs[path]}\n" for path in paths).encode()
        return self._git.run("cat-file", mode, "--buffer", stdin=ids) if ids else b""


class CommitTree(_StoredTree):
    sha: str

    def __init__(self, git: Git, sha: str, mode: str = _REGULAR) -> None:
        super().__init__(git)
        self.sha, self._mode = sha, mode

    def _list(self) -> dict[str, str]:
        entries = (entry.partition("\t") for entry in self._git.records("ls-tree", "-r", "-z", self.sha))
        return {path: head.split()[2] for head, _, path in entries if head.startswith(self._mode)}

    def links(self) -> Mapping[str, bytes]:
        linked = CommitTree(self._git, self.sha, _LINK)
        return dict(linked.read_raw(linked.paths(), _LONGEST_LINK))

    def _grep_sources(self) -> list[str]:
        return [self.sha]


class IndexTree(_StoredTree):
    def _list(self) -> dict[str, str]:
        entries = (entry.partition("\t") for entry in self._git.records("ls-files", "--stage", "-z"))
        return {
            path: head.split()[1]
            for head, _, path in entries
            if head.startswith(_REGULAR) and head.endswith(" 0")
        }

    def _grep_sources(self) -> list[str]:
        return ["--cached"]


class WorkingTree(Tree):
    """Tracked files, and untracked ones that are not ignored.

    What a sparse checkout leaves off the disk is still part of the code, and is read from the index.
    """

    def __init__(self, git: Git) -> None:
        super().__init__(git)
        self._index = IndexTree(git)

    @cached_property
    def _left_out(self) -> set[str]:
        sparse = {entry[2:] for entry in self._git.records("ls-files", "-t", "-z") if entry[0] == "S"}
        return {path for path in sparse - self._files.keys() if path in self._index.paths()}

    @cached_property
    def _paths(self) -> Collection[str]:
        return dict.fromkeys([*self._files, *sorted(self._left_out)]).keys()

    @cached_property
    def _files(self) -> dict[str, Path]:
        root = self._git.folder.resolve()
        listed = self._git.records("ls-files", "--cached", "--others", "--exclude-standard", "-z")
        files = {path: root / path for path in sorted(listed)}
        # A tracked folder may since have been replaced by a link.
        linked = {folder for folder in {file.parent for file in files.values()} if _is_linked(folder)}
        return {path: file for path, file in files.items() if file.parent not in linked and _is_regular(file)}

    def paths(self) -> Collection[str]:
        return self._paths

    def blob_ids(self) -> Mapping[str, str]:
        ids = {path: self._index.blob_ids()[path] for path in self._left_out}
        for path, file in self._files.items():
            with suppress(OSError), file.open("rb") as stream:
                digest = hashlib.sha1(b"blob %d\0" % file.stat().st_size, usedforsecurity=False)
                while chunk := stream.read(2**20):
                    digest.update(chunk)
                ids[path] = digest.hexdigest()
        return ids

    def read_raw(self, paths: Iterable[str], max_bytes: int = MAX_FILE_BYTES) -> Iterator[tuple[str, bytes]]:
        paths = dict.fromkeys(paths)
        for path in paths:
            if (file := self._files.get(path)) and _is_regular(file):
                with suppress(OSError):
                    if file.stat().st_size <= max_bytes:
                        yield path, file.read_bytes()
        if left_out := [path for path in paths if path in self._left_out]:
            yield from self._index.read_raw(left_out, max_bytes)

    def _grep_sources(self) -> list[str]:
        # The first misses tracked files that .gitignore names.
        return ["--untracked", "--no-untracked", *["--cached"] * bool(self._left_out)]


def is_binary(data: bytes) -> bool:
    """Git's own test, without the attributes that override it."""
    return b"\0" in data[:8000]


def _redacted(path: str, data: bytes) -> str:
    text = decode(data)
    return redact("\n".join(split_lines(text)) + "\n", path=path) if text else ""


def _without_overlaps(names: list[str]) -> Iterator[list[str]]:
    """A match uses up its text, so `a.b` is looked for apart from `a`, `b` and `a.b.c`."""
    batches: list[list[str]] = []
    for name in names:
        words = set(re.findall(r"\w+", name))
        free = (batch for batch in batches if words.isdisjoint(re.findall(r"\w+", " ".join(batch))))
        if batch := next(free, None):
            batch.append(name)
        else:
            batches.append([name])
    yield from batches


def _is_linked(folder: Path) -> bool:
    return os.path.realpath(folder) != str(folder)


def _is_regular(file: Path) -> bool:
    try:
        return stat.S_ISREG(file.lstat().st_mode)
    except OSError:
        return False
