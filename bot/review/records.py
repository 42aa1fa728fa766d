"""Reviews in the ledger: opening one, and loading it back."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from datetime import datetime
from typing import Any, cast

import sqlalchemy
from sqlalchemy import Row, String
from sqlmodel import Session, col, func, select

from bot.errors import Refused
from bot.forges.links import Link
from bot.kinds import Voice
from bot.memory.records import Viewer, number_in
from bot.review import renames
from bot.review.findings import Finding, worst_first
from bot.review.report import Report, Review, ReviewRequest, Status
from bot.review.sources import Paste
from bot.store.tables import DiffRow, FindingRow, ReviewRow

FINDING_COLUMNS = tuple(field.name for field in fields(Finding) if field.name != "aliases")


def open_review(
    db: Session,
    source: Paste | Link,
    request: ReviewRequest,
    ceiling: int,
    now: datetime,
    previous: Review | None = None,
) -> int:
    """Queue a review. A pull request joins its earlier reviews, and their thread if it is in this channel."""
    link = source if isinstance(source, Link) else None
    row = ReviewRow(
        **asdict(request),
        label=source.label,
        link=asdict(link) if link else None,
        ceiling=ceiling,
        created_at=now,
    )
    if link:
        row.repo = link.repo
    elif isinstance(source, Paste):
        row.sha, row.repo = source.sha, renames.current_name(db, request.repo)
    if previous:
        row.subject, row.previous_id = previous.subject, previous.number
    elif link and link.kind == "pull" and request.use_memory:
        row.subject = f"{link.forge}:{link.label}:{request.conversation or ''}"
        _follow_earlier(db, row)
    db.add(row)
    db.flush()
    row.subject = row.subject or f"R{row.id}"
    if isinstance(source, Paste):
        db.add(DiffRow(review_id=row.id, content=source.content, created_at=now))
    return row.id


def _follow_earlier(db: Session, row: ReviewRow) -> None:
    earlier = (
        select(ReviewRow)
        .where(ReviewRow.subject == row.subject, col(ReviewRow.status).not_in(["refused", "queued"]))
        .order_by(col(ReviewRow.id).desc())
    )
    if last := db.exec(earlier.limit(1)).first():
        row.previous_id = last.id
    if row.channel and not row.thread:
        here = db.exec(earlier.where(ReviewRow.channel == row.channel).limit(1)).first()
        row.thread = here.thread if here else None


def join_earlier_thread(db: Session, number: int) -> None:
    """For a review that was opened before an earlier one of its pull request had a thread."""
    row = db.get_one(ReviewRow, number)
    earlier = select(ReviewRow.thread).where(
        ReviewRow.subject == row.subject, ReviewRow.channel == row.channel, col(ReviewRow.thread).is_not(None)
    )
    row.thread = row.thread or db.exec(earlier.order_by(col(ReviewRow.id).desc()).limit(1)).first()


def move_to_thread(db: Session, number: int, thread: str | None, url: str | None) -> None:
    row = db.get_one(ReviewRow, number)
    row.thread, row.url = thread, url


def to_finding(row: FindingRow | Row[Any]) -> Finding:
    values = {name: getattr(row, name) for name in FINDING_COLUMNS}
    values["memory_ids"] = tuple(row.memory_ids)
    return Finding(**values)


def to_review(row: ReviewRow, findings: Sequence[Finding] = ()) -> Review:
    voice = cast(Voice, row.voice)
    request = ReviewRequest(
        row.requester, voice, row.repo, row.use_memory, row.channel, row.conversation, row.thread
    )
    return Review(
        number=row.id,
        request=request,
        label=row.label,
        created_at=row.created_at,
        report=Report.model_validate(row.report),
        status=cast(Status, row.status),
        error=row.error,
        title=row.title,
        link=Link(**row.link) if row.link else None,
        sha=row.sha,
        subject=row.subject,
        previous=row.previous_id,
        url=row.url,
        model=row.model,
        risk=row.risk,
        tokens=row.tokens,
        ceiling=row.ceiling,
        resume_at=row.resume_at,
        published_url=row.published_url,
        findings=tuple(sorted(findings, key=worst_first)),
    )


def load_review(db: Session, number: int) -> Review:
    rows = db.connection().execute(select(FindingRow).where(FindingRow.review_id == number))
    return to_review(db.get_one(ReviewRow, number), [to_finding(row) for row in rows])


def visible_review(db: Session, review_id: str, viewer: Viewer) -> Review:
    row = db.get(ReviewRow, number_in(review_id, "R") or 0)
    if row is None or not viewer.reaches(row.repo, row.conversation):
        raise Refused(
            f"There is no review {review_id[:20]} here. Use the id that a review shows, such as R7."
        )
    return load_review(db, row.id)


def visible_finding(db: Session, finding_id: str, viewer: Viewer) -> FindingRow:
    """Its latest sighting."""
    query = select(FindingRow).where(FindingRow.number == (number_in(finding_id, "F") or 0))
    row = db.exec(query.order_by(col(FindingRow.id).desc()).limit(1)).first()
    if row is None or not viewer.reaches(row.repo, row.conversation):
        raise Refused(f"There is no finding {finding_id[:20]} here. Use an id from a review, such as F21.")
    return row


def latest_sightings(db: Session, *conditions: Any) -> list[Finding]:
    latest = select(func.max(FindingRow.id)).where(*conditions).group_by(col(FindingRow.number))
    rows = db.connection().execute(
        select(FindingRow).where(col(FindingRow.id).in_(latest)).order_by(col(FindingRow.number))
    )
    return [to_finding(row) for row in rows]


def latest_in_thread(db: Session, channel: str | None, thread: str) -> int | None:
    query = select(func.max(ReviewRow.id)).where(ReviewRow.thread == thread, ReviewRow.channel == channel)
    return db.exec(query).one()


def first_in_thread(db: Session, review: Review) -> int:
    """Of its own subject."""
    same = (ReviewRow.subject == review.subject, ReviewRow.thread == review.request.thread)
    return db.exec(select(func.min(ReviewRow.id)).where(*same)).one() or review.number


def has_diff(db: Session, number: int) -> bool:
    return db.exec(select(DiffRow.review_id).where(DiffRow.review_id == number)).first() is not None


def stored_diff(db: Session, number: int) -> DiffRow:
    if stored := db.get(DiffRow, number):
        return stored
    raise Refused(f"The diff of R{number} is no longer stored. Send it again for a new review.")


def reopen(db: Session, number: int, allowance: int) -> None:
    """Let a partial review spend another ceiling's worth of tokens."""
    row = db.get_one(ReviewRow, number)
    if row.status == "partial":
        stored_diff(db, number)
    row.ceiling = row.tokens + allowance


def halt(db: Session, number: int, reason: str) -> None:
    """Stop a review. One that has results keeps them."""
    row = db.get_one(ReviewRow, number)
    if row.status in ("queued", "partial"):
        row.status = "refused" if row.status == "queued" else row.status
        row.error, row.resume_at = reason, None


def requeue(db: Session, number: int) -> Review:
    row = db.get_one(ReviewRow, number)
    row.status, row.error = "queued", None
    return to_review(row)


def successor(db: Session, review: Review) -> int | None:
    """A later review of the same subject in the same thread."""
    later = select(func.max(ReviewRow.id)).where(
        ReviewRow.subject == review.subject,
        ReviewRow.thread == review.request.thread,
        ReviewRow.id > review.number,
        ReviewRow.status != "refused",
    )
    return db.exec(later).one()


def latest_of(db: Session, review: Review) -> int:
    """The last review of its subject that has results, or itself if there is none after it."""
    later = select(func.max(ReviewRow.id)).where(
        ReviewRow.subject == review.subject, col(ReviewRow.status).not_in(["queued", "refused"])
    )
    return max(db.exec(later).one() or 0, review.number)


def was_fetched(db: Session, repo: str) -> bool:
    """Whether a review ever came from this repository by link, which shows that a forge has it."""
    fetched = select(ReviewRow.id).where(
        ReviewRow.repo == repo,
        col(ReviewRow.sha).is_not(None),
        sqlalchemy.cast(ReviewRow.link, String) != "null",
    )
    return db.exec(fetched.limit(1)).first() is not None
