"""Settling a review in one transaction: identities, dismissals, mutes, history and counts of use."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, func, insert, or_, select, update

from bot.memory.actors import name_of
from bot.memory.forgetting import Forgotten
from bot.memory.rows import forgotten_among
from bot.review.findings import Finding
from bot.review.identity import group_key, match_earlier
from bot.review.records import FINDING_COLUMNS, latest_sightings, load_review, to_review
from bot.review.report import Report, Review, Status
from bot.review.risk import risk
from bot.store.tables import FindingRow, MemoryRow, ReviewRow, VerdictRow

_BATCH = 1000


@dataclass(frozen=True, slots=True)
class Outcome:
    findings: Sequence[Finding]
    report: Report
    model: str | None
    resume_at: datetime | None
    checks_fired: Mapping[int, bool]
    """By memory number, for each taught check that had code to look at."""
    paths_gone: Mapping[int, str | None]
    """By memory number: how the diff removed its paths, or None where it shows them alive."""


def settle(db: Session, review: Review, outcome: Outcome) -> Review:
    """Findings saved by an earlier attempt stay as they are: people may have acted on them."""
    row = db.get_one(ReviewRow, review.number)
    reviews = select(ReviewRow.id).where(ReviewRow.subject == review.subject)
    earlier = latest_sightings(db, col(FindingRow.review_id).in_(reviews))
    saved = set(db.exec(select(FindingRow.number).where(FindingRow.review_id == review.number)))
    gone = forgotten_among(db, outcome.report.recalled)
    findings = _without_forgotten(db, review, outcome.findings, gone)
    pairs = zip(findings, match_earlier(findings, earlier), strict=True)
    added = _identified(db, review, [(new, old) for new, old in pairs if not (old and old.number in saved)])
    for start in range(0, len(added), _BATCH):
        rows = [_columns(finding, review) for finding in added[start : start + _BATCH]]
        db.connection().execute(insert(FindingRow), rows)
    _count_use(db, outcome, added, first_attempt=row.status == "queued")

    current = load_review(db, review.number) if saved else to_review(row, added)
    report = outcome.report.without(gone)
    report.gone = _no_longer_reported(db, current, report)
    row.report, row.model, row.resume_at, row.error = (
        report.model_dump(),
        outcome.model,
        outcome.resume_at,
        None,
    )
    row.status = status = _status(report, current.findings)
    row.risk = risk(finding.severity for finding in current.having("open"))
    return replace(
        current,
        report=report,
        model=row.model,
        resume_at=row.resume_at,
        error=None,
        status=status,
        risk=row.risk,
    )


def _status(report: Report, findings: Sequence[Finding]) -> Status:
    if any(file.unread for file in report.files):
        return "partial"
    return "complete" if findings or any(file.read_by for file in report.files) else "nothing_to_review"


def _without_forgotten(
    db: Session, review: Review, findings: Sequence[Finding], gone: set[str]
) -> list[Finding]:
    """Drop what rests on a memory that was forgotten while the review ran, and offer no forgotten lesson."""
    lessons = {finding.lesson for finding in findings if finding.lesson}
    forgotten, request = Forgotten(db), review.request
    unwanted = {
        lesson for lesson in lessons if forgotten.bars_lesson(lesson, request.repo, request.conversation)
    }
    if not (gone or unwanted):
        return list(findings)
    return [
        replace(
            finding,
            memory_ids=tuple(key for key in finding.memory_ids if key not in gone),
            lesson=None if finding.lesson in unwanted else finding.lesson,
        )
        for finding in findings
        if finding.rule not in gone and not (finding.origin == "model" and gone & set(finding.memory_ids))
    ]


def _identified(
    db: Session, review: Review, pairs: Sequence[tuple[Finding, Finding | None]]
) -> list[Finding]:
    number = db.exec(select(func.max(FindingRow.number))).one() or 0
    rejected = _rejections(db, review) if any(old for _, old in pairs) else {}
    history = {topic: _history(db, review, topic) for topic in {finding.topic for finding, _ in pairs}}
    leads: dict[str, int] = {}
    result = []
    for finding, old in pairs:
        raised, accepted = history[finding.topic]
        changes: dict[str, Any] = {"raised_before": raised, "accepted_before": accepted}
        if old is None:
            number += 1
            changes |= {"number": number, "lead": leads.setdefault(group_key(finding), number)}
        else:
            changes |= {"number": old.number, "lead": old.lead, "first": False, "published": old.published}
            if old.number in rejected:
                changes |= {"state": "dismissed", "muted_by": None, "dismissed_by": rejected[old.number]}
            elif old.restored:
                changes |= {"state": "open", "muted_by": None, "restored": True}
        result.append(replace(finding, **changes))
    return result


def _rejections(db: Session, review: Review) -> dict[int, str]:
    """Who rejected each finding of this subject. Where people disagree, the last verdict stands."""
    reviews = select(ReviewRow.id).where(ReviewRow.subject == review.subject)
    numbers = select(FindingRow.number).where(col(FindingRow.review_id).in_(reviews))
    verdicts = db.exec(
        select(VerdictRow).where(col(VerdictRow.finding).in_(numbers)).order_by(col(VerdictRow.id))
    )
    last = {verdict.finding: verdict for verdict in verdicts}
    return {number: name_of(v.person) for number, v in last.items() if v.verdict == "reject"}


def _history(db: Session, review: Review, topic: str) -> tuple[int, int]:
    if not review.request.use_memory:
        return 0, 0
    conversation = col(FindingRow.conversation)
    shown_here = (
        FindingRow.topic == topic,
        FindingRow.repo == review.request.repo,
        or_(conversation.is_(None), conversation == review.request.conversation),
        col(FindingRow.first),
        FindingRow.state == "open",
        FindingRow.review_id != review.number,
    )
    accepted = select(VerdictRow.id).where(
        VerdictRow.finding == FindingRow.number, VerdictRow.verdict == "accept"
    )
    counts = (
        select(func.count(), func.count().filter(accepted.exists()))
        .select_from(FindingRow)
        .where(*shown_here)
    )
    raised, agreed = db.exec(counts).one()
    return raised, agreed


def _columns(finding: Finding, review: Review) -> dict[str, Any]:
    place = {
        "review_id": review.number,
        "repo": review.request.repo,
        "conversation": review.request.conversation,
    }
    return {name: getattr(finding, name) for name in (*FINDING_COLUMNS, "topic")} | place


def _no_longer_reported(db: Session, review: Review, report: Report) -> list[int]:
    if review.previous is None:
        return []
    present = {finding.number for finding in review.findings}
    unread = {file.path for file in report.files if file.unread}
    before = load_review(db, review.previous).having("open")
    return [
        finding.number for finding in before if finding.number not in present and finding.path not in unread
    ]


def _count_use(db: Session, outcome: Outcome, added: Sequence[Finding], *, first_attempt: bool) -> None:
    def change(numbers: Iterable[int], **values: Any) -> None:
        if chosen := list(numbers):
            alive = col(MemoryRow.forgotten_by).is_(None)
            db.exec(update(MemoryRow).where(col(MemoryRow.id).in_(chosen), alive).values(values))

    new = [finding for finding in added if finding.first]
    for key, times in Counter(key for f in new if f.state == "open" for key in f.memory_ids).items():
        change([int(key[1:])], times_cited=MemoryRow.times_cited + times)
    for key, times in Counter(f.muted_by for f in new if f.muted_by).items():
        change([int(key[1:])], times_hidden=MemoryRow.times_hidden + times)
    if not first_attempt:
        return
    change((int(key[1:]) for key in outcome.report.recalled), times_recalled=MemoryRow.times_recalled + 1)
    change((key for key, fired in outcome.checks_fired.items() if fired), quiet_reviews=0)
    change(
        (key for key, fired in outcome.checks_fired.items() if not fired),
        quiet_reviews=MemoryRow.quiet_reviews + 1,
    )
    for evidence in set(outcome.paths_gone.values()):
        change((key for key, how in outcome.paths_gone.items() if how == evidence), paths_gone=evidence)


def restore(db: Session, number: int, lead: int) -> None:
    """Bring back a group of muted findings. Later reviews of the same subject show them too."""
    group = select(FindingRow).where(FindingRow.review_id == number, FindingRow.lead == lead)
    for row in db.exec(group.where(FindingRow.state == "muted")):
        row.state, row.muted_by, row.restored = "open", None, True
    db.flush()
    shown = load_review(db, number).having("open")
    db.get_one(ReviewRow, number).risk = risk(finding.severity for finding in shown)
