"""The files that a repository's `.gitattributes` mark as generated, which a review skips."""

import os
import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePosixPath

from bot.diffs.types import FileDiff
from bot.repos.git import Git, inherited
from bot.repos.new_side import new_texts, old_side
from bot.repos.tree import Tree

_NAME = ".gitattributes"
_ATTRIBUTES = ("linguist-generated", "gitlab-generated")


def generated_in(tree: Tree, paths: Collection[str]) -> set[str]:
    return _marked(dict(tree.read_many(_governing(paths))), paths)


def generated_before(files: Sequence[FileDiff], tree: Tree) -> set[str]:
    """The changed files that were marked before the change, so that it cannot hide itself.

    `tree` is the repository after the change. If the diff does not show what it was before, none is marked.
    """
    paths = [file.path for file in files if file.path]
    texts = dict(tree.read_many(_governing(paths)))
    edits = [file for file in files if _NAME in {_name(file.path), _name(file.old_path)}]
    if any(file.unreadable and (file in edits or not file.path) for file in files):
        return set()
    for file in edits:
        texts.pop(file.path or "", None)
    for file, after in zip(edits, new_texts(edits, tree), strict=True):
        if file.change in ("added", "copied"):
            continue
        is_known = after is not None or (file.change == "deleted" and file.hunks)
        if not (before := old_side(file, (after or "").split("\n")) if is_known else None):
            return set()
        texts[file.old_path or file.path or ""] = before[0]
    return _marked(texts, paths)


def _name(path: str | None) -> str:
    return (path or "").rpartition("/")[2]


def _governing(paths: Collection[str]) -> set[str]:
    folders = {folder for path in paths if _is_inside(path) for folder in PurePosixPath(path).parents}
    return {str(folder / _NAME) for folder in folders}


def _is_inside(path: str) -> bool:
    return {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/"))


def _marked(texts: Mapping[str, str], paths: Collection[str]) -> set[str]:
    """Git reads the patterns, in a scratch repository, since they differ from those of `.gitignore`."""
    if not any(name in text for text in texts.values() for name in _ATTRIBUTES):
        return set()
    asked = "".join(f"{path}\0" for path in paths if _is_inside(path))
    with tempfile.TemporaryDirectory() as folder:
        for path in texts.keys() & _governing(paths):
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_text(texts[path], encoding="utf-8", errors="replace")
        options = ("-c", f"core.attributesFile={os.devnull}")
        git = Git(Path(folder), inherited() | {"GIT_ATTR_NOSYSTEM": "1"}, options)
        git.run("init", "--quiet", "--template=")
        output = git.run("check-attr", "-z", "--stdin", *_ATTRIBUTES, stdin=asked.encode(errors="replace"))
    fields = output.decode(errors="replace").split("\0")
    return {path for path, value in zip(fields[::3], fields[2::3], strict=False) if value in ("set", "true")}
