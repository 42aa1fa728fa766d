"""Jobs in the ledger. A job is written here first, so the queue can always be rebuilt from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal, TypeVar, cast

from sqlalchemy import ColumnElement, false
from sqlmodel import Session, col, func, select

from bot.store.ledger import signal
from bot.store.tables import JobRow

Kind = Literal["request", "review", "digest", "talk", "pull", "learn", "watch"]
_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Job:
    key: str
    """Two jobs with one key are one job, for good. DBOS's deduplication ends when the first finishes."""
    kind: Kind
    lane: str
    payload: dict[str, Any] = field(default_factory=dict)
    attempt: int = 0
    failures: int = 0
    due_at: datetime | None = None
    """It does not start before this, and holds up nothing meanwhile. None is at once."""


def add(db: Session, jobs: Sequence[Job], now: datetime) -> None:
    known = set(db.exec(select(JobRow.key).where(col(JobRow.key).in_([job.key for job in jobs]))))
    # A microsecond apart, so that one person's clicks keep their order.
    for turn, job in enumerate(jobs, -len(jobs)):
        if job.key not in known:
            known.add(job.key)
            due_at = (job.due_at or now) + timedelta(microseconds=turn)
            db.add(JobRow(key=job.key, kind=job.kind, lane=job.lane, payload=job.payload, due_at=due_at))
            signal(db, "job")


def due(db: Session, now: datetime) -> list[Job]:
    return _waiting(db, col(JobRow.due_at) <= now)


def retrying(db: Session) -> list[Job]:
    """The jobs whose last try failed, due or not."""
    return _waiting(db, col(JobRow.failures) > 0)


def _waiting(db: Session, condition: ColumnElement[bool]) -> list[Job]:
    """Oldest first, and without their payloads."""
    columns = select(JobRow.key, JobRow.kind, JobRow.lane, JobRow.attempt)
    rows = db.exec(columns.where(col(JobRow.done) == false(), condition).order_by(col(JobRow.due_at)))
    return [Job(key, cast(Kind, kind), lane, attempt=attempt) for key, kind, lane, attempt in rows]


def load(db: Session, key: str, attempt: int) -> Job | None:
    row = db.get(JobRow, key)
    if row is None or row.done or row.attempt != attempt:
        return None
    return Job(row.key, cast(Kind, row.kind), row.lane, row.payload, row.attempt, row.failures, row.due_at)


def conclude(db: Session, job: Job, again_at: datetime | None, failed: bool) -> None:
    row = db.get_one(JobRow, job.key)
    if again_at:
        row.attempt, row.due_at, row.failures = job.attempt + 1, again_at, job.failures + 1 if failed else 0
    else:
        row.done, row.payload, row.steps = True, {}, {}
    signal(db, "job")


def once(db: Session, key: str, step: str, change: Callable[[Session], _T]) -> _T:
    """Make a change only the first time that a job gets here. Its result must be plain JSON."""
    row = db.get_one(JobRow, key)
    if step not in row.steps:
        row.steps = row.steps | {step: change(db)}
    return cast(_T, row.steps[step])


def unfinished(db: Session, *, kind: Kind | None = None, lane: str | None = None, prefix: str = "") -> int:
    query = select(func.count()).select_from(JobRow).where(col(JobRow.done) == false())
    for column, wanted in ((JobRow.kind, kind), (JobRow.lane, lane)):
        query = query if wanted is None else query.where(column == wanted)
    return db.exec(query.where(col(JobRow.key).startswith(prefix))).one()
