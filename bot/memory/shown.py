"""What a person was shown when they decided, so that nothing acts on words which have since changed.

A button, a form or an offer carries a short text such as `M3v2,V12`: memory 3 at version 2, and verdict 12.
`Caller.seeing` has it checked in the transaction that makes the change.
"""

import re
from zlib import crc32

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
    parts = [f"{memory.id}v{memory.version}" for memory in memories if memory]
    return ",".join([*parts, f"V{verdict}"] if verdict else parts)


def words_shown(memory: Memory) -> str:
    """For switches that a person may press in a row, faster than they are redrawn."""
    return f"{memory.id}w{crc32(memory.text.encode())}"


def being_edited(memory_id: str, version: int | str | None) -> str:
    return "" if version in (None, "") else f"M{memory_id.strip().upper().removeprefix('M')}e{version}"


def require_unchanged(db: Session, seen: str, viewer: Viewer) -> None:
    if any(db.get(VerdictRow, int(number)) is None for number in re.findall(r"V(\d{1,9})", seen)):
        raise Changed("That verdict has since been replaced or taken back, so nothing was changed.")
    news = []
    for part in re.finditer(r"(M\d+)([vwe])-?\d+", seen):
        memory = to_memory(row) if (row := live_row(db, part[1])) else None
        if memory is None or not viewer.sees(memory):
            news.append(f"{part[1]} is gone from memory.")
        elif part[0] not in (shown(memory), words_shown(memory), being_edited(memory.id, memory.version)):
            when = "while you were editing" if part[2] == "e" else "after you were shown it"
            words = " ".join(memory.text.split())
            news += [f"Someone changed {memory.id} {when}.", f'It now reads "{words}"', byline(memory)]
    if news:
        raise Changed("\n".join([*news, "Your change was not made. Decide again on what is there now."]))
