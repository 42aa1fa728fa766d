"""The copy of a repository that an audit reads."""

import hashlib
import tempfile
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path
from typing import Self

from bot.diffs.draft import DraftFile
from bot.diffs.languages import language_of
from bot.diffs.skips import skip_reason
from bot.errors import Refused
from bot.memory.records import path_spec
from bot.memory.search.overlap import fixed_start
from bot.repos.attributes import generated_in
from bot.repos.clone import Clone
from bot.repos.git import Git, inherited
from bot.repos.tree import Tree, WorkingTree

MIRROR = "mirror"


@dataclass(frozen=True)
class Codebase:
    repo: str | None
    tree: Tree
    folder: Path | None = None
    """None for a mirror."""
    git: Git | None = None
    """Set for a clone, whose history can be read."""

    @classmethod
    def of_clone(cls, clone: Clone, repo: str | None) -> Self:
        """The files as they stand, committed or not."""
        try:
            tree = clone.working_tree()
        except Refused:
            tree = clone.tree()
        return cls(repo, tree, clone.root, Git(clone.root, inherited(), timeout=20))

    @property
    def name(self) -> str:
        return self.repo or f"{self.folder.name if self.folder else ''}/"

    @property
    def place(self) -> str:
        return hashlib.sha256(bytes(self.folder)).hexdigest()[:16] if self.folder else MIRROR

    @cached_property
    def paths(self) -> list[str]:
        return sorted(self.tree.paths())

    @cached_property
    def languages(self) -> dict[str, str]:
        """The language of each file that a review would read: not vendored, generated or minified."""
        generated = generated_in(self.tree, self.paths)
        return {
            path: language
            for path in self.paths
            if path not in generated
            if (language := language_of(path)) and not skip_reason(DraftFile(path, expects_hunks=True))
        }

    @cached_property
    def versions(self) -> Mapping[str, str]:
        """For each path, something that changes with its content, found without reading the file."""
        if self.tree.sha or self.folder is None:
            return {path: blob[:12] for path, blob in self.tree.blob_ids().items()}
        versions = {}
        for path in self.paths:
            with suppress(OSError):
                status = (self.folder / path).stat()
                versions[path] = f"{status.st_size:x}.{status.st_ctime_ns:x}"
        return versions


@contextmanager
def plain_folder(folder: Path, repo: str | None) -> Iterator[Codebase]:
    """A folder that is not a clone, read through an empty repository that is kept elsewhere."""
    with tempfile.TemporaryDirectory() as empty:
        Git(Path(empty), inherited()).run("init", "--quiet", "--bare", "--template=")
        git = Git(folder, inherited() | {"GIT_DIR": empty, "GIT_WORK_TREE": str(folder)})
        yield Codebase(repo, WorkingTree(git), folder)


def matches_any(globs: tuple[str, ...], sorted_paths: Sequence[str]) -> bool:
    start = fixed_start(globs).rstrip("/")
    later = islice(sorted_paths, bisect_left(sorted_paths, start), None)
    return any(map(path_spec(globs).match_file, takewhile(lambda path: path.startswith(start), later)))
