"""Between memories and their ledger rows."""

import hashlib
from collections.abc import Iterable
from typing import Any, cast

from sqlalchemy import Row
from sqlmodel import Session, col, func, select

from bot.checks.types import Check
from bot.errors import Refused
from bot.kinds import Severity
from bot.memory.records import Memory, MemoryType, Scope, number_in
from bot.store import state
from bot.store.ledger import signal
from bot.store.tables import MemoryRow

FORMER_NAMES = "former-names"
"""The state that maps each old name of a renamed repository to its present one."""


def to_memory(row: MemoryRow | Row[Any]) -> Memory:
    return Memory(
        id=f"M{row.id}",
        type=cast(MemoryType, row.type),
        text=row.text,
        scope=Scope(row.repo, tuple(row.paths), row.language, row.conversation),
        author=row.author,
        created_at=row.created_at,
        confirmed_at=row.confirmed_at,
        rationale=row.rationale,
        source=row.source,
        source_url=row.source_url,
        kind=row.kind,
        rule=row.rule,
        check=Check(**row.check) if row.check else None,
        said_by=row.said_by,
        until=row.until,
        severity=cast(Severity | None, row.severity),
        cues=tuple(row.cues or ()),
        cue_repos=tuple((row.cue_repos or {}).items()),
        code=row.code,
        finding=row.finding_id,
        imported=bool(row.imported),
        synthetic=row.synthetic,
        pinned=row.pinned,
        disabled=row.disabled,
        version=row.version,
        indexed=row.indexed_version == row.version,
    )


def live_row(db: Session, memory_id: str) -> MemoryRow | None:
    row = db.get(MemoryRow, number_in(memory_id, "M") or 0)
    return row if row and not row.forgotten_by else None


def missing(memory_id: str) -> Refused:
    return Refused(
        f"There is no memory {memory_id[:20]}; "
        "it may have been forgotten. List the memories to see their ids."
    )


def touch(db: Session, *rows: MemoryRow) -> None:
    """Make every process's catalog reload these rows. Call it after changing anything in `Memory`."""
    revision = (db.exec(select(func.max(MemoryRow.revision))).one() or 0) + 1
    for row in rows:
        row.revision = revision
    signal(db, "memory")


def wording(text: str) -> str:
    """The text without the differences of case, spacing and final stop that do not make a new rule."""
    return " ".join(text.casefold().split()).rstrip(".")


def wording_hash(db: Session, text: str) -> str:
    if "salt" not in db.info:
        db.info["salt"] = state.get(db, "ledger")["salt"]
    return hashlib.sha256(f"{db.info['salt']}{wording(text)}".encode()).hexdigest()[:32]


def forgotten_among(db: Session, memory_ids: Iterable[str]) -> set[str]:
    numbers = {int(memory_id[1:]) for memory_id in memory_ids}
    tombstones = select(MemoryRow.id).where(
        col(MemoryRow.id).in_(numbers), col(MemoryRow.forgotten_by).is_not(None)
    )
    return {f"M{number}" for number in db.exec(tombstones)} if numbers else set()
