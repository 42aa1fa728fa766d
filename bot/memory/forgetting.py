"""Erasing a memory from every table that could hold its text."""

import re
from datetime import datetime

from sqlalchemy import String, cast
from sqlmodel import Session, col, delete, or_, select

from bot.memory.editing import visible_row
from bot.memory.people import Actor
from bot.memory.rows import to_memory, touch, wording
from bot.store.ledger import signal
from bot.store.tables import FindingRow, HistoryRow, MemoryRow, ReadingRow, VerdictRow

_GONE = "[forgotten]"


def forget(db: Session, memory_id: str, actor: Actor, now: datetime) -> str:
    """Returns the id."""
    row = visible_row(db, memory_id, actor)
    actor.require_forget(to_memory(row))
    wordings = _wordings(db, row)
    _erase_from_findings(db, row, wordings, lessons=True)
    for verdict in db.exec(select(VerdictRow).where(VerdictRow.created == row.id)):
        verdict.note = None
    # A model's cached reply may paraphrase the memory, so no search of its text would be enough.
    db.exec(delete(ReadingRow))
    _bury(db, row, actor.signature, now, row.hashes)
    return f"M{row.id}"


def take_back(db: Session, row: MemoryRow, person: str, now: datetime) -> None:
    """Undo a memory's creation. Unlike a forgotten one, it can be learned or imported again."""
    _erase_from_findings(db, row, _wordings(db, row), lessons=False)
    _bury(db, row, person, now, [])


def _wordings(db: Session, row: MemoryRow) -> list[str]:
    edits = db.exec(select(HistoryRow).where(HistoryRow.memory_id == row.id, HistoryRow.action == "edited"))
    return [row.text, *(entry.before for entry in edits if entry.before)]


def _erase_from_findings(db: Session, row: MemoryRow, wordings: list[str], *, lessons: bool) -> None:
    memory_id = f"M{row.id}"
    related = [cast(FindingRow.memory_ids, String).contains(f'"{memory_id}"')]
    if lessons:
        related.append(col(FindingRow.number) == (row.finding_id or 0))
        related += [col(FindingRow.lesson).icontains(text.rstrip("."), autoescape=True) for text in wordings]
    quoted = re.compile("|".join(re.escape(text.rstrip(".")) for text in wordings), re.IGNORECASE)
    known = {wording(text) for text in wordings}
    for finding in db.exec(select(FindingRow).where(or_(*related))):
        if lessons and (finding.number == row.finding_id or wording(finding.lesson or "") in known):
            finding.lesson = None
        elif memory_id not in finding.memory_ids:
            continue
        finding.memory_ids = [cited for cited in finding.memory_ids if cited != memory_id]
        finding.message = quoted.sub(_GONE, finding.message)
        finding.suggestion = finding.suggestion and quoted.sub(_GONE, finding.suggestion)
        finding.lesson = finding.lesson and (
            None if lessons and quoted.search(finding.lesson) else finding.lesson
        )
        if finding.rule == memory_id:
            finding.message, finding.suggestion = (
                f"This matched the check of {memory_id}, now forgotten.",
                None,
            )


def _bury(db: Session, row: MemoryRow, person: str, now: datetime, hashes: list[str]) -> None:
    db.exec(delete(HistoryRow).where(col(HistoryRow.memory_id) == row.id))
    blank = MemoryRow(
        id=row.id, type="", text="", author="", created_at=now, confirmed_at=now, forgotten_by=person,
        hashes=hashes, version=row.version + 1, indexed_version=row.indexed_version, revision=row.revision,
    )  # fmt: skip
    row.sqlmodel_update(blank.model_dump())
    touch(db, row)
    signal(db, "erased")
