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
from bot.review.fates import lasting_rejections
from bot.review.findings import short_hash
from bot.review.outlets import queue_redraw
from bot.review.report import Review
from bot.services import Services
from bot.store import inbox
from bot.store.inbox import Job
from bot.store.pull_tables import PullCommentRow, PullRow, WatchRow
from bot.store.queries import among
from bot.store.tables import FindingRow, JobRow, MoveRow, ReviewRow, VerdictRow
from bot.watch import memory_file

SKIP_LABEL = "no-review"
_LONGEST_WAIT = timedelta(minutes=15)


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

    async def note_fault(self, work: str, fault: str | None) -> None:
        """Have the watch show why some work on this pull request is held up, or that it no longer is."""

        def note(db: Session) -> dict[str, str]:
            row = db.get_one(PullRow, self.pull.key)
            row.faults = {key: text for key, text in (row.faults | {work: fault}).items() if text}
            return row.faults

        if self.pull.faults.get(work) != fault:
            self.pull.faults = await self.services.ledger.write(note)


def key_of(link: Link) -> str:
    return f"{link.forge}:{link.label}"


def subject_of(watch: WatchRow, link: Link) -> str:
    return f"{key_of(link)}:{watch.conversation or ''}"


def watch_of(db: Session, link: Link | None) -> WatchRow | None:
    watch = db.get(WatchRow, link.repo) if link and link.kind == "pull" else None
    return watch if watch and link and watch.forge == link.forge else None


async def posts_by_hand(services: Services, review: Review) -> bool:
    """False where a watch posts every finding, or none."""
    if not (review.link and (watch := await services.ledger.read(watch_of, review.link))):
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


def why_skipped(pull: PullRequest) -> str | None:
    labelled = SKIP_LABEL in (label.lower() for label in pull.labels)
    reasons = {
        "closed": pull.state != "open",
        "label": labelled,
        "bot": pull.author.is_bot or memory_file.is_ours(pull),
        "draft": pull.draft,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def observe(
    db: Session, pull: PullRequest, now: datetime, settling: timedelta, *, was_touched: bool = True
) -> None:
    """Queue what this state of a pull request calls for."""
    if pull.state != "open" and db.get(PullRow, key_of(pull.link)) is None:
        return
    row, watch = row_of(db, pull.link), watch_of(db, pull.link)
    # Only a team's rule can be broken by a title.
    is_retitled = row.title not in (None, pull.title) and row.review_id
    had_rules = is_retitled and db.get_one(ReviewRow, row.review_id).report.get("in_scope")
    if had_rules or row.base not in (None, pull.base_branch):
        row.head, row.first_on_base = None, (db.exec(select(func.max(ReviewRow.id))).one() or 0) + 1
    before, row.state = (row.state, row.sha, row.pushes, row.unreviewed), pull.state
    row.sha, row.base, row.title = pull.sha, pull.base_branch, pull.title
    if reason := why_skipped(pull):
        row.head, row.unreviewed = None, reason
    elif pull.sha != row.head:
        row.head, row.unreviewed, row.pushes = pull.sha, None, row.pushes + 1
        queue_push(db, row, now, now + settling)
    is_news = before != (row.state, row.sha, row.pushes, row.unreviewed)
    # Whoever touched it may have resolved a thread, which no list shows.
    if (row.review_id or (watch and watch.status != "off")) and (
        is_news or (was_touched and row.state == "open")
    ):
        queue_sync(db, row.key, now)


def is_current(pull: PullRow, review: Review) -> bool:
    """Whether this review is of the pull request's head, against its present base."""
    return review.sha == (pull.sha or pull.head) and review.number >= (pull.first_on_base or 0)


def next_try(services: Services, since: datetime) -> datetime:
    """Soon at first, and less often the longer that something has waited."""
    now, soonest = services.clock.now(), timedelta(seconds=services.settings.watch_seconds)
    return now + max(min((now - since) / 4, _LONGEST_WAIT), soonest)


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
        news = short_hash(review.status, review.tokens, review.report.diff_alone, len(review.findings))
        inbox.add(db, [Job(f"review:{review.number}:deliver:{news}", "review", key, payload)], now)


def is_delivery_next(db: Session, job: Job) -> bool:
    """The first review's message starts the thread that the later ones join."""
    waiting = select(JobRow.payload).where(
        JobRow.kind == "review", JobRow.lane == job.lane, ~col(JobRow.done)
    )
    return all(payload["review"] >= job.payload["review"] for payload in db.exec(waiting))


def unshared_verdicts(db: Session) -> dict[str, dict[str, int]]:
    """For each open pull request whose verdicts have changed, the last one on each of its findings.

    A rejection of the same code elsewhere is given as a negative number.
    """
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
    # A review in the terminal, or in another channel, can close a finding too.
    later = select(PullRow.key, func.max(ReviewRow.id)).where(
        *is_live, ReviewRow.subject == PullRow.subject, col(ReviewRow.id) > PullRow.review_id,
        ReviewRow.status != "queued",
    )  # fmt: skip
    for key, number in db.exec(later.group_by(col(PullRow.key))) if known else ():
        current[key]["review"] = number
    held = select(PullRow.key, MoveRow.finding, MoveRow.cause).where(
        *is_live,
        ReviewRow.subject == PullRow.subject,
        MoveRow.review_id == ReviewRow.id,
        MoveRow.event == "held",
    )
    causes = {(key, finding): cause for key, finding, cause in db.exec(held.order_by(col(MoveRow.id)))}
    lasting = (
        lasting_rejections(db, among(VerdictRow.finding, filter(None, causes.values()))) if causes else {}
    )
    for (key, finding), cause in causes.items():
        if cause in lasting:
            current[key].setdefault(str(finding), -lasting[cause].id)
    return {key: verdicts for key, verdicts in current.items() if verdicts != known[key]}


def share_verdicts(db: Session, now: datetime) -> None:
    """Have each pull request show its new verdicts, wherever they were given."""
    for key, verdicts in unshared_verdicts(db).items():
        row = db.get_one(PullRow, key)
        # Giving or undoing a verdict redraws Slack at once, but forgetting what one left does not.
        lifted = [int(number) for number, was in row.verdicts.items() if was < 0 and number not in verdicts]
        row.verdicts = verdicts
        queue_sync(db, key, now)
        queue_redraw(db, lifted, now)


def queue_due_syncs(db: Session, now: datetime) -> None:
    due = select(PullRow).where(col(PullRow.sync_at) <= now, PullRow.state == "open")
    for row in db.exec(due).all():
        row.sync_at = None
        queue_sync(db, row.key, now)
