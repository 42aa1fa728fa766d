"""Cosines that count as close. The defaults suit the embedded model; another model needs its own."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Thresholds:
    answer: float = 0.3
    """From here up, a memory answers a question."""
    twin: float = 0.6
    """From here up, two memories cover the same ground."""
