"""The share of findings that were acted on before their pull request was merged."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from sqlmodel import Session, col, select

from bot.memory.records import Viewer
from bot.memory.words import count, table
from bot.store.pull_tables import OutcomeRow
from bot.store.tables import MemoryRow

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
    figures, query = Outcomes(), select(OutcomeRow)
    forgotten = {
        f"M{n}" for n in db.exec(select(MemoryRow.id).where(col(MemoryRow.forgotten_by).is_not(None)))
    }
    for row in db.exec(query.where(OutcomeRow.at >= since) if since else query):
        if viewer.reaches(row.repo, row.conversation) and repo in (None, row.repo):
            cited = (figures.by_memory[key] for key in row.memory_ids if key not in forgotten)
            for tally in (figures.total, figures.by_week[week_of(row.at)], figures.by_kind[row.kind], *cited):
                tally[row.outcome] += 1
    return figures
