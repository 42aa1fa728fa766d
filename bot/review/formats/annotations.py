"""What every format reports: findings, unread files and refusals, each on a line of the new code."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from bot.diffs.types import FileDiff
from bot.kinds import Severity
from bot.memory.records import Memory
from bot.memory.words import citation
from bot.review.findings import Finding, short_hash
from bot.review.report import Review, memory_words, notes, outcome_words, skipped_by_reason

Level = Literal["note", "warning", "error"]

_LEVELS: dict[Severity, Level] = {"low": "note", "medium": "warning", "high": "error", "critical": "error"}


@dataclass(frozen=True, slots=True)
class ReportedRule:
    id: str
    text: str
    help: str | None = None


UNREAD = ReportedRule("precedent/unread", "Changed code was not fully read.", "Review this file by hand.")
NOT_REVIEWED = ReportedRule("precedent/refused", "A change could not be reviewed.", "Mend it and run again.")


@dataclass(frozen=True, slots=True)
class Annotation:
    rule: ReportedRule
    severity: Severity
    message: str
    path: str
    line: int
    end_line: int
    fingerprint: str
    replacement: str | None = None
    """The new text of the whole lines from `line` to `end_line`."""
    properties: Mapping[str, object] = field(default_factory=dict)

    @property
    def level(self) -> Level:
        return _LEVELS[self.severity]


@dataclass(frozen=True, slots=True)
class Reviewed:
    review: Review
    files: Sequence[FileDiff] = ()
    """Its diff. Only removed lines and unread files need it."""


@dataclass(frozen=True, slots=True)
class Annotated:
    annotations: list[Annotation]
    summaries: list[str]
    """For each review that ran: what was read, skipped, recalled and set aside."""


def annotate(reviews: Sequence[Reviewed], memories: Mapping[str, Memory]) -> Annotated:
    found = [annotation for each in reviews for annotation in _annotations(each, memories)]
    summaries = [_summary(each.review) for each in reviews if each.review.status != "refused"]
    return Annotated(_told_apart(found), summaries)


def _annotations(reviewed: Reviewed, memories: Mapping[str, Memory]) -> Iterator[Annotation]:
    review, files = reviewed.review, {file.path: file for file in reviewed.files}
    if review.status == "refused":
        message = f"{review.label} was not reviewed: {review.error}"
        yield _notice(NOT_REVIEWED, "high", message, review.label, 1)
    for report in review.report.files:
        if report.unread:
            path, line = report.path or review.label, _first_change(files.get(report.path))
            yield _notice(UNREAD, "medium", f"{path} was not fully read: {report.skipped}", path, line)
    for finding in review.having("open"):
        yield _of_finding(finding, finding.path or review.label, files.get(finding.path), memories)


def _notice(rule: ReportedRule, severity: Severity, message: str, path: str, line: int) -> Annotation:
    return Annotation(rule, severity, message, path, line, line, short_hash(rule.id, path))


def _of_finding(
    finding: Finding, path: str, file: FileDiff | None, memories: Mapping[str, Memory]
) -> Annotation:
    cited = [memories[key] for key in finding.memory_ids if key in memories]
    removed = finding.side == "old"
    line = _where_it_was(file, finding.line) if removed else finding.line or 1
    replacement = finding.replacement if finding.line and not removed else None
    remarks = [*(["from the model"] if finding.origin == "model" else []), *finding.remarks]
    lines = [
        finding.message + (f" ({', '.join(remarks)})" if remarks else ""),
        removed and f"On removed line{f' {finding.line}' if finding.line else ''}: {finding.quote}",
        finding.part and f"In {finding.where}: {finding.quote}",
        finding.suggestion and f"Fix: {finding.suggestion}",
        *(citation(memory, finding.message) for memory in cited),
    ]
    names = ("kind", "severity", "origin", "side", "confidence", "memory_ids")
    return Annotation(
        _rule_of(finding, cited),
        finding.severity,
        "\n".join(text for text in lines if text),
        path,
        line,
        (replacement and finding.end_line) or line,
        # Never the line's number or the wording, which change while the problem stays.
        short_hash(finding.place, finding.rule or finding.kind),
        replacement,
        {name: getattr(finding, name) for name in names},
    )


def _rule_of(finding: Finding, cited: Sequence[Memory]) -> ReportedRule:
    """A built-in check keeps its name when a memory comes to cite it, so that its alerts stay the same."""
    owner = next((memory for memory in cited if finding.rule in (None, memory.id)), None)
    if owner:
        return ReportedRule(owner.id, owner.text, owner.rationale)
    if finding.rule:
        return ReportedRule(finding.rule, finding.message, finding.suggestion)
    return ReportedRule(finding.kind, f"The model reported a problem of the kind “{finding.kind}”.")


def _where_it_was(file: FileDiff | None, old: int | None) -> int:
    """The line of the new file that took a removed line's place, or else the one before it."""
    for hunk in file.hunks if file else ():
        for at, line in enumerate(hunk.lines):
            if line.mark == "-" and line.old == old:
                nearest = (*hunk.lines[at:], *reversed(hunk.lines[:at]))
                return next((other.number for other in nearest if other.number), 1)
    return 1


def _first_change(file: FileDiff | None) -> int:
    """Tools that show only what is inside a diff would hide a notice on line 1."""
    lines = (*file.added(), *file.lines()) if file else ()
    return next((line.number for line in lines if line.number), 1)


def _told_apart(annotations: Sequence[Annotation]) -> list[Annotation]:
    """Tools merge equal fingerprints, so equal lines are counted from the top of their file."""
    distinct = {(each.fingerprint, each.line, each.message): each for each in annotations}
    seen: Counter[str] = Counter()
    for key in sorted(distinct):
        seen[key[0]] += 1
        distinct[key] = replace(distinct[key], fingerprint=f"{key[0]}:{seen[key[0]]}")
    return list(distinct.values())


def _summary(review: Review) -> str:
    dismissed = len(review.having("dismissed"))
    lines = [
        f"{review.label} · {outcome_words(review)}" + (f" · {dismissed} dismissed" if dismissed else ""),
        memory_words(review),
        *notes(review),
        *(f"Skipped: {', '.join(paths)} ({why})" for why, paths in skipped_by_reason(review).items()),
    ]
    return "\n".join(lines)
