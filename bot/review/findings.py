"""A finding, from the moment that it is spotted to the ledger."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, Literal

from bot.diffs.types import FileDiff
from bot.kinds import Severity, rank

State = Literal["open", "muted", "dismissed"]
_MAX_QUOTE = 300


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    kind: str
    severity: Severity
    message: str
    suggestion: str | None = None
    lesson: str | None = None
    memory_ids: tuple[str, ...] = ()
    origin: Literal["check", "model"] = "model"
    rule: str | None = None
    """The built-in rule's id, or the id of the memory whose check fired."""

    path: str | None = None
    line: int | None = None
    language: str | None = None
    quote: str = ""
    place: str = ""
    """A hash of the file and the code on the line. It survives the line moving."""
    near: str = ""
    """A hash of the neighbouring lines, which tells identical lines apart."""

    number: int = 0
    lead: int = 0
    first: bool = True
    """False when an earlier review of the same subject raised it."""
    state: State = "open"
    muted_by: str | None = None
    dismissed_by: str | None = None
    restored: bool = False
    published: bool = False
    raised_before: int = 0
    accepted_before: int = 0

    @property
    def id(self) -> str:
        return f"F{self.number}"

    @property
    def where(self) -> str:
        if self.path:
            return f"{self.path}:{self.line}" if self.line else self.path
        return f"line {self.line}" if self.line else "the pasted code"

    @property
    def topic(self) -> str:
        """What counts as the same comment in a repository's history."""
        return self.rule or next(iter(self.memory_ids), self.kind)

    @property
    def history(self) -> str | None:
        if not self.raised_before:
            return None
        times = "once" if self.raised_before == 1 else f"{self.raised_before} times"
        subject = "this kind was " if self.topic == self.kind else ""
        return f"{subject}raised {times} here, accepted {self.accepted_before}"

    def as_json(self) -> dict[str, Any]:
        names = ("id", "path", "line", "kind", "severity", "message", "suggestion", "memory_ids", "origin",
                 "quote", "lesson", "rule", "history")  # fmt: skip
        extra = {"muted": {"muted_by": self.muted_by}, "dismissed": {"dismissed_by": self.dismissed_by}}
        return {name: getattr(self, name) for name in names} | {"new": self.first} | extra.get(self.state, {})


def worst_first(finding: Finding) -> tuple[int, bool, str, int]:
    return -rank(finding.severity), not finding.memory_ids, finding.path or "", finding.line or 0


def short_hash(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:20]


def squeeze(code: str) -> str:
    return "".join(code.split())


@dataclass(frozen=True, slots=True)
class Spotted:
    """A finding with its position among a file's lines, which may have no numbers."""

    finding: Finding
    at: int
    span: range


class FileView:
    """A file's lines in one sequence, so that a position names a line."""

    def __init__(self, file: FileDiff) -> None:
        self.file = file
        self.lines = list(file.lines())

    def place(self, at: int) -> str:
        file = self.file
        return short_hash(
            file.old_path if file.change == "renamed" else file.path, squeeze(self.lines[at].text)
        )

    def spot(self, finding: Finding, at: int, span: range | None = None) -> Spotted:
        """The finding, anchored on the line at this position."""
        around = self.lines[max(at - 2, 0) : at + 3]
        anchored = replace(
            finding,
            path=self.file.path,
            line=self.lines[at].number,
            language=self.file.language,
            quote=self.lines[at].text.strip()[:_MAX_QUOTE],
            place=self.place(at),
            near=short_hash(*(squeeze(line.text) for line in around if line.mark != "-")),
        )
        return Spotted(anchored, at, span or range(at, at + 1))
