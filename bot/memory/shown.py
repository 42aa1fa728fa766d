"""What a person was shown when they decided, so that nothing acts on words which have since changed.

A button, a form or an offer carries a short text such as `M3v2,V12`: memory 3 at version 2, and verdict 12.
`Caller.seeing` has it checked in the transaction that makes the change.
"""

import re

from sqlmodel import Session

from bot.errors import Conflict
from bot.memory.records import Memory, Viewer
from bot.memory.rows import live_row, to_memory
from bot.memory.words import byline
from bot.store.tables import VerdictRow


class Changed(Conflict):
    """The message gives the present state."""


def shown(*memories: Memory | None, verdict: int | None = None) -> str:
    """`verdict` is the id of a verdict's row, for an Undo that must take back no other."""
    parts = [at_version(memory.id, memory.version) for memory in memories if memory]
    return ",".join([*parts, f"V{verdict}"] if verdict else parts)


def at_version(memory_id: str, version: int | str | None) -> str:
    return "" if version in (None, "") else f"M{memory_id.strip().upper().removeprefix('M')}v{version}"


def require_unchanged(db: Session, seen: str, viewer: Viewer) -> None:
    news = [
        "That verdict has since been replaced or taken back."
        for number in re.findall(r"V(\d{1,9})", seen)
        if db.get(VerdictRow, int(number)) is None
    ]
    for memory_id, version in re.findall(r"(M\d+)v(-?\d+)", "" if news else seen):
        memory = to_memory(row) if (row := live_row(db, memory_id)) else None
        if memory is None or not viewer.sees(memory):
            news.append(f"{memory_id} is gone from memory.")
        elif str(memory.version) != version:
            words = " ".join(memory.text.split())
            news.append(
                f'Someone changed {memory_id} since you saw it. It now reads "{words}" ({byline(memory)}).'
            )
    if news:
        raise Changed("\n".join(["Your change was not made.", *news, "Decide again on what is there now."]))
