"""The user's own clone: its changes and its trees. Nothing in it is written to."""

import os
import re
import shutil
import tempfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Self

from bot.diffs.merges import only_new
from bot.diffs.read import MAX_BYTES, read_diff
from bot.diffs.types import Diff, FileDiff
from bot.errors import Refused
from bot.redact import redact
from bot.repos.git import Git, GitFailed, OutputTooLarge, RepositoryUnavailable, inherited
from bot.repos.new_side import holds
from bot.repos.tree import CommitTree, IndexTree, Tree, WorkingTree, is_binary

MAX_MESSAGES = 50

# What a hook, or the user, sets to say where the repository is.
_LOCATIONS = (
    "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY", "GIT_CONFIG_",
)  # fmt: skip
_DIFF = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--find-renames")
_RANGE = re.compile(r"(.*?)(\.\.\.?)(.*)")
_BINARY = re.compile(r"(?:^|(?<=\0))-\t-\t(?:\0([^\0]+)\0)?([^\0]+)")
_USUAL_BRANCHES = ("main", "master", "trunk")
_DEEPEN = "This clone is shallow: run `git fetch --unshallow`, or check out with `fetch-depth: 0`."


@dataclass(frozen=True, slots=True)
class LocalChange:
    diff: bytes
    """Not redacted."""
    tree: Tree
    base: str | None
    """The commit that it is compared with. None before the first one."""
    messages: tuple[str, ...] = ()
    """Those of the newest commits, redacted, oldest first."""
    merged: tuple[bytes, ...] = ()
    """During a merge, the diff from each of the other parents."""

    def read(self) -> Diff:
        """Redacted. Of a merge, only what none of its parents had."""
        diffs = (read_diff(each, pasted=False) if each else Diff(()) for each in (self.diff, *self.merged))
        return replace(reduce(only_new, diffs), messages=self.messages)

    @property
    def sha(self) -> str | None:
        """None for a change that is not committed yet."""
        return self.tree.sha

    @property
    def empty(self) -> bool:
        return not self.diff


class Clone:
    """Raises `Refused` for what the user asked wrongly, and `RepositoryUnavailable` when git fails."""

    def __init__(self, git: Git, *, bare: bool) -> None:
        self._git, self._bare = git, bare
        self.root = git.folder

    @classmethod
    def open(cls, folder: Path | str = ".") -> Self:
        """The clone that holds this folder."""
        if not Path(folder).is_dir():
            raise Refused(f"There is no folder {folder}. Give the path of a git clone.")
        git = Git(Path(folder), inherited(*_LOCATIONS))
        try:
            inside, _, git_dir = git.text(
                "rev-parse", "--is-inside-work-tree", "--absolute-git-dir"
            ).partition("\n")
        except GitFailed as error:
            if "not a git repository" in error.stderr:
                raise Refused("This folder is not in a git clone. Change to one, or give a diff.") from None
            raise
        root = git.text("rev-parse", "--show-toplevel") if inside == "true" else git_dir
        located = {"GIT_DIR": git_dir} | ({"GIT_WORK_TREE": root} if inside == "true" else {})
        return cls(Git(Path(root), {**git.env, **located}), bare=inside != "true")

    @classmethod
    def find(cls, folder: Path | str = ".") -> Self | None:
        """For callers that can do without one."""
        try:
            return cls.open(folder)
        except (Refused, RepositoryUnavailable):
            return None

    def origin_url(self) -> str | None:
        """Without the user name and password that CI systems put in it."""
        url = self._git.ask("config", "--get", "remote.origin.url")
        return re.sub(r"(?i)^(https?://)[^/]*@", r"\1", url) if url else None

    def prefix_of(self, folder: Path) -> str | None:
        """A folder's path from the top: empty, or ending in a slash. None if it lies outside."""
        root, folder = self.root.resolve(), folder.resolve()
        if not folder.is_relative_to(root):
            return None
        return "".join(f"{part}/" for part in folder.relative_to(root).parts)

    def tree(self, revision: str = "HEAD") -> CommitTree:
        return CommitTree(self._git, self._commit(revision))

    def working_tree(self) -> Tree:
        self._need_files()
        return WorkingTree(self._git)

    def default_tree(self) -> CommitTree:
        """Never just whatever is checked out, which may be the change under review."""
        refs = self._git.text("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes").split()
        remotes = {ref.split("/")[2] for ref in refs if ref.startswith("refs/remotes/")}
        if remotes:
            remote = next(iter(remotes)) if len(remotes) == 1 else "origin"
            choices = [f"refs/remotes/{remote}/{name}" for name in ("HEAD", *_USUAL_BRANCHES)]
            advice = f"Fetch that branch, then run `git remote set-head {remote} BRANCH`."
            if remote not in remotes:
                advice = "None of its remotes is `origin`. Choose one with `git remote rename NAME origin`."
        else:
            names = [
                *filter(None, [self._git.ask("config", "--get", "init.defaultBranch")]),
                *_USUAL_BRANCHES,
            ]
            choices = refs if len(refs) == 1 else [f"refs/heads/{name}" for name in names]
            advice = "It has no remote, so name it with `git config init.defaultBranch BRANCH`."
            if self._bare and (head := self._git.ask("symbolic-ref", "--quiet", "HEAD")):
                choices = [head, *choices]
        for ref in choices:
            if ref in refs:
                return self.tree(ref)
        raise Refused(f"This clone does not show which branch is the default. {advice}")

    def tree_holding(self, files: Sequence[FileDiff]) -> Tree | None:
        """HEAD, the index or the working tree: the first that has the new side of this diff."""
        head = self._git.commit("HEAD")
        trees: list[Tree] = [CommitTree(self._git, head)] if head else []
        if not self._bare:
            trees += [IndexTree(self._git), WorkingTree(self._git)]
        return next((tree for tree in trees if holds(tree, files)), None)

    def between(self, revisions: str) -> LocalChange:
        """As `git diff` reads them: `A..B` compares the two, and `A...B` starts where B branched off."""
        if not (match := _RANGE.fullmatch(revisions)):
            raise Refused(f"{revisions[:80]!r} is not a range. Write BASE..HEAD or BASE...HEAD.")
        start, tree = self._commit(match[1] or "HEAD"), self.tree(match[3] or "HEAD")
        base = start if match[2] == ".." else self._git.ask("merge-base", start, tree.sha)
        if base is None:
            advice = _DEEPEN if self._is_shallow() else "Use two dots to compare them directly."
            raise Refused(f"The two sides of {revisions[:80]} have no commit in common. {advice}")
        diff = _diff(self._git, base, tree, "diff-tree", "-r", base, tree.sha)
        return LocalChange(diff, tree, base, self._messages(start, tree.sha))

    def history(self, last: int, *, merges_only: bool = False) -> list[str]:
        """The newest commits of HEAD, oldest first. A merge stands for its whole branch."""
        options = ("--first-parent", f"--max-count={last}", *["--merges"] * merges_only)
        return self._git.text("rev-list", *options, self._commit("HEAD"), "--").split()[::-1]

    def committed(self, revision: str) -> LocalChange:
        """What one commit changed, against its first parent."""
        tree = self.tree(revision)
        if parent := self._git.commit(f"{tree.sha}^"):
            return self.between(f"{parent}..{tree.sha}")
        base = self._empty("tree")
        return LocalChange(_diff(self._git, base, tree, "diff-tree", "-r", base, tree.sha), tree, None)

    def staged(self) -> LocalChange:
        self._need_files()
        if self._git.run("ls-files", "--unmerged"):
            raise Refused("Some files still have merge conflicts. Resolve them and `git add` them first.")
        options = ("--cached", "--ita-invisible-in-index")
        return self._not_committed(self._without_filters(), IndexTree(self._git), *options)

    def uncommitted(self) -> LocalChange:
        """All that the working tree has and HEAD lacks: staged, unstaged and untracked."""
        tree, git = self.working_tree(), self._without_filters()
        index = self.root / git.text("rev-parse", "--git-path", "index")
        untracked = git.records("ls-files", "--others", "--exclude-standard", "-z")
        blob = self._empty("blob")
        entries = "".join(f"100644 {blob}\t{path}\0" for path in untracked if path in tree.paths())
        # Git compares only files that an index names, so the untracked ones go into a copy of it.
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "index")
            if index.exists():
                shutil.copy2(index, copy)
            git = replace(git, env={**git.env, "GIT_INDEX_FILE": str(copy)})
            git.run("update-index", "--replace", "-z", "--index-info", stdin=entries.encode())
            return self._not_committed(git, tree)

    def _not_committed(self, git: Git, tree: Tree, *options: str) -> LocalChange:
        head = self._git.commit("HEAD")
        parents, only = [head or self._empty("tree"), *self._being_merged()], set[str]()
        if len(parents) > 1:
            # Picking the files first keeps a merge of a long history under the limit on size.
            changed = [_old_paths(git, "diff-index", *options, parent) for parent in parents]
            in_all = set(changed[0]).intersection(*changed)
            if not (only := in_all | {each[path] for each in changed for path in in_all}):
                return LocalChange(b"", tree, head)
        diff, *merged = (_diff(git, each, tree, "diff-index", *options, each, only=only) for each in parents)
        return LocalChange(diff, tree, head, merged=tuple(merged))

    def _being_merged(self) -> list[str]:
        # A pre-merge-commit hook runs before git writes MERGE_HEAD, and learns of the merge by variables.
        shas = [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]
        with suppress(OSError):
            shas = Path(self._git.env["GIT_DIR"], "MERGE_HEAD").read_text(errors="replace").split()
        return [self._commit(sha) for sha in shas]

    def _commit(self, revision: str) -> str:
        try:
            if (
                revision.isprintable()
                and not revision.startswith("^")
                and (sha := self._git.commit(revision))
            ):
                return sha
        except GitFailed:
            pass  # Such as `@{upstream}` on a branch that has none.
        advice = _DEEPEN if self._is_shallow() else "Check the spelling, or run `git fetch`."
        raise Refused(f"This clone has no commit {revision[:80]!r}. {advice}")

    def _messages(self, start: str, end: str) -> tuple[str, ...]:
        options = ("--no-merges", "--reverse", f"--max-count={MAX_MESSAGES}", "--encoding=UTF-8")
        output = self._git.run("rev-list", *options, "--format=%x00%B%x00", f"{start}..{end}", "--")
        messages = output.decode(errors="replace").split("\0")[1::2]
        return tuple(redact(message).strip() for message in messages if message.strip())

    def _without_filters(self) -> Git:
        """Git has no switch for this: it runs a file's clean filter whenever it looks at the file."""
        keys = self._git.ask("config", "-z", "--name-only", "--get-regexp", r"^filter\.") or ""
        options = [f"--config-env={key}=PRECEDENT_NOTHING" for key in keys.split("\0") if key]
        return replace(self._git, env={**self._git.env, "PRECEDENT_NOTHING": ""}, options=options)

    def _empty(self, kind: str) -> str:
        return self._git.text("hash-object", "-t", kind, "--no-filters", os.devnull)

    def _is_shallow(self) -> bool:
        return self._git.text("rev-parse", "--is-shallow-repository") == "true"

    def _need_files(self) -> None:
        if self._bare:
            raise Refused("There is no working tree here. Give a range, such as main...HEAD.")


def _old_paths(git: Git, command: str, *sides: str) -> dict[str, str]:
    """For each changed file, the path that it had before."""
    fields, found = iter(git.records(command, *_DIFF, "--name-status", "-z", *sides, "--")), {}
    for status, old in zip(fields, fields, strict=True):
        found[next(fields) if status[0] == "R" else old] = old
    return found


def _diff(git: Git, base: str, tree: Tree, command: str, *sides: str, only: Collection[str] = ()) -> bytes:
    """Plumbing commands, because `git diff` obeys the user's prefixes, colours and tools."""

    def patch(*pathspecs: str, text: bool = False) -> bytes:
        options = ("--patch", "--text") if text else ("--patch",)
        return git.run(command, *_DIFF, *options, *sides, "--", *pathspecs, limit=MAX_BYTES)

    chosen = [f":(literal){path}" for path in only]
    try:
        diff = patch(*chosen)
        if b"\nBinary files " not in diff:
            return diff
        # A change could hide its code from the review by marking it `-diff` in .gitattributes.
        counts = git.run(command, *_DIFF, "--numstat", "-z", *sides, "--", *chosen).decode(errors="replace")
        old_paths = {new: old or new for old, new in _BINARY.findall(counts)}
        was_text = _without_binaries(CommitTree(git, base), old_paths.values())
        texts = [path for path in _without_binaries(tree, old_paths) if old_paths[path] in was_text]
        if not (hidden := {*texts, *(old_paths[path] for path in texts)}):
            return diff
        others = patch(*chosen, *(f":(exclude,literal){path}" for path in hidden))
        return others + patch(*(f":(literal){path}" for path in hidden), text=True)
    except OutputTooLarge:
        raise Refused(
            f"This change is too large: the limit is {MAX_BYTES // 2**20} MB. "
            "Send it in parts, such as `git diff -- FOLDER`."
        ) from None


def _without_binaries(tree: Tree, paths: Collection[str]) -> set[str]:
    texts = {path for path, data in tree.read_raw(paths, MAX_BYTES) if not is_binary(data)}
    return texts | {path for path in paths if path not in tree.paths()}
