"""A parsed change."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Mark = Literal["+", "-", " "]
ChangeKind = Literal["modified", "added", "deleted", "renamed", "copied"]


# Never changed, but not frozen: a frozen one takes four times as long to make, and a diff has thousands.
@dataclass(slots=True, unsafe_hash=True)
class Line:
    mark: Mark
    text: str
    number: int | None
    """Its number in the new file. None for a removed line, or where the input cannot tell."""
    old: int | None = None
    """Its number in the old file. None for an added line, or where the input cannot tell."""


@dataclass(frozen=True, slots=True)
class Hunk:
    lines: tuple[Line, ...]
    heading: str = ""
    """The enclosing function that git prints after `@@`."""


@dataclass(frozen=True, slots=True)
class FileDiff:
    path: str | None
    language: str | None
    hunks: tuple[Hunk, ...] = ()
    change: ChangeKind = "modified"
    old_path: str | None = None
    skipped: str | None = None
    """Why there is nothing to review (lock file, binary, deleted document). The review stays complete."""
    unreadable: str | None = None
    """Why changed code could not be read (the forge left it out). The review is partial."""

    def lines(self) -> Iterator[Line]:
        for hunk in self.hunks:
            yield from hunk.lines

    def added(self) -> Iterator[Line]:
        return (line for line in self.lines() if line.mark == "+")


@dataclass(frozen=True, slots=True)
class Diff:
    files: tuple[FileDiff, ...]
    messages: tuple[str, ...] = ()
    """Redacted commit messages, in the order of the input."""
