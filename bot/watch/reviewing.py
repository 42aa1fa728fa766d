"""Reviewing a watched pull request: after a push, or because a member asked there."""

import logging
from datetime import UTC, datetime, time, timedelta

from sqlmodel import Session, col, func, select

from bot.caller import Caller
from bot.errors import Refused
from bot.forges.types import PullRequest
from bot.memory import policy
from bot.review import records, reviews
from bot.review.report import WATCHER, Review, ReviewRequest
from bot.services import Services
from bot.store import inbox
from bot.store.inbox import Job
from bot.store.pull_tables import PullRow
from bot.store.retention import JOB_DAYS
from bot.store.tables import JobRow, ReviewRow
from bot.watch import tracking, watching
from bot.watch.polling import settling_time
from bot.watch.tracking import Tracked

_log = logging.getLogger(__name__)
_RETRIES = 8
_CAP_SPENT = "Today's token cap for pushes is spent. Ask me for a review, or I will go on tomorrow."


async def ask(caller: Caller, tracked: Tracked) -> None:
    """A member's own request. No skip and no cap applies, and it does not wait behind pushes."""
    key, state = tracked.pull.key, (await _observe(tracked)).state
    if state != "open":
        raise Refused(
            f"This pull request is {state}, so a review would have nothing to change here. "
            "Review its link in Slack or with `precedent review` to read the findings."
        )
    payload = {"pull": key, "requester": caller.actor.signature}
    job = Job(f"asked:{caller.job}", "pull", f"{key}:review", payload)
    await caller.write("ask", lambda db: inbox.add(db, [job], caller.now), "review")


async def review(tracked: Tracked, job: Job) -> datetime | None:
    """Returns when to go on, if the model's limit or an outage cut it short."""
    services, ledger, pull = tracked.services, tracked.services.ledger, tracked.pull
    is_superseded = job.payload.get("push", pull.pushes) != pull.pushes
    if (number := await ledger.read(_opened_by, job)) is None:
        if is_superseded or not ("requester" in job.payload or await _is_due(tracked, job)):
            return None
        cap = await watching.daily_cap(services, tracked.watch)
        number = await ledger.write(inbox.once, job.key, "open", lambda db: _open(db, tracked, job, *cap))
    elif is_superseded or (pull.review_id or 0) > number or pull.state != "open":
        await ledger.write(
            records.halt, number, "A newer push, or the closing of its pull request, ended it."
        )
        return None
    if job.failures >= _RETRIES:
        # While the whole forge is down this raises, so an outage is never taken for the review's failure.
        await tracked.forge.pull_request(tracked.link)
    again = _setback(services, await ledger.read(records.load_review, number)) is not None
    done = await reviews.run(services, number, retry=job.failures < _RETRIES, again=again)
    await ledger.write(_finish, tracked, done, job)
    await tracked.note_fault("review", setback := _setback(services, done))
    is_recent = services.clock.now() - done.created_at < timedelta(days=JOB_DAYS)
    is_retried = setback and (is_recent or tracked.watch.error)
    return done.resume_at or (tracking.next_try(services, done.created_at) if is_retried else None)


def _setback(services: Services, review: Review) -> str | None:
    """What kept a review from being all that it could be, if that may pass."""
    report = review.report
    if review.status == "refused":
        return f"could not be reviewed: {review.error}"
    if report.model_failed:
        reason = next((file.skipped for file in report.files if file.unread), None)
        return f"was not fully reviewed: {reason or 'the model failed'}"
    is_fresh = services.clock.now() - review.created_at < timedelta(days=1)
    if report.diff_alone and services.mirrors.enabled and is_fresh:
        return f"was reviewed without the repository: {report.diff_alone}"
    return None


async def give_up(tracked: Tracked, job: Job) -> None:
    services = tracked.services
    if number := await services.ledger.read(_opened_by, job):
        failed = await reviews.halt(services, number, "It failed. Ask for a review, or check the bot's log.")
        await services.ledger.write(_finish, tracked, failed, job)


async def follow(services: Services, review: Review) -> None:
    """Let a watched pull request show a review that was asked for in Slack."""
    if review.link and review.status != "refused":
        await services.ledger.write(adopt, review, services.clock.now())


def adopt(db: Session, review: Review, now: datetime) -> None:
    """Make it the review that its pull request shows, unless a later one is or its audience is another."""
    watch = tracking.watch_of(db, review.link)
    if not (watch and review.link and review.subject == tracking.subject_of(watch, review.link)):
        return
    row = tracking.row_of(db, review.link)
    if review.number >= (row.review_id or 0):
        row.review_id, row.subject = review.number, review.subject
        tracking.queue_sync(db, row.key, now)


def _opened_by(db: Session, job: Job) -> int | None:
    return db.get_one(JobRow, job.key).steps.get("open")


async def _observe(tracked: Tracked) -> PullRequest:
    """The pull request as it is now, which may be news."""
    services, pull = tracked.services, await tracked.forge.pull_request(tracked.link)

    def note(db: Session) -> None:
        tracking.observe(db, pull, services.clock.now(), settling_time(services), was_touched=False)

    await services.ledger.write(note)
    return pull


async def _is_due(tracked: Tracked, job: Job) -> bool:
    """Looks again, since much can change while a push settles."""
    services, key, pull = tracked.services, tracked.pull.key, await _observe(tracked)

    def is_wanted(db: Session) -> bool:
        row = db.get_one(PullRow, key)
        if row.pushes != job.payload["push"] or row.head is None:
            return False
        last = records.to_review(db.get_one(ReviewRow, row.review_id)) if row.review_id else None
        if not (last and tracking.is_current(row, last)) or last.status == "queued":
            return True
        is_unfinished = last.status == "partial" and (job.payload["again"] or last.report.can_continue)
        return bool(is_unfinished or _setback(services, last))

    def hold_back(db: Session) -> None:
        db.get_one(PullRow, key).unreviewed = "outsider"
        tracking.queue_sync(db, key, services.clock.now())

    if not await services.ledger.read(is_wanted):
        return False
    if not (is_members := await _is_members(tracked, pull)):
        await services.ledger.write(hold_back)
    return is_members


async def _is_members(tracked: Tracked, pull: PullRequest) -> bool:
    try:
        may_write = await tracked.forge.can_write(tracked.watch.repo, pull.author)
    except Refused as error:
        _log.warning("taking only forks for outsiders: %s", error)
        may_write = not pull.from_fork
    if not may_write:
        _log.info("%s is an outsider's, so it waits for a member to ask for a review", pull.link.label)
    return may_write


def _midnight(now: datetime) -> datetime:
    return datetime.combine(now.astimezone(UTC).date(), time(), UTC)


def _open(db: Session, tracked: Tracked, job: Job, cap: int, is_shared: bool) -> int:
    services, watch, now = tracked.services, tracked.watch, tracked.services.clock.now()
    requester, ceiling = job.payload.get("requester", WATCHER), services.settings.review_tokens
    if requester == WATCHER:
        # By the link, since a review takes the new name of a repository that was renamed.
        repository = "" if is_shared else tracked.link.label.removesuffix(tracked.link.ref)
        today = select(func.sum(ReviewRow.tokens)).where(
            ReviewRow.created_at >= _midnight(now),
            ReviewRow.requester == WATCHER,
            col(ReviewRow.label).startswith(repository, autoescape=True),
        )
        ceiling = min(ceiling, max(cap - (db.exec(today).one() or 0), 0))
    voice = policy.channel(db, watch.channel).voice or services.settings.voice
    request = ReviewRequest(requester, voice, channel=watch.channel, conversation=watch.conversation)
    return records.open_review(db, tracked.link, request, ceiling, now)


def _finish(db: Session, tracked: Tracked, review: Review, job: Job) -> None:
    services, now = tracked.services, tracked.services.clock.now()
    report, was_capped = review.report, review.ceiling < services.settings.review_tokens
    if was_capped and report.can_continue and not (report.model_failed or review.resume_at):
        records.halt(db, review.number, _CAP_SPENT)
        # A cap too small for any request must not bring the same review back every day.
        if review.tokens or not job.payload.get("again"):
            tracking.queue_push(db, tracked.pull, now, _midnight(now) + timedelta(days=1), again=True)
    row = db.get_one(ReviewRow, review.number)
    row.sha = row.sha or tracked.pull.sha or tracked.pull.head  # The commit that could not be fetched.
    adopt(db, review, now)
    tracking.queue_delivery(db, review, tracked.pull.key, now)
