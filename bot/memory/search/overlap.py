"""Whether two scopes can apply to one file."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product, takewhile

from bot.memory.globs import example_of
from bot.memory.records import Scope, path_spec


def scopes_overlap(a: Scope, b: Scope) -> bool:
    parts = ((a.repo, b.repo), (a.language, b.language), (a.conversation, b.conversation))
    return all(None in part or part[0] == part[1] for part in parts) and paths_overlap(a.paths, b.paths)


@lru_cache(maxsize=16384)
def fixed_start(globs: tuple[str, ...]) -> str:
    """The folders that every match starts with, each with its slash. The last may be the file itself."""
    starts = []
    for glob in (glob for glob in globs if not glob.startswith("!")):
        is_anchored = "/" in glob.rstrip("/")
        fixed = takewhile(lambda part: not re.search(r"[*?[\\]", part), glob.strip("/").split("/"))
        starts.append(list(fixed) if is_anchored else [])
    shared = takewhile(lambda parts: len(set(parts)) == 1, zip(*starts, strict=False))
    return "".join(f"{parts[0]}/" for parts in shared)


@lru_cache(maxsize=16384)
def paths_overlap(a: tuple[str, ...], b: tuple[str, ...]) -> bool:
    """Builds paths from the parts of both, and looks for one that both match."""
    if not a or not b or a == b:
        return True
    if not (fixed_start(a).startswith(fixed_start(b)) or fixed_start(b).startswith(fixed_start(a))):
        return False
    pairs = [(one, other) for one, other in product(a, b) if "!" not in (one[:1], other[:1])]
    tries = (path for one, other in pairs for path in (*_blends(one, other), *_blends(other, one)))
    return any(path_spec(a).match_file(path) and path_spec(b).match_file(path) for path in tries)


def _blends(one: str, other: str) -> Iterator[str]:
    folders, name = _split(one)
    other_folders, other_name = _split(other)
    theirs = [example_of(folder, "x") for folder in other_folders if folder != "**"]
    their_name = example_of(other_name, "x")
    plain = [example_of(folder, "x") for folder in folders if folder != "**"]
    # `src/*/api` meets `src/pay` where its wildcard takes the other's folder.
    aligned = [
        theirs[depth] if "*" in folder and depth < len(theirs) else example_of(folder, "x")
        for depth, folder in enumerate(folders)
    ]
    for place, file in product((plain, aligned, plain + theirs), (their_name, example_of(name, their_name))):
        yield "/".join([*place, file])


def _split(glob: str) -> tuple[list[str], str]:
    """The folders and the file name. A last part with no dot or wildcard is taken for a folder."""
    *folders, last = glob.strip("/").split("/")
    if last == "**":
        return folders, "*"
    if glob.endswith("/") or not re.search(r".\.|\*", last):
        return [*folders, last], "*"
    return folders, last
