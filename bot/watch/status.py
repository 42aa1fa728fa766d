"""A pull request's commit status. It passes only for code that was read, or that the team chose to skip."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, select

from bot.caller import Caller
from bot.forges.links import Link
from bot.forges.types import StatusState
from bot.kinds import SEVERITIES, rank
from bot.memory.words import count
from bot.review import fates
from bot.review.findings import Finding
from bot.review.report import Review
from bot.store.pull_tables import PullRow, WatchRow
from bot.watch import tracking

_UNREVIEWED: dict[str | None, tuple[StatusState, str]] = {
    None: ("pending", "Waiting for its review"),
    "draft": ("pending", "Waiting until it is ready for review"),
    "outsider": ("pending", "Waiting for a member to say: @precedent review"),
    "bot": ("skipped", "Skipped: a bot's pull request is not reviewed"),
    "label": ("skipped", f"Skipped: it has the label {tracking.SKIP_LABEL}"),
}


@dataclass(frozen=True, slots=True)
class PullStatus:
    link: Link
    title: str | None
    state: StatusState
    words: str
    blocking: Sequence[Finding]


def blocking(review: Review | None, watch: WatchRow) -> list[Finding]:
    limit = next((rank(severity) for severity in SEVERITIES if severity == watch.status), len(SEVERITIES))
    return [
        finding for finding in (review.having("open") if review else ()) if rank(finding.severity) >= limit
    ]


def of(watch: WatchRow, pull: PullRow, review: Review | None) -> PullStatus | None:
    """`review` is its latest, as it stands. None for one that has not changed since the watch began."""
    grave = blocking(review, watch)
    findings = f"{count(len(grave), 'finding')} at {watch.status} or above"
    if grave and watch.post == "none":
        findings += f", such as {grave[0].id} ({grave[0].kind}) at {grave[0].where}"
    state, words = _UNREVIEWED.get(pull.unreviewed, _UNREVIEWED[None])
    if review and tracking.is_current(pull, review) and review.status != "queued":
        verdict = _of_review(review, findings if grave else count(len(review.having("open")), "finding"))
        # The label is the way past a review that could not be finished.
        state, words = (state, words) if (state, verdict[0]) == ("skipped", "error") else verdict
    elif not (pull.pushes or pull.unreviewed or review):
        return None
    if grave and state == "skipped":
        words = f"Skipped, but still open: {findings}"
    if grave and state != "pending":
        state = "failure"
    return PullStatus(Link(**pull.link), review.title if review else None, state, words, grave)


def _of_review(review: Review, findings: str) -> tuple[StatusState, str]:
    files = review.report.files
    if review.status == "refused":
        return "error", "Failed: this commit was not reviewed"
    if unread := sum(file.unread for file in files):
        return "error", f"Partial: {unread} of {count(len(files), 'file')} not fully read, {findings}"
    if review.model is None and review.status != "nothing_to_review":
        return "error", f"Partial: pattern checks only, logic not read, {findings}"
    return "success", f"Complete: {findings}"


async def of_open_pulls(caller: Caller) -> list[PullStatus]:
    """In the watched repositories that the caller may see. A watch with no status has them too."""

    def read(db: Session) -> list[PullStatus]:
        query = select(WatchRow, PullRow).where(WatchRow.repo == PullRow.repo, PullRow.state == "open")
        statuses = (
            of(watch, pull, fates.current(db, pull.review_id)[0] if pull.review_id else None)
            for watch, pull in db.exec(query.order_by(col(PullRow.key))).all()
            if caller.viewer.reaches(watch.repo, watch.conversation)
        )
        return list(filter(None, statuses))

    return await caller.services.ledger.read(read)
