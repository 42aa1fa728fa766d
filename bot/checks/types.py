"""What a check is, and what it finds."""

from dataclasses import dataclass

from bot.diffs.types import Line
from bot.kinds import Severity


@dataclass(frozen=True, slots=True)
class Rule:
    """A built-in check, as people see it."""

    id: str
    kind: str
    severity: Severity
    message: str
    suggestion: str
    lesson: str


@dataclass(frozen=True, slots=True)
class Check:
    """A team's own check, carried by a memory."""

    language: str
    pattern: str
    unless: str | None = None
    """Text whose presence in the match excuses it."""


@dataclass(frozen=True, slots=True)
class Match:
    line: Line
    """The first added line of the match."""
    span: tuple[Line, ...]
    """Every line that the matched code covers."""
    at: int
    """The position of `line` in `file.lines()`. Lines can be equal, and can lack a number."""
    rows: range
    """The positions in `file.lines()` that the code spans, with any removed lines in between."""
