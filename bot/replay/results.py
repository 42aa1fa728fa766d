"""Counting what a replay saw."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from pydantic import BaseModel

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
