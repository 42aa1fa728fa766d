"""Teaching, reading and correcting memories."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Protocol

from sqlmodel import Session

from bot.caller import Caller
from bot.checks.types import Check
from bot.learn.imports import undoing
from bot.learn.mining.erasing import erase_memory
from bot.memory import editing, forgetting, merging, teaching
from bot.memory.actors import Actor
from bot.memory.dates import end_date
from bot.memory.details import MemoryDetails, all_details, details_of
from bot.memory.drafts import Draft, clean_repo
from bot.memory.records import Memory, Scope
from bot.memory.rows import number_in
from bot.memory.search.overlap import scopes_overlap
from bot.store.tables import MemoryRow


class _Change(Protocol):
    def __call__(self, db: Session, memory_id: str, /, *, actor: Actor, now: datetime) -> object: ...


MARKS: dict[str, _Change] = {
    "keep": editing.keep,
    "snooze": editing.snooze,
    "pin": partial(editing.set_pinned, pinned=True),
    "unpin": partial(editing.set_pinned, pinned=False),
    "disable": partial(editing.set_disabled, disabled=True),
    "enable": partial(editing.set_disabled, disabled=False),
    "share": editing.share,
}


def _forget(db: Session, memory_id: str, *, actor: Actor, now: datetime) -> None:
    undoing.drop_copies(db, set(editing.visible_row(db, memory_id, actor).hashes))
    erase_memory(db, memory_id, actor)
    forgetting.forget(db, memory_id, actor, now)


REMOVALS: dict[str, _Change] = {"forget": _forget, "withdraw": teaching.withdraw}


async def details(caller: Caller, memory_id: str) -> MemoryDetails:
    return await caller.services.ledger.read(details_of, memory_id, caller.actor)


async def removed_by(caller: Caller, memory_id: str) -> str | None:
    row = await caller.services.ledger.read(lambda db: db.get(MemoryRow, number_in(memory_id, "M") or 0))
    return row.forgotten_by if row else None


async def editable(caller: Caller, memory_id: str) -> Memory:
    memory = (await details(caller, memory_id)).memory
    caller.actor.require_change(memory)
    return memory


async def export(caller: Caller, repo: str | None) -> list[MemoryDetails]:
    repo, everything = clean_repo(repo), await caller.services.ledger.read(all_details, caller.viewer)
    return [each for each in everything if repo is None or each.memory.scope.repo in (None, repo)]


async def saved(caller: Caller, step: str, save: Callable[[Session], Memory]) -> Memory:
    return (await details(caller, await caller.write(step, lambda db: save(db).id))).memory


async def teach(caller: Caller, draft: Draft) -> Memory:
    return await saved(caller, "teach", lambda db: editing.create(db, draft, caller.actor, caller.now))


async def link_source(caller: Caller, memory_id: str, url: str) -> None:
    await caller.write("source", lambda db: editing.set_source_url(db, memory_id, url))


async def closest(caller: Caller, memory: Memory) -> Memory | None:
    """The stored memory that this one may repeat. For a mute, one that keeps its findings visible."""
    if memory.type == "mute":
        rules = (
            m
            for m in (await caller.memories()).values()
            if m.in_force and m.type in ("convention", "incident")
        )
        return next(
            (m for m in rules if m.kind == memory.kind and scopes_overlap(m.scope, memory.scope)), None
        )
    if not memory.guides:
        return None
    near = await caller.services.twins.near(memory.text, memory.scope, caller.viewer, exclude=memory.id)
    return next((other for other, _ in near if not memory.overrides(other)), None)


async def settle_twin(caller: Caller, new_id: str, stored_id: str, choice: teaching.Choice) -> Memory:
    return await saved(
        caller, "twin", lambda db: teaching.settle(db, new_id, stored_id, choice, caller.actor, caller.now)
    )


async def _change(caller: Caller, memory_id: str, how: _Change) -> None:
    def apply(db: Session) -> None:
        how(db, memory_id, actor=caller.actor, now=caller.now)

    await caller.write("change", apply)


async def mark(caller: Caller, memory_id: str, name: str) -> None:
    """`name` is one of `MARKS` or `REMOVALS`."""
    await _change(caller, memory_id, (MARKS | REMOVALS)[name])


async def mark_all(caller: Caller, memory_ids: Sequence[str], name: str) -> None:
    """All of them, or none if one is refused."""

    def apply(db: Session) -> None:
        for memory_id in memory_ids:
            (MARKS | REMOVALS)[name](db, memory_id, actor=caller.actor, now=caller.now)

    await caller.write("change", apply)


async def merge(caller: Caller, kept_id: str, dropped_id: str) -> Memory:
    return await saved(
        caller, "merge", lambda db: merging.merge(db, kept_id, dropped_id, caller.actor, caller.now)
    )


def _edit(
    db: Session, memory_id: str, *, actor: Actor, now: datetime,
    text: str, spoken: bool, rationale: str | None = None, version: int | None = None,
) -> None:  # fmt: skip
    row = editing.visible_row(db, memory_id, actor)
    stated, until = end_date(row.text, now), end_date(text, now)
    editing.edit(db, memory_id, text, actor, now, rationale=rationale, version=version)
    if until != stated and (spoken or row.until):
        editing.set_until(db, row, until, actor.signature, now)


async def edit(
    caller: Caller, memory_id: str, text: str, rationale: str | None, version: int | None,
    *, spoken: bool = False,
) -> None:  # fmt: skip
    """An end date follows the words that state it. Only `spoken` words give a memory its first."""
    await _change(
        caller, memory_id, partial(_edit, text=text, rationale=rationale, version=version, spoken=spoken)
    )


async def undo(caller: Caller, memory_id: str) -> bool:
    """Take back the caller's last edit, or with none their teaching. Whether the memory is left."""

    def take_back(db: Session) -> bool:
        row = editing.visible_row(db, memory_id, caller.actor)
        if words := teaching.before_own_edit(db, row, caller.actor):
            _edit(db, memory_id, actor=caller.actor, now=caller.now, text=words, spoken=True)
        else:
            teaching.withdraw(db, memory_id, caller.actor, caller.now)
        return bool(words)

    return await caller.write("change", take_back)


async def rescope(caller: Caller, memory_id: str, scope: Scope, version: int | None = None) -> None:
    await _change(caller, memory_id, partial(editing.rescope, scope=scope, version=version))


async def set_check(caller: Caller, memory_id: str, check: Check | None) -> None:
    await _change(caller, memory_id, partial(editing.set_check, check=check))
