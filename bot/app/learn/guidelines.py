"""Finding a repository's guideline files: in a folder, or on a forge's default branch."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from bot.app.caller import Caller
from bot.errors import Refused
from bot.forges.links import forges_for, repo_of_remote
from bot.memory.drafts import clean_repo
from bot.memory.imports.entries import ImportSet
from bot.memory.imports.local import location_of, read_folder
from bot.memory.imports.repository import read_repository
from bot.memory.records import Scope
from bot.repos.clone import Clone
from bot.repos.git import RepositoryUnavailable
from bot.repos.mirrors import Remote
from bot.repos.tree import Tree
from bot.services import Services

_HOST = re.compile(r"(?:[\w+]+://)?(?:[^@/]+@)?([^:/]+)")
_MOST_BYTES = 2**20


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

    def read(path: str) -> bytes | None:
        return links.get(path) or dict(tree.read_raw([path], _MOST_BYTES)).get(path)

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


async def default_branch(caller: Caller, repo: str, forge: str | None) -> tuple[Tree, str]:
    """Also which forge has it, so that the same name is never looked for elsewhere later."""
    services = caller.services
    caller.actor.require_repo(repo)
    able = [forge] if forge else forges_for(repo)
    failure = RepositoryUnavailable("that is not a repository's name", "Write it as owner/name.")
    for name in [each for each in able if services.forges[each].api.is_set_up] or able[:1]:
        try:
            remote = Remote(*await services.forges[name].git_remote(repo))
            return await services.mirrors.default_tree(remote), name
        except RepositoryUnavailable as error:
            failure = error
    raise failure


async def at_commit(caller: Caller, repo: str, forge: str, sha: str) -> Tree:
    caller.actor.require_repo(repo)
    remote = Remote(*await caller.services.forges[forge].git_remote(repo))
    return await caller.services.mirrors.tree(remote, "HEAD", sha)


async def on_forge(caller: Caller, name: str) -> Guidelines:
    scope, forge = await locate(caller, name)
    tree, forge = await default_branch(caller, scope.repo or "", forge)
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
    forge = _forge_of(services, origin) if repo_of_remote(origin) == scope.repo else None
    if forge or (named and any(services.forges[each].api.is_set_up for each in forges_for(named))):
        return replace(found, forge=forge)
    return replace(found, on_a_forge=False).noting(
        f"No configured forge is known to hold {scope.repo}, so I will not read its review comments or "
        "follow its files. Set GITHUB_TOKEN or GITLAB_TOKEN and add --repo, or learn it again after a change."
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
    root = clone.root.resolve()
    prefix = f"{folder.relative_to(root).as_posix()}/" if root in folder.parents else ""
    for tree in (clone.default_tree, clone.tree):
        with suppress(Refused):
            paths = tree().paths()
            if not prefix or any(path.startswith(prefix) for path in paths):
                return True
    return False


def _forge_of(services: Services, origin: str) -> str | None:
    repo, host = repo_of_remote(origin) or "", _HOST.match(origin)
    for name in forges_for(repo):
        if host and urlsplit(services.forges[name].pull_link(repo, 1).url).hostname == host[1].lower():
            return name
    return None
