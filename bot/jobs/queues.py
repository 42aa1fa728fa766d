"""Which queue each kind of job waits in, and which jobs may start."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from bot.store import inbox
from bot.store.inbox import Job, Kind


@dataclass(frozen=True, slots=True)
class Queue:
    name: str
    """Stored by DBOS with each waiting job."""
    workers: int
    """How many of its jobs one process runs at once."""
    per_lane: int = 1
    """With 1, a lane's jobs run in the order that they fall due, across all processes."""
    retry_keeps_turn: bool = True
    """Whether the rest of such a lane waits for a job that failed and will be tried again."""
    poll_seconds: float = 0.25


# No two kinds share a queue, so none waits behind another, and a process takes only what it can handle.
QUEUES: Mapping[Kind, Queue] = {
    # A message that Slack will not take must not freeze a person's buttons for minutes.
    "request": Queue("actions", workers=8, retry_keeps_turn=False),
    "review": Queue("reviews", workers=16, per_lane=4),
    "talk": Queue("talk", workers=8),
    "pull": Queue("pulls", workers=8, poll_seconds=2),
    "digest": Queue("digests", workers=1, poll_seconds=2),
    "learn": Queue("learning", workers=1, poll_seconds=2),
    "watch": Queue("watching", workers=2, poll_seconds=2),
}


def startable(db: Session, kinds: Collection[Kind], now: datetime) -> list[Job]:
    """The due jobs of these kinds, with only the first from each ordered lane.

    DBOS orders a partition by a time in whole seconds on older SQLite, and its priority is too small for one.
    """
    due = [job for job in inbox.due(db, now) if job.kind in kinds]
    retries = [job for job in inbox.retrying(db) if job.kind in kinds and QUEUES[job.kind].retry_keeps_turn]
    first = {(job.kind, job.lane): job.key for job in reversed(retries + due)}
    return [job for job in due if QUEUES[job.kind].per_lane > 1 or first[job.kind, job.lane] == job.key]
