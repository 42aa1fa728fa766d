"""A finding, from the moment that it is spotted to the ledger."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from bot.diffs.languages import without_comment
from bot.diffs.types import FileDiff
from bot.kinds import Severity, rank

# The risk heuristic: the worst finding picks a band, and the others move the score within it.


_BANDS = {"low": (10, 29), "medium": (30, 54), "high": (55, 79), "critical": (80, 100)}
_EACH_FURTHER = {"low": 1, "medium": 4, "high": 8, "critical": 10}


def risk(severities: Iterable[Severity]) -> int:
    ordered = sorted(severities, key=rank, reverse=True)
    if not ordered:
        return 0
    floor, top = _BANDS[ordered[0]]
    return min(top, floor + sum(_EACH_FURTHER[severity] for severity in ordered[1:]))


State = Literal["open", "muted", "dismissed", "doubtful"]
WAIVER = "waiver"
"""Stands in `muted_by` where no memory does."""

_MAX_QUOTE = 300
_DRIFT = 3
"""How many lines apart a model may anchor one problem in two replies."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    kind: str
    severity: Severity
    message: str
    suggestion: str | None = None
    lesson: str | None = None
    memory_ids: tuple[str, ...] = ()
    origin: Literal["check", "model"] = "model"
    confidence: float | None = None
    replacement: str | None = None
    """The new text of the lines from `line` to `end_line`."""
    rule: str | None = None
    """The built-in rule's id, or the id of the memory whose check fired."""

    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    side: Literal["new", "old"] = "new"
    """On the old side, it sits on a removed line and has that line's number in the old file."""
    part: str | None = None
    """`title`, `description` or `commit message`, for a finding that is on no file."""
    language: str | None = None
    quote: str = ""
    place: str = ""
    """A hash of the file and the code on the line. It survives the line moving."""
    near: str = ""
    """A hash of the neighbouring lines, which tells identical lines apart."""
    aliases: tuple[str, ...] = field(default=(), compare=False)
    """Other places that an earlier review may have given it. Not stored."""
    secret: str | None = None
    """The fingerprint of a value that may be a credential."""
    waiver: str | None = None
    """The comment with which the author waived it."""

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
        if self.part:
            return f"{'a' if self.part == 'commit message' else 'the'} {self.part}"
        place = f"{self.path}:{self.line}" if self.line else self.path
        place = place if self.path else f"line {self.line}" if self.line else "the pasted code"
        return f"{place} (removed)" if self.side == "old" else f"{place}"

    @property
    def topic(self) -> str:
        """What counts as the same comment in a repository's history."""
        return self.rule or next(iter(self.memory_ids), self.kind)

    @property
    def history(self) -> str | None:
        """For JSON, whose wording scripts may rely on."""
        subject = "this kind was " if self.topic == self.kind else ""
        words = f"{subject}raised {_times(self.raised_before)} here, accepted {self.accepted_before}"
        return words if self.raised_before else None

    @property
    def history_words(self) -> str | None:
        if not self.raised_before:
            return None
        accepted = f"accepted {_times(self.accepted_before)}" if self.accepted_before else "never accepted"
        subject = f"{self.kind} findings were" if self.topic == self.kind else "this was"
        return f"{subject} raised {_times(self.raised_before)} before in this repository, and {accepted}"

    @property
    def remarks(self) -> list[str]:
        sureness = "" if self.confidence is None else f"{self.confidence:.0%} confident"
        waived = f"waived by its author ({self.waiver}), but too serious to hide" if self.waiver else ""
        return list(filter(None, [sureness, waived if self.state == "open" else ""]))

    def as_json(self) -> dict[str, Any]:
        names = ("id", "path", "line", "kind", "severity", "message", "suggestion", "memory_ids", "origin",
                 "quote", "lesson", "rule", "history", "side", "end_line", "confidence", "replacement",
                 "waiver", "part")  # fmt: skip
        extra = {"muted": {"muted_by": self.muted_by}, "dismissed": {"dismissed_by": self.dismissed_by}}
        return {name: getattr(self, name) for name in names} | {"new": self.first} | extra.get(self.state, {})


def _times(number: int) -> str:
    return "once" if number == 1 else f"{number} times"


def worst_first(finding: Finding) -> tuple[int, float, bool, str, int]:
    sureness = 1 if finding.confidence is None else finding.confidence
    return -rank(finding.severity), -sureness, not finding.memory_ids, finding.path or "", finding.line or 0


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

    def places(self, at: int) -> tuple[str, str]:
        """Without the line's comment, and with it, as release 0.1 stored a place."""
        file, line = self.file, self.lines[at]
        path, side = file.old_path if file.change == "renamed" else file.path, "\0old" * (line.mark == "-")
        bare = without_comment(line.text, file.language)
        return short_hash(path, squeeze(bare) + side), short_hash(path, squeeze(line.text) + side)

    def spot(self, finding: Finding, at: int, span: range | None = None) -> Spotted:
        """The finding, anchored on the line at this position."""
        line, span, (place, alias) = self.lines[at], span or range(at, at + 1), self.places(at)
        around = range(max(at - _DRIFT, 0), min(at + _DRIFT + 1, len(self.lines)))
        drifted = (key for near in around for key in self.places(near)) if finding.origin == "model" else ()
        anchored = replace(
            finding,
            path=self.file.path,
            line=line.old if line.mark == "-" else line.number,
            end_line=self.lines[span[-1]].number if finding.replacement else None,
            side="old" if line.mark == "-" else "new",
            language=self.file.language,
            quote=line.text.strip()[:_MAX_QUOTE],
            place=place,
            aliases=(alias, *drifted),
            near=short_hash(*(squeeze(o.text) for o in self.lines[max(at - 2, 0) : at + 3] if o.mark != "-")),
        )
        return Spotted(anchored, at, span)
