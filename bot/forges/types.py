"""What a forge gives, and what it is given."""

from dataclasses import dataclass
from typing import NamedTuple

from bot.diffs.types import Diff


@dataclass(frozen=True, slots=True)
class Change:
    diff: Diff
    repo: str
    """Its current name, which differs from the link's after a rename."""
    title: str
    description: str
    sha: str | None
    """The head commit, in full."""
    messages: tuple[str, ...] = ()
    """Of at most 100 commits, oldest first and redacted. Empty if the forge would not give them."""


class GitRemote(NamedTuple):
    url: str
    user: str
    token: str | None
    """An App's lasts at least five minutes: ask again for each fetch."""

    def __repr__(self) -> str:
        return f"GitRemote({self.url!r})"


@dataclass(frozen=True, slots=True)
class Comment:
    path: str | None
    line: int | None
    body: str
    """Markdown. Pass any untrusted part through `github_text` first."""
