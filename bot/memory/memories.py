"""Teaching, reading and correcting memories."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Literal, Protocol, cast

from sqlmodel import Session

from bot.caller import Caller
from bot.checks.types import Check
from bot.errors import Refused
from bot.memory import editing, exclusions, teaching
from bot.memory.actors import Actor
from bot.memory.dates import end_date
from bot.memory.details import MemoryDetails, all_details, details_of
from bot.memory.drafts import Draft, clean_repo
from bot.memory.records import RULES, Memory, Scope, number_in
from bot.memory.rows import to_memory
from bot.memory.search.overlap import scopes_overlap
from bot.memory.shown import being_edited
from bot.store.tables import MemoryRow

NewSeverity = Literal["low", "medium", "high", "critical", "none"]


class Change(Protocol):
    def __call__(self, db: Session, memory_id: str, /, *, actor: Actor, now: datetime) -> object: ...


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


async def _exempt(
    caller: Caller, rule: Draft | Memory, check: Check, paths: Collection[str]
) -> Sequence[str]:
    """For a check that a person wrote. Nobody confirms this, so it rests on their words and on no model."""
    if not paths and rule.scope.repo:
        paths = await asyncio.to_thread(caller.services.mirrors.known_paths, rule.scope.repo)
    return (await exclusions.for_check(None, rule, check, paths))[0]


async def teach(caller: Caller, draft: Draft, paths: Collection[str] = ()) -> Memory:
    """`paths` are the repository's files, if the caller has them at hand."""
    if draft.type in RULES:
        draft = replace(draft, scope=exclusions.rescoped(draft.scope, draft.text))
    if draft.check:
        exempt = await _exempt(caller, draft, draft.check, paths)
        draft = replace(draft, scope=exclusions.without(draft.scope, exempt))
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


async def change(caller: Caller, how: Change, *memory_ids: str) -> None:
    def apply(db: Session) -> None:
        for memory_id in memory_ids:
            how(db, memory_id, actor=caller.actor, now=caller.now)

    await caller.write("change", apply)


def _edit(
    db: Session, memory_id: str, *, actor: Actor, now: datetime,
    text: str | None, spoken: bool, rationale: str | None = None, severity: NewSeverity | None = None,
) -> None:  # fmt: skip
    row = editing.visible_row(db, memory_id, actor)
    text = row.text if text is None else text
    stated, until = end_date(row.text, now), end_date(text, now)
    before = to_memory(row)
    if (
        before.type in RULES
        and (scope := exclusions.rescoped(before.scope, text, before.text)) != before.scope
    ):
        editing.rescope(db, memory_id, scope, actor, now)
    if text != row.text or rationale is not None or severity is None:
        editing.edit(db, memory_id, text, actor, now, rationale=rationale)
    if until != stated and (spoken or row.until):
        editing.set_until(db, row, until, actor.signature, now)
    if severity:
        editing.set_severity(db, memory_id, None if severity == "none" else severity, actor, now)


async def edit(
    caller: Caller, memory_id: str, text: str | None, rationale: str | None = None,
    version: int | None = None, *, spoken: bool = False, severity: NewSeverity | None = None,
) -> None:  # fmt: skip
    """None leaves a part as it is. An end date follows its words; only `spoken` ones give the first."""
    how = partial(_edit, text=text, rationale=rationale, severity=severity, spoken=spoken)
    await change(caller.seeing(being_edited(memory_id, version)), how, memory_id)


async def undo(caller: Caller, memory_id: str) -> bool:
    """Take back the caller's latest step, be it an edit, a disabling or the teaching. Whether it is left."""
    actor, now = caller.actor, caller.now

    def take_back(db: Session) -> bool:
        row = editing.visible_row(db, memory_id, actor)
        if not (step := {event.action: event for event in teaching.last_step(db, row, actor)}):
            teaching.withdraw(db, memory_id, actor, now)
        elif "disabled" in step:
            editing.set_disabled(db, memory_id, False, actor, now)
        elif step.keys() & {"edited", "changed the severity"}:
            before = {action: event.before or "" for action, event in step.items()}
            severity = before.get("changed the severity")
            _edit(
                db, memory_id, actor=actor, now=now, spoken=True,
                text=before.get("edited"), rationale=before.get("changed the rationale"),
                severity=None if severity is None else cast(NewSeverity, severity or "none"),
            )  # fmt: skip
        else:
            raise Refused(f"The last change to M{row.id} has no undo. Open it to edit or forget it.")
        return bool(step)

    return await caller.write("change", take_back)


async def rescope(caller: Caller, memory_id: str, scope: Scope) -> None:
    await change(caller, partial(editing.rescope, scope=scope), memory_id)


async def set_check(
    caller: Caller, memory_id: str, check: Check | None, exempt: Sequence[str] | None = None
) -> None:
    """`exempt` are the globs that the rule's own words leave out, if an offer of the check showed them."""
    if check and exempt is None and (rule := (await caller.memories()).get(memory_id)):
        exempt = await _exempt(caller, rule, check, ())

    def attach(db: Session, memory_id: str, *, actor: Actor, now: datetime) -> None:
        memory = editing.set_check(db, memory_id, check, actor, now)
        if check and exempt:
            editing.rescope(db, memory_id, exclusions.without(memory.scope, exempt), actor, now)

    await change(caller, attach, memory_id)
