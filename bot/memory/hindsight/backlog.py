"""The ledger's account of what the index holds, and of what it still lacks."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlmodel import Session, col, func, select, update

from bot.memory.hindsight.documents import stamp
from bot.memory.records import Memory
from bot.memory.rows import to_memory, touch
from bot.store.tables import MemoryRow

_BEHIND = col(MemoryRow.indexed_version) != col(MemoryRow.version)
_LIVE = col(MemoryRow.forgotten_by).is_(None)


@dataclass(frozen=True, slots=True)
class PendingWrite:
    number: int
    version: int
    memory: Memory | None
    """None if it was forgotten."""


def tally(db: Session) -> tuple[int, int]:
    """How many memories are indexed, and how many writes are waiting."""
    counts = select(func.count().filter(_LIVE, ~_BEHIND), func.count().filter(_BEHIND))
    return db.exec(counts.select_from(MemoryRow)).one()


def next_changes(db: Session, limit: int, skip: Collection[int]) -> list[PendingWrite]:
    """Forgotten ones first, then the latest, so that one write does not wait behind a whole import."""
    rows = db.exec(
        select(MemoryRow)
        .where(_BEHIND, col(MemoryRow.id).not_in(skip))
        .order_by(_LIVE, col(MemoryRow.revision).desc(), col(MemoryRow.id))
        .limit(limit)
    ).all()
    if len(rows) == limit:
        # Nor is its batch filled up from that import.
        rows = [row for row in rows if row.revision != rows[-1].revision] or rows
    return [PendingWrite(row.id, row.version, None if row.forgotten_by else to_memory(row)) for row in rows]


def settle(db: Session, written: Collection[PendingWrite]) -> bool:
    """Record what was written. False if a row changed meanwhile: that write may have undone a newer one."""
    versions = {change.number: change.version for change in written}
    rows = db.exec(select(MemoryRow).where(col(MemoryRow.id).in_(versions))).all()
    for row in rows:
        row.indexed_version = row.version if row.version == versions[row.id] else 0
    touch(db, *rows)
    return all(row.indexed_version for row in rows)


def differences(db: Session, stamps: Mapping[str, str | None]) -> tuple[list[int], list[str]]:
    """The rows that are wrongly marked as indexed, and the documents that have no row."""
    strays, wrong = set(stamps), []
    for row in db.connection().execute(select(MemoryRow)):
        memory_id = f"M{row.id}"
        strays.discard(memory_id)
        if row.indexed_version != row.version:
            continue
        if memory_id in stamps if row.forgotten_by else stamps.get(memory_id) != stamp(to_memory(row)):
            wrong.append(row.id)
    return wrong, sorted(strays)


def requeue(db: Session, numbers: list[int]) -> None:
    revision = (db.exec(select(func.max(MemoryRow.revision))).one() or 0) + 1
    # In slices, since a database limits the parameters of one statement.
    for start in range(0, len(numbers), 1000):
        chosen = col(MemoryRow.id).in_(numbers[start : start + 1000])
        db.exec(update(MemoryRow).where(chosen).values(indexed_version=0, revision=revision))
