"""Keeping a pull request's findings when its watch moves to another conversation."""

from sqlmodel import Session, col, delete, select, update

from bot.forges.links import Link
from bot.store.pull_tables import PullRow, WatchRow
from bot.store.tables import CachedReplyRow, FindingRow, MemoryRow, ReviewRow
from bot.watch import tracking

_LEFT_BEHIND = "This breaks a rule that is private to the conversation where it was found."


def keep_findings(db: Session, watch: WatchRow) -> None:
    """Reviews share findings by their subject, which names the conversation. So the subject moves too."""
    for pull in db.exec(select(PullRow).where(PullRow.repo == watch.repo, PullRow.state != "merged")).all():
        old, new = pull.subject, tracking.subject_of(watch, Link(**pull.link))
        if old in ("", new):
            continue
        # Reviews that people asked for there have findings of their own, for the same faults.
        for before, after in ((new, f"{new}:before R{pull.review_id}"), (old, new)):
            for model in (ReviewRow, CachedReplyRow):
                db.exec(update(model).where(col(model.subject) == before).values(subject=after))
        pull.subject = new
        if private := old.removeprefix(f"{pull.key}:"):
            _hand_over(db, new, private, watch.conversation)


def _hand_over(db: Session, subject: str, private: str, conversation: str | None) -> None:
    """The findings go along, but nothing that tells of the private conversation's memories."""
    secret = {
        f"M{number}" for number in db.exec(select(MemoryRow.id).where(MemoryRow.conversation == private))
    }
    db.exec(delete(CachedReplyRow).where(col(CachedReplyRow.subject) == subject))
    db.exec(update(ReviewRow).where(col(ReviewRow.subject) == subject).values(conversation=conversation))
    reviews = select(ReviewRow.id).where(ReviewRow.subject == subject)
    for row in db.exec(select(FindingRow).where(col(FindingRow.review_id).in_(reviews))).all():
        row.conversation = conversation
        if secret.intersection(row.memory_ids):
            row.message, row.suggestion, row.lesson, row.replacement = _LEFT_BEHIND, None, None, None
            row.memory_ids = [key for key in row.memory_ids if key not in secret]
