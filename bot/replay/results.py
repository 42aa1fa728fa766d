"""Counting what a replay saw."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import accumulate
from typing import Any

from pydantic import BaseModel

# Running totals of repeat rejections, for a terminal and as SVG.


Series = Mapping[str, Sequence[int]]

_ROWS, _COLUMNS = 8, 60
_MARKS = {"off": "x", "on": "o"}
_COLOURS = {"off": "#b3261e", "on": "#1f6feb"}
_TITLE = "Repeat rejections, running total"


def text_chart(series: Series) -> str:
    length, top = len(series["off"]), max(1, *series["off"], *series["on"])
    rows, width = min(_ROWS, top), min(_COLUMNS, length)
    grid = [[" "] * width for _ in range(rows + 1)]
    for arm, totals in series.items():
        for column in range(width):
            row = grid[round(totals[(column + 1) * length // width - 1] * rows / top)]
            row[column] = _MARKS[arm] if row[column] == " " else "*"
    labels = {rows: str(top), 0: "0"}
    lines = [f"{labels.get(level, ''):>5} |{''.join(grid[level])}".rstrip() for level in range(rows, -1, -1)]
    return "\n".join(
        [f"{_TITLE} (x memory off, o memory on, * both)", *lines, f"      +{'-' * width} {length} changes"]
    )


def svg_chart(series: Series, source: str) -> str:
    length, top = max(len(series["off"]), 1), max(1, *series["off"], *series["on"])
    parts = [
        (
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 '
            '0 720 360" font-family="sans-serif" font-size="13">'
        ),
        '<rect width="720" height="360" fill="#fff"/>',
        f'<text x="60" y="26" font-size="16" font-weight="bold">{_TITLE}</text>',
        f'<text x="60" y="44" fill="#555">{escape(source)}</text>',
        '<path d="M60 60V320H580" fill="none" stroke="#888"/>',
        f'<text x="52" y="64" text-anchor="end">{top}</text><text x="52" y="324" text-anchor="end">0</text>',
        f'<text x="320" y="345" text-anchor="middle">{length} changes, in order</text>',
    ]
    for arm, totals in series.items():
        points = [
            (60 + 520 * step / length, 320 - 260 * total / top) for step, total in enumerate([0, *totals])
        ]
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        label_y = points[-1][1] + (-2 if arm == "off" else 12)
        parts += [
            f'<polyline points="{path}" fill="none" stroke="{_COLOURS[arm]}" stroke-width="2.5"/>',
            (
                f'<text x="588" y="{label_y:.0f}" fill="{_COLOURS[arm]}">memory {arm}: '
                f"{totals[-1] if totals else 0}</text>"
            ),
        ]
    return "\n".join([*parts, "</svg>\n"])


ARMS = ("off", "on")
COUNTS = ("comments", "accepted", "rejected", "repeat_rejections", "muted", "serious_lost")
MEASURES = (*COUNTS, "tokens", "seconds")


class ReplayedFinding(BaseModel):
    kind: str
    place: str
    shown: bool
    accepted: bool
    serious: bool


class Step(BaseModel):
    """One change, reviewed in one arm."""

    comments: list[ReplayedFinding]
    tokens: int
    seconds: float
    partial: bool
    degraded: bool


Run = dict[str, list[Step]]
_Counts = dict[str, Counter[str]]


def _count_steps(steps: Sequence[Step], baseline: Sequence[Step]) -> Iterator[_Counts]:
    """A serious finding is lost if it was hidden, or was shown with memory off and its line has none now."""
    rejected_before: set[str] = set()
    for step, without_memory in zip(steps, baseline, strict=True):
        counts: _Counts = defaultdict(Counter)
        for comment in step.comments:
            rejected = comment.shown and not comment.accepted
            counts[comment.kind].update(
                comments=comment.shown,
                accepted=comment.shown and comment.accepted,
                rejected=rejected,
                repeat_rejections=rejected and comment.kind in rejected_before,
                muted=not comment.shown,
                serious_lost=comment.serious and not comment.shown,
            )
        places = {comment.place for comment in step.comments if comment.shown or comment.serious}
        for comment in without_memory.comments:
            counts[comment.kind].update(serious_lost=comment.serious and comment.place not in places)
        rejected_before |= {kind for kind, count in counts.items() if count["rejected"]}
        yield counts


def _arm(steps: Sequence[Step], baseline: Sequence[Step]) -> dict[str, Any]:
    each = list(_count_steps(steps, baseline))
    kinds = sorted({kind for counts in each for kind in counts})
    by_kind = {
        kind: {name: sum(counts[kind][name] for counts in each if kind in counts) for name in COUNTS}
        for kind in kinds
    }
    repeats = (sum(count["repeat_rejections"] for count in counts.values()) for counts in each)
    return {
        **{name: sum(counts[name] for counts in by_kind.values()) for name in COUNTS},
        "tokens": sum(step.tokens for step in steps),
        "seconds": round(sum(step.seconds for step in steps), 2),
        "partial_reviews": sum(step.partial for step in steps),
        "degraded_reviews": sum(step.degraded for step in steps),
        "by_kind": by_kind,
        "running_repeat_rejections": list(accumulate(repeats)),
    }


@dataclass(frozen=True, slots=True)
class Results:
    model: str | None
    labels: Sequence[str]
    runs: Sequence[Run]
    paused: str | None = None
    """Why it stopped early."""

    def counted(self) -> list[dict[str, dict[str, Any]]]:
        """Both arms of each run, over the changes that both have finished."""
        whole = [run for run in self.runs if len(run["on"]) == len(self.labels)] or self.runs[:1]
        return [
            {arm: _arm(run[arm][: len(run["on"])], run["off"][: len(run["on"])]) for arm in ARMS}
            for run in whole
        ]

    def as_json(self) -> dict[str, Any]:
        runs = self.counted()
        ranges = {
            arm: {name: [pick(run[arm][name] for run in runs) for pick in (min, max)] for name in MEASURES}
            for arm in ARMS
        }
        return {
            "model": self.model,
            "complete": self.paused is None,
            "paused": self.paused,
            "changes": list(self.labels),
            "ranges": ranges,
            "runs": runs,
        }
