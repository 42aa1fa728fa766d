"""What a forge gives, and what it is given."""

from dataclasses import dataclass

from bot.diffs.types import Diff


@dataclass(frozen=True, slots=True)
class Change:
    diff: Diff
    repo: str
    """Its current name, which differs from the link's after a rename."""
    title: str
    description: str
    sha: str | None


@dataclass(frozen=True, slots=True)
class Comment:
    path: str | None
    line: int | None
    body: str
    """Markdown. Pass any untrusted part through `github_text` first."""
