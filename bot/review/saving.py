"""Settling a review in one transaction: identities, dismissals, mutes, history and counts of use."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from sqlmodel import Session, col, func, insert, or_, select, update

from bot.memory.forgetting import Forgotten
from bot.memory.quoting import without_quotes
from bot.memory.rows import forgotten_among
from bot.review import coverage, dismissals
from bot.review.findings import WAIVER, Finding, risk
from bot.review.identity import group_key, match_earlier
from bot.review.records import FINDING_COLUMNS, latest_sightings, load_review, to_review
from bot.review.report import Report, Review, Status
from bot.review.work import Work
from bot.store.tables import FindingRow, MemoryRow, ReviewRow, VerdictRow

_BATCH = 1000


def save(db: Session, work: Work) -> Review:
    """Findings saved by an earlier attempt stay as they are: people may have acted on them."""
    review, report = work.review, coverage.report_of(work)
    row = db.get_one(ReviewRow, review.number)
    reviews = select(ReviewRow.id).where(ReviewRow.subject == review.subject)
    earlier = latest_sightings(db, col(FindingRow.review_id).in_(reviews))
    saved = set(db.exec(select(FindingRow.number).where(FindingRow.review_id == review.number)))
    gone = forgotten_among(db, report.recalled)
    findings = _without_forgotten(db, work, gone)

    pairs = zip(findings, match_earlier(findings, earlier), strict=True)
    added = _identified(db, review, [(new, old) for new, old in pairs if not (old and old.number in saved)])
    for start in range(0, len(added), _BATCH):
        rows = [_columns(finding, review) for finding in added[start : start + _BATCH]]
        db.connection().execute(insert(FindingRow), rows)
    _count_use(db, work, report.recalled, added, first_attempt=row.status == "queued")

    current = load_review(db, review.number) if saved else to_review(row, added)
    report = report.without(gone)
    report.gone = _no_longer_reported(db, current, report)
    row.report, row.status, row.error = report.model_dump(), _status(report, current.findings), None
    row.model, row.resume_at = work.model, work.resume_at
    row.risk = risk(finding.severity for finding in current.having("open"))
    return to_review(row, current.findings)


def _status(report: Report, findings: Sequence[Finding]) -> Status:
    if any(file.unread for file in report.files):
        return "partial"
    return "complete" if findings or any(file.read_by for file in report.files) else "nothing_to_review"


def _without_forgotten(db: Session, work: Work, gone: set[str]) -> list[Finding]:
    """Drop what rests on a memory that was forgotten while the review ran, and offer no forgotten lesson."""
    findings, request = [f for each in work.files for f in each.findings], work.review.request
    lessons, forgotten = {finding.lesson for finding in findings if finding.lesson}, Forgotten(db)
    unwanted = {
        lesson for lesson in lessons if forgotten.bars_lesson(lesson, request.repo, request.conversation)
    }
    if not (gone or unwanted):
        return findings
    said = [text for m in work.memories.values() if m.id in gone for text in (m.text, m.rationale) if text]

    def rests_on_it(finding: Finding) -> bool:
        words = "\n".join(
            filter(None, [finding.message, finding.suggestion, finding.lesson, finding.replacement])
        )
        return bool(gone & set(finding.memory_ids)) or without_quotes(words, said) != words

    return [
        replace(
            finding,
            memory_ids=tuple(key for key in finding.memory_ids if key not in gone),
            lesson=None if finding.lesson in unwanted else finding.lesson,
        )
        for finding in findings
        if finding.rule not in gone and not (finding.origin == "model" and rests_on_it(finding))
    ]


def _identified(
    db: Session, review: Review, pairs: Sequence[tuple[Finding, Finding | None]]
) -> list[Finding]:
    number = db.exec(select(func.max(FindingRow.number))).one() or 0
    rejected = dismissals.of_subject(db, review) if any(old for _, old in pairs) else {}
    settled = dismissals.Settled(db, review)
    history = {topic: _history(db, review, topic) for topic in {finding.topic for finding, _ in pairs}}
    leads: dict[str, int] = {}
    result = []
    for finding, old in pairs:
        if finding.state != "muted" and (person := settled.by(finding)):
            finding = replace(finding, state="dismissed", dismissed_by=person)
        raised, accepted = history[finding.topic]
        if old is None:
            number += 1
            finding = replace(finding, number=number, lead=leads.setdefault(group_key(finding), number))
        else:
            finding = replace(finding, number=old.number, lead=old.lead, first=False, published=old.published)
            if old.number in rejected:
                finding = replace(
                    finding, state="dismissed", muted_by=None, dismissed_by=rejected[old.number]
                )
            elif old.restored and finding.state != "dismissed":
                finding = replace(finding, state="open", muted_by=None, restored=True)
        result.append(replace(finding, raised_before=raised, accepted_before=accepted) if raised else finding)
    return result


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


def _count_use(
    db: Session, work: Work, recalled: list[str], added: Sequence[Finding], *, first_attempt: bool
) -> None:
    def change(numbers: Iterable[int], **values: Any) -> None:
        if chosen := list(numbers):
            alive = col(MemoryRow.forgotten_by).is_(None)
            db.exec(update(MemoryRow).where(col(MemoryRow.id).in_(chosen), alive).values(values))

    new = [finding for finding in added if finding.first]
    for key, times in Counter(key for f in new if f.state == "open" for key in f.memory_ids).items():
        change([int(key[1:])], times_cited=MemoryRow.times_cited + times)
    for key, times in Counter(f.muted_by for f in new if f.muted_by and f.muted_by != WAIVER).items():
        change([int(key[1:])], times_hidden=MemoryRow.times_hidden + times)
    if not first_attempt:
        return
    fired, gone = coverage.checks_fired(work), coverage.paths_gone(work)
    change((int(key[1:]) for key in recalled), times_recalled=MemoryRow.times_recalled + 1)
    change((key for key in fired if fired[key]), quiet_reviews=0)
    change((key for key in fired if not fired[key]), quiet_reviews=MemoryRow.quiet_reviews + 1)
    for evidence in set(gone.values()):
        change((key for key in gone if gone[key] == evidence), paths_gone=evidence)


def restore(db: Session, number: int, lead: int) -> None:
    """Bring back a group of muted or doubtful findings. Later reviews of the same subject show them too."""
    group = select(FindingRow).where(FindingRow.review_id == number, FindingRow.lead == lead)
    for row in db.exec(group.where(col(FindingRow.state).in_(["muted", "doubtful"]))):
        row.state, row.muted_by, row.restored = "open", None, True
    db.flush()
    shown = load_review(db, number).having("open")
    db.get_one(ReviewRow, number).risk = risk(finding.severity for finding in shown)
