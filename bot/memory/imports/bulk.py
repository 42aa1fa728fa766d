"""Changing thousands of memories in a few statements, since every other writer waits meanwhile."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Row, bindparam
from sqlmodel import Session, col, delete, func, insert, select, update

from bot.memory.forgetting import take_back
from bot.store.ledger import signal
from bot.store.tables import FindingRow, HistoryRow, MemoryRow

Values = dict[str, Any]
_IDS_AT_ONCE = 5000


def _chunks(numbers: Sequence[int]) -> Iterator[Sequence[int]]:
    return (numbers[start : start + _IDS_AT_ONCE] for start in range(0, len(numbers), _IDS_AT_ONCE))


def fetch(db: Session, numbers: Sequence[int]) -> dict[int, Row[Any]]:
    db.flush()
    queries = (select(MemoryRow).where(col(MemoryRow.id).in_(chunk)) for chunk in _chunks(numbers))
    return {row.id: row for query in queries for row in db.connection().execute(query).all()}


def load(db: Session, numbers: Sequence[int]) -> dict[int, Values]:
    return {number: row._asdict() for number, row in fetch(db, numbers).items()}


def add(db: Session, rows: Sequence[Values]) -> None:
    if rows:
        db.connection().execute(insert(MemoryRow), _touched(db, rows))


def change(db: Session, rows: Sequence[Values]) -> None:
    """Each holds an id and the same columns to set."""
    if rows:
        values = _touched(db, rows)
        for row in values:
            row["number"] = row.pop("id")
        db.connection().execute(update(MemoryRow).where(col(MemoryRow.id) == bindparam("number")), values)


def _touched(db: Session, rows: Sequence[Values]) -> list[Values]:
    """As `touch` does, so that every process's catalog reloads them."""
    revision = (db.exec(select(func.max(MemoryRow.revision))).one() or 0) + 1
    signal(db, "memory")
    return [row | {"revision": revision} for row in rows]


def log(db: Session, events: Sequence[Values]) -> None:
    if events:
        db.connection().execute(
            insert(HistoryRow), [{"before": None, "after": None} | each for each in events]
        )


def take_back_all(db: Session, rows: Sequence[Values], person: str, now: datetime) -> None:
    """As `take_back` does for each, which is needed only where a finding cites the memory."""
    if not rows:
        return
    cited = {memory_id for ids in db.exec(select(FindingRow.memory_ids)) for memory_id in ids}
    for row in rows:
        if f"M{row['id']}" in cited:
            take_back(db, db.get_one(MemoryRow, row["id"]), person, now)
    rest = [row for row in rows if f"M{row['id']}" not in cited]
    blank = MemoryRow(type="", text="", author="", created_at=now, confirmed_at=now, forgotten_by=person)
    columns = blank.model_dump(exclude={"indexed_version"})
    change(db, [columns | {"id": row["id"], "version": row["version"] + 1} for row in rest])
    for chunk in _chunks([row["id"] for row in rest]):
        db.exec(delete(HistoryRow).where(col(HistoryRow.memory_id).in_(chunk)))
    signal(db, "erased")
