"""The ledger's record of each watched pull request, and the jobs that work on one."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlmodel import Session, col, func, select

from bot.forges.forge import Forge
from bot.forges.links import Link
from bot.forges.types import PullRequest
from bot.review.report import Review
from bot.services import Services
from bot.store import inbox
from bot.store.inbox import Job
from bot.store.pull_tables import PullCommentRow, PullRow, WatchRow
from bot.store.tables import FindingRow, JobRow, ReviewRow, VerdictRow

SKIP_LABEL = "no-review"


@dataclass(frozen=True, slots=True)
class Tracked:
    """A pull request of a watched repository, as the ledger had it when this was read."""

    services: Services
    watch: WatchRow
    pull: PullRow
    comments: Sequence[PullCommentRow]

    @property
    def link(self) -> Link:
        return Link(**self.pull.link)

    @property
    def forge(self) -> Forge:
        return self.services.forges[self.watch.forge]

    async def update(self, **values: Any) -> None:
        await self.services.ledger.write(
            lambda db: db.get_one(PullRow, self.pull.key).sqlmodel_update(values)
        )
        self.pull.sqlmodel_update(values)

    async def update_comment(self, comment: PullCommentRow, **values: Any) -> None:
        await self.services.ledger.write(
            lambda db: db.get_one(PullCommentRow, comment.lead).sqlmodel_update(values)
        )
        comment.sqlmodel_update(values)


def key_of(link: Link) -> str:
    return f"{link.forge}:{link.label}"


def subject_of(watch: WatchRow, link: Link) -> str:
    return f"{key_of(link)}:{watch.conversation or ''}"


def watch_of(db: Session, link: Link | None) -> WatchRow | None:
    watch = db.get(WatchRow, link.repo) if link and link.kind == "pull" else None
    return watch if watch and link and watch.forge == link.forge else None


def posts_by_hand(db: Session, review: Review) -> bool:
    if not (review.link and (watch := watch_of(db, review.link))):
        return True
    return watch.post == "accepted" or (
        watch.post == "all" and review.subject != subject_of(watch, review.link)
    )


def row_of(db: Session, link: Link) -> PullRow:
    """Made if need be."""
    if (row := db.get(PullRow, key_of(link))) is None:
        db.add(row := PullRow(key=key_of(link), repo=link.repo, link=asdict(link)))
    return row


async def load(services: Services, key: str) -> Tracked | None:
    """None once its repository is no longer watched."""

    def read(db: Session) -> Tracked | None:
        pull = db.get(PullRow, key)
        watch = pull and watch_of(db, Link(**pull.link))
        comments = db.exec(select(PullCommentRow).where(PullCommentRow.pull == key)).all()
        return Tracked(services, watch, pull, comments) if pull and watch else None

    return await services.ledger.read(read)


def is_skipped(pull: PullRequest) -> bool:
    labelled = SKIP_LABEL in (label.lower() for label in pull.labels)
    return pull.state != "open" or pull.draft or pull.author.is_bot or labelled


def observe(db: Session, pull: PullRequest, now: datetime, settling: timedelta) -> None:
    """Queue what this state of a pull request calls for."""
    if pull.state != "open" and db.get(PullRow, key_of(pull.link)) is None:
        return
    row = row_of(db, pull.link)
    was, row.state = row.state, pull.state
    if not is_skipped(pull) and pull.sha != row.head:
        row.head, row.pushes = pull.sha, row.pushes + 1
        queue_push(db, row, now, now + settling)
    elif row.review_id and (pull.state == "open" or pull.state != was):
        # Whoever touched it may have resolved a thread, which no list shows.
        queue_sync(db, row.key, now)


def queue_push(db: Session, row: PullRow, now: datetime, due_at: datetime, *, again: bool = False) -> None:
    """A repository's reviews take turns, so each knows what is left of the daily cap."""
    payload = {"pull": row.key, "push": row.pushes, "again": again}
    inbox.add(db, [Job(f"push:{secrets.token_hex(8)}", "watch", row.repo, payload, due_at=due_at)], now)


def queue_sync(db: Session, key: str, now: datetime) -> None:
    """All that writes on one pull request shares a lane, so it takes turns across processes."""
    inbox.add(db, [Job(f"sync:{secrets.token_hex(8)}", "pull", key, {"pull": key})], now)


def queue_delivery(db: Session, review: Review, key: str, now: datetime) -> None:
    """Only a process with Slack takes a job of this kind."""
    if review.request.channel:
        payload = {"review": review.number, "deliver": True}
        inbox.add(db, [Job(f"review:{review.number}:deliver:{review.tokens}", "review", key, payload)], now)


def is_delivery_next(db: Session, job: Job) -> bool:
    """The first review's message starts the thread that the later ones join."""
    waiting = select(JobRow.payload).where(
        JobRow.kind == "review", JobRow.lane == job.lane, ~col(JobRow.done)
    )
    return all(payload["review"] >= job.payload["review"] for payload in db.exec(waiting))


def unshared_verdicts(db: Session) -> dict[str, dict[str, int]]:
    """For each open pull request whose verdicts have changed, the last one on each of its findings."""
    is_live = (col(PullRow.state) == "open", col(PullRow.repo).in_(select(WatchRow.repo)))
    known = dict(db.exec(select(PullRow.key, PullRow.verdicts).where(*is_live)).all())
    latest = (
        select(PullRow.key, VerdictRow.finding, func.max(VerdictRow.id))
        .where(*is_live, ReviewRow.subject == PullRow.subject, FindingRow.review_id == ReviewRow.id)
        .where(col(FindingRow.first), VerdictRow.finding == FindingRow.number)
        .group_by(col(PullRow.key), col(VerdictRow.finding))
    )
    current: dict[str, dict[str, int]] = {key: {} for key in known}
    for key, finding, verdict in db.exec(latest) if known else ():
        current[key][str(finding)] = verdict
    return {key: verdicts for key, verdicts in current.items() if verdicts != known[key]}


def share_verdicts(db: Session, now: datetime) -> None:
    """Have the pull request and its Slack thread show each new verdict, wherever it was given."""
    for key, verdicts in unshared_verdicts(db).items():
        row = db.get_one(PullRow, key)
        changed = sorted({int(number) for number, _ in verdicts.items() ^ row.verdicts.items()})
        row.verdicts = verdicts
        queue_sync(db, key, now)
        if db.get_one(ReviewRow, row.review_id).channel:
            payload = {"review": row.review_id, "deliver": True, "findings": changed}
            inbox.add(db, [Job(f"verdicts:{secrets.token_hex(8)}", "review", key, payload)], now)
