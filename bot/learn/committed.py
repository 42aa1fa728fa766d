"""The team's rules on a laptop: a clone's committed memory file, applied beside the person's own ledger.

The file's text is never stored. The ledger keeps only the ids that its rules go by, so that a verdict or an
exception that names one still means that rule after the person has taught rules of their own.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import count
from typing import NamedTuple

from sqlmodel import Session, col, select

from bot.errors import Refused
from bot.forges.links import repo_of_remote
from bot.learn import memory_files
from bot.learn.memory_files import PATH
from bot.memory import editing, words
from bot.memory.forgetting import Forgotten
from bot.memory.records import Memory
from bot.memory.rows import wording, wording_hash
from bot.repos.clone import Clone
from bot.repos.git import RepositoryUnavailable
from bot.services import Services
from bot.store import state
from bot.store.tables import HistoryRow, MemoryRow


class Note(NamedTuple):
    text: str
    is_warning: bool = False


async def use(services: Services, clone: Clone | None, repo: str | None) -> Note | None:
    """Applies the default branch's file, and returns what to tell the person. None if there is no file.

    Unless the person named a `repo`, the rules hold for this clone whatever its origin, as in a fork.
    """
    services.catalog.overlay([])
    if clone is None:
        return None
    try:
        tree = await asyncio.to_thread(clone.default_tree)
        data = await asyncio.to_thread(memory_files.in_commit, tree, PATH)
    except (Refused, RepositoryUnavailable):
        return None
    if data is None:
        return None
    now = services.clock.now()
    where = f"{PATH} on the default branch ({tree.sha[:7]})"
    try:
        rules = memory_files.read(data, PATH, now)
    except Refused as error:
        # Refusing would stop every commit in the team, the one that mends the file included.
        return Note(f"The team's rules were not checked. {error}", is_warning=True)
    if await services.ledger.read(_came_from_here, rules):
        return Note(f"Using this ledger, since {PATH} was exported from it.")
    if repo is None and len({rule.scope.repo for rule in rules} - {None}) == 1:
        origin = repo_of_remote(clone.origin_url() or "")
        rules = [replace(r, scope=replace(r.scope, repo=r.scope.repo and origin)) for r in rules]
    own = list((await services.catalog.memories()).values())
    if not any(memory.guides for memory in own):
        services.search_by_words()
    rules = await services.ledger.write(_beside, rules, own, now)
    services.catalog.overlay(rules)
    return Note(f"Using {words.count(len(rules), 'memory', 'memories')} from {where}.")


def use_only(services: Services, memories: Sequence[Memory]) -> None:
    """For an empty ledger that stands in for the person's own."""
    services.catalog.overlay(memories)


def _came_from_here(db: Session, rules: Sequence[Memory]) -> bool:
    """Whether any of them began in this ledger. A copy that was imported has no history from that moment."""
    births = {(rule.number, rule.created_at) for rule in rules}
    return not births.isdisjoint(db.exec(select(HistoryRow.memory_id, HistoryRow.at)))


def _beside(db: Session, rules: Sequence[Memory], own: Sequence[Memory], now: datetime) -> list[Memory]:
    """Leaves out what this ledger holds or has forgotten. A rule keeps its id unless the ledger uses it."""
    held = {(wording(memory.text), memory.scope): memory.id for memory in own}
    forgotten, reserved = Forgotten(db), state.get(db, editing.RESERVED_IDS)
    taken = {*db.exec(select(col(MemoryRow.id))), *reserved.values()}
    spare = count(max([0, *taken, *(rule.number for rule in rules)]) + 1)
    ids, wanted = {}, []
    for rule in rules:
        if twin := held.get((wording(rule.text), rule.scope)):
            ids[rule.id] = twin
        elif not forgotten.bars_import(rule.text, None):
            # A line that was written by hand has no date of its own, so its words stand for it.
            key = f"{rule.id} {wording_hash(db, rule.text) if rule.created_at == now else rule.created_at}"
            if key not in reserved:
                reserved[key] = next(spare) if rule.number in taken else rule.number
            ids[rule.id] = f"M{reserved[key]}"
            wanted.append(rule)
    state.put(db, editing.RESERVED_IDS, reserved)
    return [
        replace(
            rule,
            id=ids[rule.id],
            rule=ids.get(rule.rule or "", rule.rule),
            source=PATH if ids[rule.id] == rule.id else f"{PATH}, where it is {rule.id}",
        )
        for rule in wanted
    ]
