"""After a lesson: taking it back, or settling it against a stored memory that says much the same."""

from datetime import datetime
from typing import Literal

from sqlmodel import Session

from bot.errors import Refused
from bot.memory import editing
from bot.memory.actors import Actor
from bot.memory.forgetting import take_back
from bot.memory.records import Memory
from bot.memory.rows import to_memory

Choice = Literal["confirm", "replace", "both"]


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
    actor.require_forget(new)
    if choice == "confirm":
        result = editing.keep(db, stored_id, actor, now)
    elif can_replace(new, to_memory(editing.visible_row(db, stored_id, actor))):
        editing.edit(db, stored_id, new.text, actor, now, rationale=new.rationale)
        if new.check:
            editing.set_check(db, stored_id, new.check, actor, now)
        result = editing.rescope(db, stored_id, new.scope, actor, now)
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
        actor.require_forget(to_memory(row))
    take_back(db, row, actor.signature, now)
