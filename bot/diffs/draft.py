"""A change while it is being read: still mutable, and not yet redacted."""

from dataclasses import dataclass, field

from unidiff.patch import Hunk

from bot.diffs.types import ChangeKind


@dataclass(slots=True)
class DraftFile:
    path: str | None = None
    old_path: str | None = None
    change: ChangeKind = "modified"
    hunks: list[Hunk] = field(default_factory=list)
    mode: str = ""
    mode_changed: bool = False
    binary: bool = False
    blobs: tuple[str, str] | None = None
    expects_hunks: bool = False
    unreadable: str | None = None
    language_hint: str | None = None
    commit: int = 0
    """Which commit of a series it came from, in the order of the input."""
