"""Removing what is kept only for a while."""

from datetime import datetime, timedelta

from sqlmodel import Session, col, delete, select

from bot.store.ledger import signal
from bot.store.tables import CachedReplyRow, DiffRow, JobRow, ReviewRow
from bot.store.talk_tables import expire_talk

JOB_DAYS = 7
"""Slack redelivers an event for at most a day."""


def expire(db: Session, now: datetime, diff_days: int) -> None:
    """A review that is still under way keeps its own."""
    cutoff = now - timedelta(days=diff_days)
    under_way = select(ReviewRow.id).where(
        ((col(ReviewRow.status) == "queued") & (col(ReviewRow.created_at) > now - timedelta(days=1)))
        | (col(ReviewRow.resume_at) > now)
    )
    for table in (CachedReplyRow, DiffRow):
        old = delete(table).where(col(table.created_at) < cutoff, col(table.review_id).not_in(under_way))
        if db.exec(old).rowcount:
            signal(db, "erased")
    db.exec(delete(JobRow).where(col(JobRow.done), col(JobRow.due_at) < now - timedelta(days=JOB_DAYS)))
    expire_talk(db, now)
