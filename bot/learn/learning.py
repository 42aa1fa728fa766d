"""Learning a repository: its guideline files now, their merged changes later, and its review comments."""

import logging
from dataclasses import asdict, replace
from datetime import datetime

from sqlmodel import Session

from bot.caller import Caller
from bot.errors import PrecedentError, Refused
from bot.learn import importing, sources
from bot.learn.importing import Imported
from bot.learn.imports import following, plans, undoing
from bot.learn.imports.changes import Plan
from bot.learn.imports.entries import Selection
from bot.learn.imports.following import Following, Update
from bot.learn.mining import mining
from bot.learn.mining.comments import Report, unreported
from bot.learn.mining.mining import Mined
from bot.learn.sources import Guidelines, chosen_by_model
from bot.memory.actors import ALL_RIGHTS, Actor, id_of
from bot.memory.drafts import clean_repo
from bot.memory.records import Scope, Viewer
from bot.memory.words import first_few
from bot.review.repositories import default_branch
from bot.services import Services

_log = logging.getLogger(__name__)
_KEPT_UPDATES = 20


async def judged(
    caller: Caller, found: Guidelines, report: Report = unreported, *, syncing: bool = False
) -> Guidelines:
    """With the model's choice of rules, if one is set. It is asked only about what could be added."""
    if not (model := caller.services.model):
        return found
    plan = await importing.plan(caller, found.files)
    wanted = plan.unjudged if syncing else plan.unjudged | {entry.id for entry in plan.add}

    async def progress(done: int, total: int) -> None:
        await report(f"The model is choosing the rules: {done:,} of {total:,} statements.")

    if wanted:
        await progress(0, len(wanted))
    return replace(found, files=await chosen_by_model(found.files, model, only=wanted, progress=progress))


def apply(db: Session, caller: Caller, found: Guidelines, selection: Selection) -> Imported:
    plan = plans.apply(db, found.files, caller.actor, caller.now, restore=False, selection=selection)
    place = {"person": caller.actor.signature, "forge": found.forge, "reachable": found.on_a_forge}
    following.change_following(db, found.scope, lambda old: old.model_copy(update=place | {"sha": found.sha}))
    return Imported.of(plan)


async def save(caller: Caller, found: Guidelines, selection: Selection) -> Imported:
    saved = await caller.write("learn", lambda db: asdict(apply(db, caller, found, selection)), "import")
    return Imported(**saved)


async def followed(services: Services, viewer: Viewer) -> dict[Scope, Following]:
    def read(db: Session) -> dict[Scope, Following]:
        return {scope: following.of_repository(db, scope) for scope in following.learned_repositories(db)}

    known = await services.ledger.read(read)
    return {scope: how for scope, how in known.items() if viewer.reaches(scope.repo, scope.conversation)}


async def unfollow(caller: Caller, repo: str) -> None:
    """Its memories stay."""
    scopes = [
        each for each in await followed(caller.services, caller.viewer) if each.repo == clean_repo(repo)
    ]
    if not scopes:
        raise Refused("That repository is not followed. `precedent imports` lists those that are.")
    await caller.write("unfollow", lambda db: [following.set_learned(db, s, False) for s in scopes], "import")


async def follow(services: Services) -> list[str]:
    """Bring every learned repository in line with its default branch. Returns why any could not be."""
    failures = []
    for scope, how in (await followed(services, Viewer(all_private=True))).items():
        try:
            if how.reachable:
                await _sync(services, scope, how)
        except PrecedentError as error:
            _log.warning("could not follow %s: %s", scope.repo, error)
            failures += [] if scope.conversation else [f"{scope.repo} was not brought up to date. {error}"]
    return failures


async def _sync(services: Services, scope: Scope, how: Following) -> None:
    # Whoever learned it decided that these files are memory, so they may also undo what follows from that.
    actor = Actor(
        f"the default branch <{id_of(how.person) or 'follow'}>", Viewer(scope.conversation), ALL_RIGHTS
    )
    caller = Caller(services, actor)
    tree, _ = await default_branch(services, caller.viewer, scope.repo or "", how.forge)
    if tree.sha == how.sha:
        return
    found = await judged(caller, await sources.in_tree(tree, scope), syncing=True)

    def change(db: Session) -> None:
        now = following.of_repository(db, scope)
        # Someone learned it again, or stopped following it, while the files were being read.
        if now.sha != how.sha or scope not in following.learned_repositories(db):
            return
        plan = plans.apply(db, found.files, actor, caller.now, restore=False, syncing=True)
        if text := _what_changed(plan):
            update = Update(at=caller.now, text=f"{scope.repo}: {text}.", number=plan.number)
            now.updates = [*now.updates, update][-_KEPT_UPDATES:]
        following.change_following(db, scope, lambda _: now.model_copy(update={"sha": tree.sha}))

    await services.ledger.write(change)


def _what_changed(plan: Plan) -> str:
    def file_of(source: str | None) -> str:
        return (source or "").rpartition(":")[0]

    edited = [memory.id for memory, _ in plan.edit]
    changes = {
        "added": [memory.id for memory in plan.saved if memory.id not in edited],
        "edited": edited,
        "removed": [memory.id for memory in plan.remove],
    }
    what = "; ".join(f"{verb} {first_few(ids)}" for verb, ids in changes.items() if ids)
    parts = [f"changes to {first_few(list(plan.by_file()))} {what}"] if what else []
    moves = ((file_of(memory.source), file_of(source)) for memory, _, source in plan.relink)
    if renames := sorted({f"from {old} to {new}" for old, new in moves if old != new}):
        parts.append(f"rules moved {first_few(renames)}")
    return "; ".join(parts)


async def news(services: Services, viewer: Viewer, since: datetime) -> list[str]:
    """A sentence for each merged change that was followed since then and not undone, oldest first."""
    standing = {receipt.number for receipt in await services.ledger.read(undoing.recent_imports)}
    updates = [update for how in (await followed(services, viewer)).values() for update in how.updates]
    return [
        update.text + (f" `precedent imports undo {update.number}` takes that back." if update.number else "")
        for update in sorted(updates, key=lambda update: update.at)
        if update.at > since and update.number in (None, *standing)
    ]


async def mine_new(services: Services, repo: str, forge: str | None = None) -> Mined:
    """Propose from the comments made since the last run. With none, nothing is compared or worded."""
    actor = Actor("review comments", Viewer(repos=(repo,)), frozenset(["propose"]))
    return await mining.mine(Caller(services, actor), repo, forge=forge, only_new=True)
