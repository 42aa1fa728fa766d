"""The risk heuristic: the worst finding picks a band, and the others move the score within it."""

from collections.abc import Iterable

from bot.kinds import Severity, rank

_BANDS = {"low": (10, 29), "medium": (30, 54), "high": (55, 79), "critical": (80, 100)}
_EACH_FURTHER = {"low": 1, "medium": 4, "high": 8, "critical": 10}


def risk(severities: Iterable[Severity]) -> int:
    ordered = sorted(severities, key=rank, reverse=True)
    if not ordered:
        return 0
    floor, top = _BANDS[ordered[0]]
    return min(top, floor + sum(_EACH_FURTHER[severity] for severity in ordered[1:]))
