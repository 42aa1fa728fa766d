"""Where an import is read from: files, a folder, or a repository's default branch."""

import asyncio
import hashlib
import os
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bot.caller import Caller
from bot.diffs.languages import language_of
from bot.errors import Refused
from bot.forges.links import forges_for, repo_of_remote
from bot.learn.guidelines.choosing import Progress, choose
from bot.learn.guidelines.discovery import (
    MOST_BYTES,
    GuideFile,
    Read,
    discover,
    folder_governed,
    is_guideline_path,
    why_not_ours,
)
from bot.learn.guidelines.entries import guideline_entries
from bot.learn.imports.entries import Entry, ImportFile, ImportSet, file_key
from bot.learn.imports.files import RECORD_SUFFIXES, is_memory_file, read_import
from bot.memory.drafts import clean_repo
from bot.memory.globs import within
from bot.memory.records import Scope
from bot.memory.words import count
from bot.model.client import Model
from bot.repos.clone import Clone
from bot.repos.mirrors import Remote
from bot.repos.tree import Tree
from bot.review import repositories
from bot.services import Services

# All of a repository's guidelines as one import.


def read_repository(paths: Sequence[str], read: Read, scope: Scope, location: str = "") -> ImportSet:
    """`paths` is every file on the default branch. `location` stands in for a repository. This blocks."""
    top = f"{scope.repo or location}/"
    found = discover(paths, read)
    languages = {language for path in paths if (language := language_of(path))}
    files = []
    for guide in found.files.values():
        try:
            files.append(_read_guide(guide, scope, top, languages))
        except Refused as error:
            found.skipped[guide.path] = str(error)
            found.unreadable.add(guide.path)
    unreadable = frozenset(_keys(scope, top, path)[0] for path in found.unreadable)
    return ImportSet(files, scope, found.skipped, unreadable, location="" if scope.repo else top)


async def chosen_by_model(
    files: ImportSet, model: Model, *, only: Collection[str] | None = None, progress: Progress | None = None
) -> ImportSet:
    """The same statements, sorted by the model. `only` limits it to these ids, such as `Plan.unjudged`."""
    asked = [
        entry
        for file in files.files
        for entry in sorted([*file.entries, *file.left_out], key=_line)
        if not entry.exported and (only is None or entry.id in only)
    ]
    places = [(" > ".join(filter(None, [entry.file, entry.heading])), entry.draft.text) for entry in asked]
    choice = await choose(model, places, files.repository.repo if files.repository else None, progress)
    reasons = {asked[at].id: why for at, why in choice.reasons.items()}
    notes = list(files.notes)
    if missed := len(asked) - len(choice.reasons):
        note = f"The model did not judge {count(missed, 'statement')}, so wording and headings decided there."
        notes.append(f"{note} {choice.failure or ''}".strip())
    return replace(with_reasons(files, reasons), notes=notes)


def with_reasons(files: ImportSet, reasons: Mapping[str, str | None]) -> ImportSet:
    """`reasons` say, by `Entry.id`, why a statement is left out. None makes it a rule."""

    def judged(file: ImportFile) -> ImportFile:
        entries = sorted([*file.entries, *file.left_out], key=_line)
        return file.holding([replace(each, left_out=reasons.get(each.id, each.left_out)) for each in entries])

    return replace(files, files=[judged(file) for file in files.files])


def _keys(scope: Scope, top: str, path: str) -> tuple[str, str]:
    """The keys that `memory import` gives the file: in a clone with a remote, and in one without."""
    folder, slash, name = path.rpartition("/")
    return file_key(scope, top + folder + slash, name), file_key(scope, folder + slash, name)


def _read_guide(guide: GuideFile, scope: Scope, top: str, languages: set[str]) -> ImportFile:
    here = replace(scope, paths=guide.paths)
    found = guideline_entries(guide.text, guide.path, here, reviewable=True, languages=languages)
    notes = [f"{guide.path}:{line} was left out. {why}" for line, why in found.problems]
    # A repository's files speak for that repository alone.
    own = [entry for entry in found.entries if entry.draft.scope.repo == scope.repo]
    if others := len(found.entries) - len(own):
        notes.append(f"{guide.path} has {count(others, 'rule')} for other repositories, which I left out.")
    key, former = _keys(scope, top, guide.path)
    return ImportFile([], key, guide.path, notes=notes, former_keys=(former,)).holding(own)


def _line(entry: Entry) -> int:
    return int((entry.draft.source or "0").rpartition(":")[2])


# Reading an import from this machine: a file, several files, or a folder.


_MOST_BYTES = 200 * 2**20


def read_path(path: Path, repo: str | None, team_wide: bool, *, under: str = "") -> ImportFile:
    """`-` is standard input. Files that this one pulls in must lie in its repository, or else its folder.

    `under` is its folder within one that is imported whole, for when git cannot tell.
    """
    data = _bytes(path)
    if str(path) == "-":
        return replace(read_import(data, "standard input", Scope(repo)), key=None)
    real = path.resolve().parent
    clone = Clone.find(real)
    inside = clone.prefix_of(real) if clone else None
    remote = repo_of_remote(clone.origin_url() or "") if clone else None
    scope = Scope(repo)
    if not (team_wide or path.suffix.lower() in RECORD_SUFFIXES):
        # A link governs the folder that it stands in, wherever its target is.
        named = ((clone and clone.prefix_of(path.parent)) or under) + path.name
        scope = Scope(repo or remote, within(folder_governed(named), ()) if is_guideline_path(named) else ())
    # In a repository, a file is the same file in every clone. Elsewhere only its folder can tell.
    location = f"{remote or repo}/{inside}" if (remote or repo) and inside is not None else location_of(real)
    folder = inside if inside is not None else under if real.as_posix().endswith(under.rstrip("/")) else ""
    top = real.parents[folder.count("/") - 1] if folder else real
    read = partial(_read_inside, top)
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
    return read_repository(_names_in(top), partial(_read_inside, top), scope, location_of(top))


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
        elif (_read_inside(top, name) or b"").strip():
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


def _read_inside(top: Path, name: str) -> bytes | None:
    with suppress(OSError, ValueError, RuntimeError, Refused):
        if (path := (top / name).resolve()).is_relative_to(top) and path.is_file():
            return _bytes(path)
    return None


# Finding a repository's guideline files: in a folder, or on a forge's default branch.


@dataclass(frozen=True, slots=True)
class Guidelines:
    files: ImportSet
    scope: Scope
    sha: str | None = None
    forge: str | None = None
    on_a_forge: bool = True
    """False when the same name on a forge might be a stranger's repository."""

    def noting(self, *notes: str) -> "Guidelines":
        return replace(self, files=replace(self.files, notes=[*self.files.notes, *notes]))


async def in_tree(tree: Tree, scope: Scope, forge: str | None = None, location: str = "") -> Guidelines:
    links = await asyncio.to_thread(tree.links)
    too_large = bytes(MOST_BYTES + 1)  # A tree leaves out a file for no other reason.

    def read(path: str) -> bytes | None:
        return links.get(path) or dict(tree.read_raw([path], MOST_BYTES)).get(path, too_large)

    files = await asyncio.to_thread(lambda: read_repository([*tree.paths(), *links], read, scope, location))
    return Guidelines(files, scope, tree.sha, forge)


async def locate(caller: Caller, name: str) -> tuple[Scope, str | None]:
    """`name` may be a web address, which also tells the forge. A plain name costs no request."""
    caller.actor.require("import")
    repo, forge = None, None
    if "://" in name:
        hosted = await caller.services.forges.locate(name)
        name, forge = hosted.name, hosted.forge
    with suppress(Refused):
        repo = clean_repo(name)
    if not repo or not forges_for(repo):
        raise Refused("That is not a repository. Give a name such as acme/pay, or its address.")
    scope = Scope(repo, conversation=caller.viewer.conversation)
    caller.actor.require_scope(scope)
    return scope, forge


async def at_commit(caller: Caller, repo: str, forge: str, sha: str) -> Tree:
    caller.actor.require_repo(repo)
    remote = Remote(*await caller.services.forges[forge].git_remote(repo))
    return await caller.services.mirrors.tree(remote, "HEAD", sha)


async def on_forge(caller: Caller, name: str) -> Guidelines:
    scope, forge = await locate(caller, name)
    tree, forge = await repositories.default_branch(caller.services, caller.viewer, scope.repo or "", forge)
    return await in_tree(tree, scope, forge)


async def in_folder(services: Services, folder: Path, repo: str | None) -> Guidelines:
    """Uses no network. A clone is read at its default branch, whatever is checked out."""
    folder, named = folder.resolve(), clean_repo(repo)
    clone = await asyncio.to_thread(_clone_holding, folder)
    origin = (clone.origin_url() if clone else None) or ""
    scope = Scope(named or repo_of_remote(origin))
    if clone:
        tree = await asyncio.to_thread(_default_tree, clone)
        found = await in_tree(tree, scope, location=location_of(clone.root.resolve()))
        if not clone.root.resolve().is_relative_to(folder):
            found = found.noting(f"That folder is part of {clone.root}, so I read the whole repository.")
    else:
        found = Guidelines(await asyncio.to_thread(read_folder, folder, scope), scope)
    if not scope.repo:
        note = (
            "This folder names no repository, so its rules will apply to all. Add --repo to tie them to one."
        )
        return replace(found, on_a_forge=False).noting(note)
    forge = services.forges.of_remote(origin) if repo_of_remote(origin) == scope.repo else None
    if forge or (named and services.forges.is_set_up_for(named)):
        return replace(found, forge=forge)
    return replace(found, on_a_forge=False).noting(
        f"No configured forge is known to hold {scope.repo}, so I will not read its review comments or "
        f"follow its files. Set {services.forges.token_settings} and add --repo, "
        "or learn it again after a change."
    )


def _clone_holding(folder: Path) -> Clone | None:
    """None for a plain folder, even inside a clone, and for a clone with no commit yet."""
    # If git fails on what is plainly a clone, reading the files instead would read the change.
    with suppress(Refused):
        if clone := Clone.open(folder) if (folder / ".git").exists() else Clone.find(folder):
            return clone if _has_committed(clone, folder) else None
    return None


def _default_tree(clone: Clone) -> Tree:
    try:
        return clone.default_tree()
    except Refused:
        if (clone.root / ".git").exists() or clone.root.name == ".git":
            raise
        # A bare clone has nothing checked out, so its HEAD is its default branch, whatever remotes it lists.
        return clone.tree()


def _has_committed(clone: Clone, folder: Path) -> bool:
    prefix = clone.prefix_of(folder)
    for tree in (clone.default_tree, clone.tree):
        with suppress(Refused):
            paths = tree().paths()
            if not prefix or any(path.startswith(prefix) for path in paths):
                return True
    return False
