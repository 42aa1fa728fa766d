"""Reading an import from this machine: a file, several files, or a folder."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from bot.errors import Refused
from bot.forges.links import repo_of_remote
from bot.memory.globs import within
from bot.memory.guidelines.discovery import folder_governed, is_guideline_path, why_not_ours
from bot.memory.imports.entries import ImportFile, ImportSet, file_key
from bot.memory.imports.files import RECORD_SUFFIXES, is_memory_file, read_import
from bot.memory.imports.repository import read_repository
from bot.memory.records import Scope

_MOST_BYTES = 200 * 2**20


def read_path(path: Path, repo: str | None, team_wide: bool, *, under: str = "") -> ImportFile:
    """`-` is standard input. Files that this one pulls in must lie in its repository, or else its folder.

    `under` is its folder within one that is imported whole, for when git cannot tell.
    """
    data = _bytes(path)
    if str(path) == "-":
        return replace(read_import(data, "standard input", Scope(repo)), key=None)
    real = path.resolve().parent
    inside = _git(real, "rev-parse", "--show-prefix")
    remote = repo_of_remote(_git(real, "config", "--get", "remote.origin.url") or "")
    scope = Scope(repo)
    if not (team_wide or path.suffix.lower() in RECORD_SUFFIXES):
        # A link governs the folder that it stands in, wherever its target is.
        named = (_git(path.parent, "rev-parse", "--show-prefix") or under) + path.name
        scope = Scope(repo or remote, within(folder_governed(named), ()) if is_guideline_path(named) else ())
    # In a repository, a file is the same file in every clone. Elsewhere only its folder can tell.
    location = f"{remote or repo}/{inside}" if (remote or repo) and inside is not None else location_of(real)
    folder = inside if inside is not None else under if real.as_posix().endswith(under.rstrip("/")) else ""
    top = real.parents[folder.count("/") - 1] if folder else real
    read = partial(_read_inside, top, real)
    file = read_import(data, path.name, scope, location=location, read=read, folder=folder)
    if repo and not remote and inside is not None:
        return replace(file, former_keys=(file_key(scope, inside, path.name),))
    return file


def read_paths(paths: Sequence[Path], repo: str | None, team_wide: bool) -> ImportSet:
    """A folder gives its guideline files, or, if it has none, every file in it that can hold memories."""
    files: dict[Path, ImportFile] = {}
    skipped: dict[str, str] = {}
    for path in paths:
        if not path.is_dir():
            files.setdefault(path.resolve(), read_path(path, repo, team_wide))
            continue
        for name in _files_in(path.resolve(), skipped):
            if (real := (path / name).resolve()) not in files:
                files[real] = read_path(path / name, repo, team_wide, under=name[: name.rfind("/") + 1])
    return ImportSet(list(files.values()), skipped=skipped)


def read_folder(folder: Path, scope: Scope) -> ImportSet:
    """A folder as it is, as a whole repository. No link is followed out of it."""
    top = folder.resolve()
    return read_repository(_names_in(top), partial(_read_inside, top, top), scope, location_of(top))


def location_of(folder: Path) -> str:
    return hashlib.sha256(str(folder).encode(errors="replace")).hexdigest()[:20]


def _names_in(top: Path) -> list[str]:
    names = []
    for parent, folders, files in os.walk(top):
        folders[:] = [name for name in folders if name not in (".git", "node_modules", ".venv")]
        names += [Path(parent, name).relative_to(top).as_posix() for name in files]
    return names


def _files_in(top: Path, skipped: dict[str, str]) -> list[str]:
    names, chosen = _names_in(top), []
    for name in sorted([*filter(is_guideline_path, names)] or filter(is_memory_file, names)):
        if why := why_not_ours(name):
            skipped[name] = why
        elif (_read_inside(top, top, name) or b"").strip():
            chosen.append(name)
    if not chosen:
        raise Refused(f"{top} holds no file that I can import. Name a guidelines or JSON Lines file.")
    return chosen


def _bytes(path: Path) -> bytes:
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as stream:
            data = stream.read(_MOST_BYTES + 1)
    except OSError as error:
        raise Refused(f"{path} cannot be read ({error.strerror}). Check the path.") from None
    if len(data) > _MOST_BYTES:
        raise Refused(f"{path} is larger than 200 MB. Import it in parts.")
    return data


def _read_inside(top: Path, folder: Path, name: str) -> bytes | None:
    with suppress(OSError, ValueError, RuntimeError, Refused):
        for path in ((folder / name).resolve(), (top / name.lstrip("/")).resolve()):
            if path.is_relative_to(top) and path.is_file():
                return _bytes(path)
    return None


def _git(folder: Path, *arguments: str) -> str | None:
    with suppress(OSError, subprocess.CalledProcessError):
        done = subprocess.run(["git", "-C", str(folder), *arguments], capture_output=True, check=True)
        return done.stdout.decode(errors="replace").strip()
    return None
