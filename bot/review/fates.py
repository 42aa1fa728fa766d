"""A finding's life: open, fixed, dismissed, no longer in its change, or ignored at the merge.

Each move is stored with its evidence, and a finding's state is where its moves and its verdicts lead. Every
surface and the statistics read it from here.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

from sqlalchemy.orm import aliased
from sqlmodel import Session, col, func, select

from bot.memory.actors import name_of
from bot.review.findings import Finding, risk, worst_first
from bot.review.records import load_review, to_finding
from bot.review.report import Review
from bot.store.queries import among
from bot.store.tables import FindingRow, MemoryRow, MoveRow, ReviewRow, VerdictRow

State = Literal["open", "fixed", "dismissed", "left", "ignored"]
Event = Literal["fixed", "left", "returned", "held", "merged", "kept", "claimed"]
"""`held`: a rejection of the same code elsewhere covers it. `kept`: the model was asked, and showed no fix.
`claimed`: a person says that it is fixed, which is no evidence.
"""

_NEXT: dict[tuple[State, str], State] = {
    ("open", "fixed"): "fixed",
    ("open", "left"): "left",
    ("open", "merged"): "ignored",
    ("ignored", "fixed"): "fixed",  # The last push can be read after the merge.
    ("ignored", "left"): "left",
    ("fixed", "returned"): "open",
    ("left", "returned"): "open",
}
"""Any other event leaves the state as it is. A rejection overrides it, for as long as that stands."""

_WORDS = {
    "fixed": "Fixed in {}.",
    "left": "No longer in this change, as of {}.",
    "still_there": "The problem is still there in {}.",
    "unsure": "I could not confirm a fix in {}, so this stays open.",
    "unchanged": "Nothing has changed between this finding and {}, so it stays open.",
}


@dataclass(frozen=True, slots=True)
class Fate:
    finding: Finding
    """As it was last seen."""
    first_review: int
    last_review: int
    repo: str | None
    conversation: str | None
    was_shown: bool
    """False if every review muted it, doubted it or found it dismissed."""
    moves: Sequence[MoveRow]
    verdict: VerdictRow | None
    """The last one that was given on it."""
    holding: VerdictRow | None
    """A rejection of the same code elsewhere."""

    @property
    def rejection(self) -> VerdictRow | None:
        verdict = self.verdict or self.holding
        return verdict if verdict and verdict.verdict == "reject" else None

    @property
    def holder(self) -> int | None:
        """The finding whose rejection covered this one, when it was last reviewed."""
        return held.cause if (held := self.last("held")) else None

    @property
    def state(self) -> State:
        in_code = self.in_code
        is_muted = self.finding.state == "muted" and in_code in ("open", "ignored")
        # People resolve a thread when they push its fix, too.
        is_rejected = self.rejection and not (in_code == "fixed" and self.rejection.reach == "change")
        return "dismissed" if is_rejected or is_muted else in_code

    @property
    def in_code(self) -> State:
        """Its state, if nobody had rejected it."""
        state: State = "open"
        for move in self.moves:
            state = _NEXT.get((state, move.event), state)
        return state

    @property
    def closing(self) -> MoveRow | None:
        """The move that made it `fixed` or `left`."""
        return self.last(state) if (state := self.in_code) in ("fixed", "left") else None

    @property
    def merged_at(self) -> datetime | None:
        return merged.at if (merged := self.last("merged")) else None

    @property
    def answer(self) -> MoveRow | None:
        """The move that kept it open after the last time that someone called it fixed."""
        asked = self.last("claimed", "returned")
        later = (move for move in self.moves if asked and asked.event == "claimed" and move.id > asked.id)
        return None if self.closing else next((move for move in later if move.event == "kept"), None)

    @property
    def words(self) -> str:
        """How it was closed, or why it was not when someone called it fixed. Otherwise empty."""
        if (move := self.closing or self.answer) is None:
            return ""
        commit = move.sha[:7] if move.sha else f"R{move.review_id}"
        if move.event == "left" and move.reason:
            return f"Closed in {commit}: {move.reason}."
        return _WORDS[move.reason or move.event].format(commit)

    def last(self, *events: str) -> MoveRow | None:
        return next((move for move in reversed(self.moves) if move.event in events), None)


def move(finding: int, event: Event, review: Review, now: datetime, **evidence: Any) -> MoveRow:
    return MoveRow(finding=finding, event=event, review_id=review.number, sha=review.sha, at=now, **evidence)


def of_findings(db: Session, numbers: Iterable[int]) -> list[Fate]:
    return _load(db, among(FindingRow.number, numbers))


def of_subject(db: Session, subject: str) -> list[Fate]:
    """Of all that the reviews of one pull request or paste have found."""
    return _load(db, col(FindingRow.review_id).in_(select(ReviewRow.id).where(ReviewRow.subject == subject)))


def having_had(db: Session, event: Event, since: datetime | None = None) -> list[Fate]:
    """Of the findings that were ever merged, or ever fixed, as they stand now."""
    numbers = select(MoveRow.finding).where(MoveRow.event == event)
    return _load(db, col(FindingRow.number).in_(numbers.where(MoveRow.at >= since) if since else numbers))


def _load(db: Session, chosen: Any) -> list[Fate]:
    numbers = select(FindingRow.number).where(chosen)
    spans = select(
        func.max(FindingRow.id).label("latest"),
        func.min(FindingRow.review_id).label("first_review"),
        func.count().filter(col(FindingRow.state) == "open").label("times_shown"),
    )
    span = spans.where(chosen).group_by(col(FindingRow.number)).subquery()
    latest = select(FindingRow, span.c.first_review, span.c.times_shown).where(FindingRow.id == span.c.latest)
    if not (rows := db.connection().execute(latest.order_by(col(FindingRow.number))).all()):
        return []
    moves = defaultdict(list)
    for each in db.exec(select(MoveRow).where(col(MoveRow.finding).in_(numbers)).order_by(col(MoveRow.id))):
        moves[each.finding].append(each)
    given = select(VerdictRow).where(col(VerdictRow.finding).in_(numbers)).order_by(col(VerdictRow.id))
    own = {verdict.finding: verdict for verdict in db.exec(given)}
    holders = {
        each.finding: each.cause for listed in moves.values() for each in listed if each.event == "held"
    }
    causes = list(filter(None, holders.values()))
    holding = lasting_rejections(db, among(VerdictRow.finding, causes)) if causes else {}

    def fate(row: Any) -> Fate:
        return Fate(
            to_finding(row), row.first_review, row.review_id, row.repo, row.conversation,
            bool(row.times_shown), moves[row.number], own.get(row.number),
            holding.get(holders.get(row.number) or 0),
        )  # fmt: skip

    return [*map(fate, rows)]


def lasting_rejections(db: Session, chosen: Any, now: datetime | None = None) -> dict[int, VerdictRow]:
    """By finding, the chosen verdicts that hold on their code beyond their own change.

    Where people disagree, the last verdict stands. Forgetting or disabling the memory that it left lifts it.
    """
    click = aliased(VerdictRow)
    query = (
        select(VerdictRow, MemoryRow)
        .join(
            click, (col(click.finding) == VerdictRow.click) & (col(click.person_id) == VerdictRow.person_id)
        )
        .outerjoin(MemoryRow, col(MemoryRow.id) == click.created)
        .where(chosen, click.click == VerdictRow.click)
        .order_by(col(VerdictRow.id))
    )
    last = {verdict.finding: (verdict, kept) for verdict, kept in db.exec(query)}
    return {
        number: verdict
        for number, (verdict, kept) in last.items()
        if verdict.verdict == "reject"
        and verdict.reach != "change"
        and kept
        and not (kept.forgotten_by or kept.disabled or (now and kept.until and kept.until <= now))
    }


def as_it_stands(review: Review, fates: Sequence[Fate], *, is_latest: bool) -> Review:
    """With the verdicts that were given or taken back since it was saved.

    One that stands for its whole subject also drops what has been closed, and gains whatever else is open.
    """
    by_number = {fate.finding.number: fate for fate in fates}

    def now(finding: Finding) -> Finding:
        if rejection := by_number[finding.number].rejection:
            return replace(finding, state="dismissed", muted_by=None, dismissed_by=name_of(rejection.person))
        return replace(finding, state="open", dismissed_by=None) if finding.state == "dismissed" else finding

    findings = [*map(now, review.findings)]
    if is_latest:
        own = {finding.number for finding in findings}
        others = (now(replace(fate.finding, first=False)) for n, fate in by_number.items() if n not in own)
        findings += (finding for finding in others if finding.state == "open")
        findings = [finding for finding in findings if not by_number[finding.number].closing]
    severities = (finding.severity for finding in findings if finding.state == "open")
    return replace(review, findings=tuple(sorted(findings, key=worst_first)), risk=risk(severities))


def current(db: Session, number: int, *, is_latest: bool = True) -> tuple[Review, list[Fate]]:
    """`as_it_stands`, from the ledger."""
    review = load_review(db, number)
    fates = of_subject(db, review.subject)
    return as_it_stands(review, fates, is_latest=is_latest), fates


def record_merge(db: Session, review: Review, now: datetime) -> None:
    shown = (fate for fate in of_subject(db, review.subject) if fate.was_shown and not fate.merged_at)
    db.add_all(move(fate.finding.number, "merged", review, now) for fate in shown)
