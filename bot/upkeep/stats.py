"""Counts of reviews and verdicts, by week and by kind. Never by person."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import select as core_select
from sqlmodel import Session, col, func, select

from bot.caller import Caller
from bot.memory.drafts import clean_repo
from bot.memory.records import Viewer
from bot.memory.words import count, table
from bot.review.records import to_review
from bot.review.report import Review
from bot.store.tables import FindingRow, MemoryRow, ReviewRow
from bot.upkeep import worth
from bot.watch.outcomes import at_merges

_OUTCOMES = ("fixed", "dismissed", "ignored")
_BAR = 20
_MOST_ROWS = 15
_Tallies = dict[str, Counter[str]]


def week_of(moment: datetime) -> str:
    """The date of its Monday."""
    return (moment.date() - timedelta(days=moment.weekday())).isoformat()


def share(tally: Counter[str]) -> float | None:
    return round(tally["fixed"] / tally.total(), 3) if tally.total() else None


def _row(tally: Counter[str]) -> dict[str, Any]:
    return {"acted_on": share(tally), **{outcome: tally[outcome] for outcome in _OUTCOMES}}


def _rows(name: str, tallies: Iterable[tuple[str, Counter[str]]]) -> list[dict[str, Any]]:
    return [{name: key, **_row(tally)} for key, tally in tallies]


def _largest_first(tallies: Mapping[str, Counter[str]]) -> list[tuple[str, Counter[str]]]:
    return sorted(tallies.items(), key=lambda item: (-item[1].total(), item[0]))


@dataclass(slots=True)
class Outcomes:
    """What had become of findings when their pull requests were merged."""

    total: Counter[str] = field(default_factory=Counter)
    by_week: _Tallies = field(default_factory=lambda: defaultdict(Counter))
    """By the week of the merge."""
    by_kind: _Tallies = field(default_factory=lambda: defaultdict(Counter))
    by_memory: _Tallies = field(default_factory=lambda: defaultdict(Counter))

    def as_json(self) -> dict[str, Any]:
        return _row(self.total) | {
            "by_week": _rows("week", sorted(self.by_week.items())),
            "by_kind": _rows("kind", _largest_first(self.by_kind)),
            "by_memory": _rows("memory", _largest_first(self.by_memory)),
        }

    def summary(self) -> str:
        total = self.total
        if not total:
            return ""
        return (
            f"Acted on: {share(total):.0%} · {total['fixed']:,} of {count(total.total(), 'finding')} fixed "
            f"before merging · {total['dismissed']:,} dismissed · {total['ignored']:,} ignored"
        )

    def tables(self, last_weeks: int) -> list[str]:
        figures = self.as_json()
        groups = (figures[name][:_MOST_ROWS] for name in ("by_kind", "by_memory"))
        tables = [table([r | {"acted_on": f"{r['acted_on']:.0%}"} for r in rows]) for rows in groups if rows]
        return [self._chart(last_weeks), *tables] if self.total else []

    def _chart(self, last_weeks: int) -> str:
        lines = ["acted on, by week of merge"]
        for week, tally in sorted(self.by_week.items())[-last_weeks:]:
            part = share(tally) or 0
            bar = ("█" * round(part * _BAR)).ljust(_BAR, "░")
            lines.append(f"{week}  {bar} {part:4.0%}  {tally['fixed']} of {tally.total()}")
        return "\n".join(lines)


def collect_outcomes(db: Session, viewer: Viewer, repo: str | None, since: datetime | None) -> Outcomes:
    figures = Outcomes()
    forgotten = {
        f"M{n}" for n in db.exec(select(MemoryRow.id).where(col(MemoryRow.forgotten_by).is_not(None)))
    }
    for row in at_merges(db, since):
        if viewer.reaches(row.repo, row.conversation) and repo in (None, row.repo):
            cited = (figures.by_memory[key] for key in row.memory_ids if key not in forgotten)
            for tally in (figures.total, figures.by_week[week_of(row.at)], figures.by_kind[row.kind], *cited):
                tally[row.outcome] += 1
    return figures


@dataclass(slots=True)
class Tally:
    findings: int = 0
    accepted: int = 0
    rejected: int = 0
    repeated_rejections: int = 0
    """Of a kind that was already rejected in an earlier review of the same repository."""
    muted: int = 0

    @property
    def open(self) -> int:
        return self.findings - self.accepted - self.rejected


@dataclass(slots=True)
class Stats:
    outcomes: Outcomes = field(default_factory=Outcomes)
    reviews: int = 0
    tokens: int = 0
    average_risk: int = 0
    total: Tally = field(default_factory=Tally)
    by_kind: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    by_week: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    """Keyed by the date of each week's Monday, in UTC."""
    by_confidence: dict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """By tenth, with doubtful findings too, so that a team can see where to put its floor."""
    week_reviews: Counter[str] = field(default_factory=Counter)
    week_tokens: Counter[str] = field(default_factory=Counter)

    def weeks(self) -> list[dict[str, Any]]:
        return [
            {"week": week, "reviews": reviews, **asdict(self.by_week[week]), "tokens": self.week_tokens[week]}
            for week, reviews in sorted(self.week_reviews.items())
        ]

    def kinds(self) -> list[dict[str, Any]]:
        ordered = sorted(self.by_kind.items(), key=lambda item: (-item[1].findings - item[1].muted, item[0]))
        return [{"kind": kind, **asdict(tally)} for kind, tally in ordered]

    def confidences(self) -> list[dict[str, Any]]:
        return [
            {"confidence": f"{tenth / 10:.1f}-{(tenth + 1) / 10:.1f}", "findings": n["all"],
             "accepted": n["accept"], "rejected": n["reject"],
             "acceptance": f"{n['accept'] / judged:.0%}" if judged else None}
            for tenth, n in sorted(self.by_confidence.items(), reverse=True)
            for judged in [n["accept"] + n["reject"]]
        ]  # fmt: skip

    def as_json(self) -> dict[str, Any]:
        return {
            "acted_on": share(self.outcomes.total),
            "outcomes": self.outcomes.as_json(),
            "reviews": self.reviews,
            **asdict(self.total),
            "open": self.total.open,
            "tokens": self.tokens,
            "average_risk": self.average_risk,
            "by_week": self.weeks(),
            "by_kind": self.kinds(),
            "by_confidence": self.confidences(),
        }

    def tables(self, last_weeks: int = 52) -> list[str]:
        def narrow(row: Mapping[str, Any]) -> dict[str, Any]:
            return {
                name.removesuffix("_rejections"): "-" if cell is None else cell for name, cell in row.items()
            }

        groups = (self.weeks()[-last_weeks:], self.kinds(), self.confidences())
        return [*self.outcomes.tables(last_weeks), *(table([*map(narrow, rows)]) for rows in groups if rows)]

    def summary(self) -> str:
        total, judged = self.total, self.total.accepted + self.total.rejected
        counts = (
            f"Reviews {self.reviews:,} · findings {total.findings:,} · accepted {total.accepted:,} · "
            f"rejected {total.rejected:,} · repeated rejections {total.repeated_rejections:,} · "
            f"muted {total.muted:,}"
        )
        rate = (
            f"\nAccepted: {total.accepted:,} of {judged:,} with "
            f"a verdict ({total.accepted / max(judged, 1):.0%})."
        )
        return "\n".join(filter(None, [self.outcomes.summary(), counts + rate if judged else counts]))


def _columns(row: type[ReviewRow | FindingRow], names: str) -> Any:
    """Whole rows would take several times as long to load."""
    return core_select(*(getattr(row, name) for name in names.split()))


def collect(db: Session, viewer: Viewer, repo: str | None = None, since: datetime | None = None) -> Stats:
    stats, weeks, risks = Stats(collect_outcomes(db, viewer, repo, since)), {}, 0
    done = _columns(ReviewRow, "id repo conversation created_at tokens risk")
    done = done.where(col(ReviewRow.status).not_in(["queued", "refused"]))
    for review in db.connection().execute(done.where(ReviewRow.created_at >= since) if since else done):
        if viewer.reaches(review.repo, review.conversation) and repo in (None, review.repo):
            weeks[review.id] = week = week_of(review.created_at)
            stats.week_reviews[week] += 1
            stats.week_tokens[week] += review.tokens
            risks += review.risk
    stats.reviews, stats.tokens = len(weeks), stats.week_tokens.total()
    stats.average_risk = round(risks / len(weeks)) if weeks else 0

    verdicts = worth.standing_verdicts(db)
    first_rejected: dict[tuple[str | None, str], int] = {}
    findings = _columns(FindingRow, "number review_id repo kind state confidence").where(FindingRow.first)
    for finding in db.connection().execute(findings.order_by(FindingRow.review_id)):
        if finding.review_id not in weeks:
            continue
        if finding.confidence is not None and finding.state in ("open", "doubtful"):
            stats.by_confidence[min(int(finding.confidence * 10), 9)].update(
                ["all", verdicts.get(finding.number, "")]
            )
        verdict = verdicts.get(finding.number) if finding.state == "open" else None
        repeated = verdict == "reject" and (
            first_rejected.setdefault((finding.repo, finding.kind), finding.review_id) < finding.review_id
        )
        for tally in (stats.total, stats.by_kind[finding.kind], stats.by_week[weeks[finding.review_id]]):
            tally.findings += finding.state == "open"
            tally.muted += finding.state == "muted"
            tally.accepted += verdict == "accept"
            tally.rejected += verdict == "reject"
            tally.repeated_rejections += repeated
    return stats


def recent(db: Session, viewer: Viewer, requester_id: str, limit: int) -> list[tuple[Review, int]]:
    """The latest public reviews and this person's own private ones, each with its count of findings."""
    mine = col(ReviewRow.requester).endswith(f"<{requester_id}>", autoescape=True)
    interrupted = (col(ReviewRow.status) == "queued") & col(ReviewRow.channel).is_(None)
    query = select(ReviewRow).where(
        col(ReviewRow.conversation).is_(None) | mine, ReviewRow.status != "refused", ~interrupted
    )
    rows = [
        row
        for row in db.exec(query.order_by(col(ReviewRow.id).desc()).limit(200))
        if viewer.may_use(row.repo)
    ]
    shown = select(func.count()).select_from(FindingRow).where(FindingRow.state == "open")
    return [
        (to_review(row), db.exec(shown.where(FindingRow.review_id == row.id)).one()) for row in rows[:limit]
    ]


async def statistics(caller: Caller, repo: str | None = None, since: datetime | None = None) -> Stats:
    caller.actor.require_repo(repo := clean_repo(repo))
    return await caller.services.ledger.read(collect, caller.viewer, repo, since)


async def recent_reviews(caller: Caller, limit: int) -> list[tuple[Review, int]]:
    return await caller.services.ledger.read(recent, caller.viewer, caller.actor.id, limit)
