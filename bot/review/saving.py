"""Settling a review in one transaction: identities, dismissals, mutes, history and counts of use."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from sqlmodel import Session, col, delete, func, insert, or_, select, update

from bot.memory.actors import name_of
from bot.memory.forgetting import Forgotten
from bot.memory.quoting import without_quotes
from bot.memory.rows import forgotten_among
from bot.review import coverage, fates
from bot.review.dismissals import Rejections
from bot.review.findings import WAIVER, Finding, risk
from bot.review.followup import Followed
from bot.review.identity import group_key, match_earlier
from bot.review.records import FINDING_COLUMNS, load_review, to_review
from bot.review.report import Review
from bot.review.work import Work
from bot.store.queries import among
from bot.store.tables import FindingRow, MemoryRow, ReviewRow, VerdictRow

_BATCH = 1000
_LASTING = ("number", "lead", "published", "restored", "raised_before", "accepted_before")


def save(db: Session, work: Work, followed: Followed) -> Review:
    """Findings saved by an earlier attempt stay as they are: people may have acted on them."""
    review, report = work.review, coverage.report_of(work)
    row = db.get_one(ReviewRow, review.number)
    followed.store(db, redraw=not review.request.channel)
    earlier = {fate.finding.number: fate for fate in fates.of_subject(db, review.subject)}
    closed = [number for number, fate in earlier.items() if fate.closing]
    own = col(FindingRow.review_id) == review.number
    # An earlier attempt may have carried a finding that this one has seen fixed.
    db.exec(delete(FindingRow).where(own, among(FindingRow.number, closed), ~col(FindingRow.first)))
    saved = set(db.exec(select(FindingRow.number).where(own)))
    gone = forgotten_among(db, report.recalled)
    findings = _without_forgotten(db, work, gone)

    # The follow-up leaves out doubtful findings, and those of a review that ran at the same time.
    others = [fate.finding for number, fate in earlier.items() if number not in followed.followed]
    matches = iter(match_earlier([finding for finding in findings if not finding.number], others))
    numbers = [f.number or (old.number if (old := next(matches)) else 0) for f in findings]
    pairs = [(finding, earlier.get(number)) for finding, number in zip(findings, numbers, strict=True)]
    pairs += [(_as_stored(each, earlier[each.number]), earlier[each.number]) for each in followed.carried]
    added = _identified(
        db, review, [(new, old) for new, old in pairs if not (old and old.finding.number in saved)]
    )
    for start in range(0, len(added), _BATCH):
        rows = [_columns(finding, review) for finding in added[start : start + _BATCH]]
        db.connection().execute(insert(FindingRow), rows)
    _count_use(db, work, report.recalled, added, first_attempt=row.status == "queued")

    current = load_review(db, review.number) if saved else to_review(row, added)
    report = report.without(gone)
    ended = [fate for fate in earlier.values() if fate.closing and fate.closing.review_id == review.number]
    report.gone = [fate.finding.number for fate in ended if fate.was_shown]
    report.fixed = [fate.finding.number for fate in ended if fate.was_shown and fate.in_code == "fixed"]
    report.unasked, report.can_continue = followed.unasked, report.can_continue or bool(followed.unasked)
    row.report, row.status, row.error = (
        report.model_dump(),
        coverage.status_of(report, current.findings),
        None,
    )
    row.model, row.resume_at = work.model, work.resume_at
    row.risk = risk(finding.severity for finding in current.having("open"))
    return to_review(row, current.findings)


def _as_stored(carried: Finding, fate: fates.Fate) -> Finding:
    """With the words that the ledger has now, since a memory that they quote may have just been forgotten."""
    now = fate.finding
    cited = tuple(key for key in carried.memory_ids if key in now.memory_ids)
    return replace(
        carried, message=now.message, suggestion=now.suggestion, lesson=now.lesson, memory_ids=cited,
        replacement=carried.replacement and now.replacement,
    )  # fmt: skip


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
    db: Session, review: Review, pairs: Sequence[tuple[Finding, fates.Fate | None]]
) -> list[Finding]:
    """Each with its number, its group, and the rejection that holds on it."""
    number = db.exec(select(func.max(FindingRow.number))).one() or 0
    rejections = Rejections(db, review, [finding for finding, _ in pairs])
    history = {topic: _history(db, review, topic) for topic in {f.topic for f, old in pairs if not old}}
    leads: dict[str, int] = {}
    result = []
    for finding, fate in pairs:
        own = fate and fate.verdict
        held = None if own or finding.state == "muted" else rejections.of(finding)
        if rejection := own if own and own.verdict == "reject" else held:
            finding = replace(
                finding, state="dismissed", muted_by=None, dismissed_by=name_of(rejection.person)
            )
        if fate is None:
            number, (raised, accepted) = number + 1, history[finding.topic]
            lead = leads.setdefault(group_key(finding), number)
            finding = replace(
                finding, number=number, lead=lead, raised_before=raised, accepted_before=accepted
            )
        else:
            old = fate.finding
            finding = replace(finding, first=False, **{name: getattr(old, name) for name in _LASTING})
            if old.restored and not rejection:
                finding = replace(finding, state="open", muted_by=None)
        if (cause := held.finding if held else None) != (fate.holder if fate else None):
            db.add(fates.move(finding.number, "held", review, review.created_at, cause=cause))
        result.append(finding)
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
