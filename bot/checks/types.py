"""What a check is, and what it finds."""

from dataclasses import dataclass
from typing import Literal

from bot.diffs.types import Line
from bot.kinds import Severity

Within = Literal["tests", "non-tests", "async"]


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
    """Text whose presence in the match excuses it. With `by_name`, the argument that a call must have."""
    by_name: bool = False
    """`pattern` lists names (see `targets.py`), which are found however they are imported or qualified."""
    instead: str | None = None
    """With `by_name`, what to use instead. It is never a match."""
    within: Within | None = None
    """With `by_name`, the only code that the check applies to."""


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
