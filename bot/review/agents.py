"""What a coding agent may do: read the team's shared memory, have a change reviewed, and propose a rule."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path

from bot.caller import Caller
from bot.diffs.languages import language_of
from bot.errors import Refused
from bot.memory.actors import Actor
from bot.memory.records import Memory, Viewer
from bot.memory.search.overlap import paths_overlap
from bot.memory.search.ranking import cue_scores
from bot.operating import housekeeping
from bot.repos.clone import Clone, LocalChange
from bot.review import reviews
from bot.review.report import Review, ReviewRequest
from bot.review.sources import Paste, read_change
from bot.services import Services


def agent(services: Services, person: str) -> Caller:
    """It sees no private memory, and has no right that writes any."""
    actor = Actor(f"{person}'s coding agent <agent:{person}>", Viewer(), frozenset({"review", "propose"}))
    return Caller(services, actor)


async def reaches_team(caller: Caller) -> bool:
    """Whether the team sees what waits in this ledger: it is shared, or `serve` has run on it."""
    services = caller.services
    is_served = services.settings.database_url or (services.settings.home / "queue.db").exists()
    return bool(is_served) and not services.catalog.has_overlay


def path_in(root: Path, path: str) -> str:
    """As a diff would name it, with a slash after a folder. It need not exist, and is never opened."""
    if not path.isprintable():
        raise Refused("That is not a path. Give one such as src/api/users.py.")
    whole = Path(os.path.normpath(root / path.strip()))
    # An editor may know the clone by a symbolic link to it.
    inside = next(
        (each for each in (whole, Path(os.path.realpath(whole))) if each.is_relative_to(root)), None
    )
    if inside is None:
        raise Refused("That path is outside this repository. Give one from its root, such as src/api.py.")
    if inside == root:
        return ""
    is_new_folder = not (os.path.lexists(inside) or "." in inside.name or language_of(inside.name))
    is_folder = path.endswith("/") or is_new_folder or os.path.isdir(inside)  # noqa: PTH112
    return inside.relative_to(root).as_posix() + "/" * is_folder


async def conventions(caller: Caller, path: str, repo: str | None) -> list[Memory]:
    """The rules in force for a file, or for anything in a folder. The most specific come first."""
    caller.actor.require_repo(repo)
    language = language_of(path)

    def applies(memory: Memory) -> bool:
        scope = memory.scope
        if not (memory.guides and scope.covers_review(repo, None)):
            return False
        if path and not path.endswith("/"):
            return scope.covers_file(path, language)
        return (
            not path or scope.covers_file(path, scope.language) or paths_overlap(scope.paths, (f"/{path}",))
        )

    found = list(filter(applies, (await caller.memories()).values()))
    fit = await asyncio.to_thread(cue_scores, found, f"{path} {language or ''}")

    def order(memory: Memory) -> tuple[float, ...]:
        scope, weighty = memory.scope, memory.pinned or memory.type == "incident"
        wider = not scope.language, not scope.repo
        return not scope.included, not weighty, -fit[memory.id], *wider, -memory.number

    return sorted(found, key=order)


async def from_git(clone: Clone, label: str, change: Callable[[Clone], LocalChange]) -> Paste:
    return await asyncio.to_thread(lambda: read_change(change(clone), label))


async def open_review(caller: Caller, source: Paste, repo: str | None) -> int:
    request = ReviewRequest(caller.actor.signature, caller.services.settings.voice, repo)
    return (await reviews.open_review(caller, source, request)).number


async def review(caller: Caller, number: int, clone: Clone | None) -> Review:
    """As much of it as the model's limit allows."""
    services = caller.services
    await housekeeping.ready_to_search(services)
    done = await reviews.run(services, number, clone=clone)
    await housekeeping.expire(services)
    await housekeeping.tidy_up(services, degraded=done.report.memory == "degraded")
    return done
