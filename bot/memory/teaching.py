"""After a lesson: taking it back, or settling it against a stored memory that says much the same."""

from datetime import datetime
from typing import Literal

from sqlmodel import Session, col, select

from bot.errors import NotAllowed, Refused
from bot.memory import editing
from bot.memory.actors import Actor, id_of, name_of
from bot.memory.exclusions import rescoped
from bot.memory.forgetting import take_back
from bot.memory.records import RULES, Memory
from bot.memory.rows import to_memory
from bot.store.tables import HistoryRow, MemoryRow

Choice = Literal["confirm", "replace", "both"]
_VOUCHING = ("edited", "confirmed", "pinned", "changed")
_NO_STEP = ("created", "imported", "accepted", "undid", "snoozed")


def can_replace(new: Memory, stored: Memory) -> bool:
    """Words that were taught in private must not slip into a memory that others see."""
    return new.scope.conversation == stored.scope.conversation and (new.type == "exception") == (
        stored.type == "exception"
    )


def settle(db: Session, new_id: str, stored_id: str, choice: Choice, actor: Actor, now: datetime) -> Memory:
    """The new memory is saved before the question is asked, so that leaving it unanswered loses nothing."""
    row = editing.visible_row(db, new_id, actor)
    new = to_memory(row)
    if choice == "both":
        return editing.keep(db, new_id, actor, now)
    _require_own(db, row, actor)
    if choice == "confirm":
        result = editing.keep(db, stored_id, actor, now)
    elif can_replace(new, stored := to_memory(editing.visible_row(db, stored_id, actor))):
        # Only the words: the new one's scope is often just the channel's default.
        result = editing.edit(db, stored_id, new.text, actor, now, rationale=new.rationale)
        if new.type in RULES and (scope := rescoped(stored.scope, new.text, stored.text)) != stored.scope:
            result = editing.rescope(db, stored_id, scope, actor, now)
        if new.check:
            result = editing.set_check(db, stored_id, new.check, actor, now)
        if new.severity:
            result = editing.set_severity(db, stored_id, new.severity, actor, now)
    else:
        raise Refused(
            f"{new_id} cannot take the place of {stored_id}. Keep both, or edit {stored_id} itself."
        )
    take_back(db, row, actor.signature, now)
    return result


def withdraw(db: Session, memory_id: str, actor: Actor, now: datetime) -> None:
    row = editing.visible_row(db, memory_id, actor)
    # Anyone may lift a mute: it only brings findings back.
    if row.type != "mute":
        _require_own(db, row, actor)
    take_back(db, row, actor.signature, now)


def last_step(db: Session, row: MemoryRow, actor: Actor) -> list[HistoryRow]:
    """The events of the latest change, which must be the actor's. Empty if it is as it was taught."""
    history = db.exec(select(HistoryRow).where(HistoryRow.memory_id == row.id).order_by(col(HistoryRow.id)))
    events = [event for event in history if not event.action.startswith(_NO_STEP)]
    if not events:
        return []
    if id_of(events[-1].person) != actor.id:
        other = name_of(events[-1].person)
        raise NotAllowed(f"{other} has since changed or confirmed M{row.id}, so it stays. Edit it instead.")
    step = [event for event in events if (event.at, event.person) == (events[-1].at, events[-1].person)]
    return [event for event in step if event.action != "confirmed"] or step


def vouched_for_by(db: Session, row: MemoryRow, actor: Actor, *more: str) -> str | None:
    """Someone else who has since kept or corrected it. It is then no longer one person's to undo."""
    vouching = (*_VOUCHING, *more)
    events = db.exec(select(HistoryRow).where(HistoryRow.memory_id == row.id))
    others = (event for event in events if id_of(event.person) != actor.id)
    return next((event.person for event in others if event.action.startswith(vouching)), None)


def _require_own(db: Session, row: MemoryRow, actor: Actor) -> None:
    instead = f"To remove it, open M{row.id} and press Forget."
    if actor.id not in (id_of(row.author), id_of(row.said_by or "")):
        raise NotAllowed(f"Only {name_of(row.author)}, who taught M{row.id}, can undo that. {instead}")
    if other := vouched_for_by(db, row, actor, "accepted"):
        raise NotAllowed(f"{name_of(other)} has since changed or confirmed M{row.id}, so it stays. {instead}")
