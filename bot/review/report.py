"""A review as people and scripts see it."""

from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from bot.forges.links import Link
from bot.kinds import Voice
from bot.memory.words import count
from bot.review.findings import Finding, State

Status = Literal["queued", "complete", "partial", "nothing_to_review", "refused"]


WATCHER = "Precedent <precedent:watch>"
"""The requester of a review that nobody asked for."""


class Numbers:
    """Memory numbers as runs, such as `1-40,42`. A review may have thousands in scope for each file."""

    def __init__(self, runs: str) -> None:
        self._runs = [run.split("-") for run in runs.split(",") if run]

    def __contains__(self, number: int) -> bool:
        return any(int(run[0]) <= number <= int(run[-1]) for run in self._runs)

    @staticmethod
    def of(numbers: Set[int]) -> str:
        firsts = sorted(number for number in numbers if number - 1 not in numbers)
        lasts = sorted(number for number in numbers if number + 1 not in numbers)
        return ",".join(f"{a}" if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))


class RuleCounts(BaseModel):
    """Exceptions are not counted. A rule is checked if it was on every file in its scope."""

    in_scope: int
    checked: int
    partly: int


class FileReport(BaseModel):
    path: str | None
    read_by: Literal["model", "checks"] | None = None
    skipped: str | None = None
    unread: bool = False
    """It holds code that should have been read and was not, so the review is partial."""
    recalled: list[str] = []
    rules: str = ""
    """The `Numbers` of the rules that covered it."""
    checked: str = ""
    """Those of them that all its changes were checked against, by the model or by a check."""


class Report(BaseModel):
    """What a review did, apart from its findings. It is stored, so new fields need defaults."""

    files: list[FileReport] = []
    memory: Literal["on", "off", "degraded"] = "off"
    in_scope: int = 0
    recalled: list[str] = []
    unchecked: list[str] = []
    """Recalled, but with no model and no check to apply them."""
    rules: RuleCounts | None = None
    """None for a review by an earlier release."""
    read_earlier: list[str] = []
    """Chosen, but for unchanged code that an earlier review read without them."""
    versions: dict[str, int] = {}
    """Of the rules that were checked, where it is not 1."""
    other_repos: int = 0
    dropped: int = 0
    gone: list[int] = []
    """The earlier findings that this review closed."""
    fixed: list[int] = []
    """Those of them that were fixed. The rest are no longer in the change."""
    unasked: int = 0
    """How many open findings the model could not be asked about."""
    can_continue: bool = False
    model_failed: bool = False
    diff_alone: str | None = None
    """Why the repository could not be read."""

    @property
    def left_out(self) -> int:
        """The memories in scope that were ranked too low, or did not fit."""
        return max(self.in_scope - len(self.recalled), 0)

    def without(self, memory_ids: set[str]) -> "Report":
        report = self.model_copy(deep=bool(memory_ids))
        for ids in (report.recalled, report.unchecked, *(file.recalled for file in report.files)):
            ids[:] = [key for key in ids if key not in memory_ids]
        return report


@dataclass(frozen=True, slots=True)
class ReviewRequest:
    """Who asked for a review, where, and how."""

    requester: str
    voice: Voice
    repo: str | None = None
    use_memory: bool = True
    channel: str | None = None
    conversation: str | None = None
    thread: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Review:
    number: int
    request: ReviewRequest
    label: str
    created_at: datetime
    report: Report
    status: Status = "queued"
    error: str | None = None
    title: str | None = None
    link: Link | None = None
    sha: str | None = None
    subject: str = ""
    previous: int | None = None
    url: str | None = None
    model: str | None = None
    risk: int = 0
    tokens: int = 0
    ceiling: int = 0
    resume_at: datetime | None = None
    published_url: str | None = None
    findings: tuple[Finding, ...] = ()
    """In every state, worst first."""

    @property
    def id(self) -> str:
        return f"R{self.number}"

    @property
    def cited(self) -> list[str]:
        return list(dict.fromkeys(cited for f in self.having("open") for cited in f.memory_ids))

    @property
    def priority(self) -> Literal["review", "background"]:
        """What a person asked for goes first."""
        return "background" if self.request.requester == WATCHER else "review"

    @property
    def can_publish(self) -> bool:
        is_waiting = any(not finding.published for finding in self.having("open"))
        return bool(self.link and self.link.kind == "pull" and is_waiting)

    def having(self, state: State) -> list[Finding]:
        return [finding for finding in self.findings if finding.state == state]

    def groups(self, state: State = "open") -> list[list[Finding]]:
        """The findings in one state, with one problem in many places as one group."""
        groups: dict[int, list[Finding]] = defaultdict(list)
        for finding in self.having(state):
            groups[finding.lead].append(finding)
        return list(groups.values())

    def as_json(self) -> dict[str, Any]:
        report = self.report
        return {
            "id": self.id if self.number else None,
            "status": self.status,
            "error": self.error,
            "source": self.label,
            "repo": self.request.repo,
            "sha": self.sha,
            "model": self.model,
            "risk": self.risk,
            "tokens": self.tokens,
            "files": [
                file.model_dump(include={"path", "read_by", "skipped", "recalled"})
                for file in report.files
                if file.path or file.skipped
            ],
            "memory": {
                "state": report.memory,
                "in_scope": report.in_scope,
                "recalled": report.recalled,
                "cited": self.cited,
                "left_out": report.left_out,
                "unchecked": report.unchecked,
                "other_repos": report.other_repos,
                "rules": report.rules and report.rules.model_dump(),
            },
            "findings": [finding.as_json() for finding in self.having("open")],
            "muted": [finding.as_json() for finding in self.having("muted")],
            "dismissed": [finding.as_json() for finding in self.having("dismissed")],
            "doubtful": [finding.as_json() for finding in self.having("doubtful")],
            "diff_alone": report.diff_alone,
            "no_longer_reported": [f"F{number}" for number in report.gone],
            "fixed": [f"F{number}" for number in report.fixed],
            "dropped": report.dropped,
        }


def outcome_words(review: Review) -> str:
    files, found = review.report.files, review.having("open")
    commit = f"commit {review.sha[:7]} · " if review.sha else ""
    unread, read = sum(file.unread for file in files), sum(bool(file.read_by) for file in files)
    if review.status == "nothing_to_review":
        return f"{commit}{count(len(files), 'file')}, nothing to review"
    verb = "read" if review.model else "pattern-checked"
    if unread:
        coverage = f"partial: {unread} of {count(len(files), 'file')} not fully read"
    elif read < len(files):
        coverage = f"{count(len(files), 'file')}, {read} {verb}, {len(files) - read} skipped"
    else:
        coverage = f"1 file {verb}" if len(files) == 1 else f"{len(files):,} files, all {verb}"
    doubtful = len(review.having("doubtful"))
    parts = [
        commit + coverage,
        "" if review.model else "logic not read",
        count(len(found), "finding") + (f" and {doubtful:,} doubtful" if doubtful else ""),
        # Where nothing read the logic, a risk of 0 would be an all-clear.
        f"risk {review.risk}/100 (heuristic)" if found or any(f.read_by == "model" for f in files) else "",
    ]
    return " · ".join(filter(None, parts))


def memory_words(review: Review) -> str:
    report = review.report
    if report.memory == "off":
        waived = review.having("muted")
        return "Memory: off for this review" + (f" · {count(len(waived), 'finding')} muted" if waived else "")
    if report.in_scope:
        parts = [
            f"{len(report.recalled):,} recalled of {report.in_scope:,} in scope",
            f"{len(review.cited)} cited",
        ]
    else:
        parts = ["nothing stored for this code yet (0 in scope, 0 recalled, 0 cited)"]
    if muted := review.having("muted"):
        parts.append(f"{count(len(muted), 'finding')} muted")
    if report.memory == "degraded":
        parts.append("memory search is degraded, so this came from the ledger alone")
    if report.rules and report.rules.in_scope:
        parts.append(_checked_words(review, report.rules))
    elif report.left_out:
        parts.append(f"{report.left_out:,} left out as less relevant")
    return "Memory: " + " · ".join(parts)


def _checked_words(review: Review, rules: RuleCounts) -> str:
    whole = f"{count(rules.in_scope, 'rule')} in scope checked"
    if rules.checked == rules.in_scope:
        words = f"all {whole}" if rules.in_scope > 1 else f"the {whole}"
    else:
        words = f"{rules.checked:,} of {whole}" + (f" and {rules.partly:,} in part" if rules.partly else "")
    if not review.model:
        return f"{words}: with no model, only rules with a check are"
    if rules.checked == rules.in_scope:
        return words
    if review.status == "partial":
        return f"{words}, since some code was not read"
    is_unchanged = rules.checked + len(review.report.read_earlier) >= rules.in_scope
    return (
        f"{words}, since unchanged code was not read again"
        if is_unchanged
        else f"{words}, chosen by relevance"
    )


def notes(review: Review) -> list[str]:
    """What else a reader needs to judge the review."""
    report, lines = review.report, []
    if review.previous:
        new = sum(finding.first for finding in review.having("open"))
        still = len(review.having("open")) - new
        left = len(report.gone) - len(report.fixed)
        closed = f"{len(report.fixed)} fixed" + (f", {left} no longer in this change" if left else "")
        lines.append(f"Since R{review.previous}: {new} new, {still} still open, {closed}.")
    if report.unasked:
        lines.append(f"The model could not be asked about fixes for {count(report.unasked, 'finding')} yet.")
    deletes = any(file.skipped == "deleted" for file in report.files)
    if review.model is None and (deletes or review.status != "nothing_to_review"):
        lines.append(
            "No model is set (GROQ_API_KEY), so only pattern checks ran. They do not find logic errors."
        )
    if report.diff_alone:
        lines.append(f"Reviewed the diff alone, without the repository: {report.diff_alone}.")
    if report.other_repos:
        memories = count(report.other_repos, "repository memory", "repository memories")
        lines.append(f"No repository is set, so {memories} did not apply.")
    if report.dropped:
        lines.append(f"{count(report.dropped, 'model finding')} failed the evidence check and did not count.")
    return lines


def skipped_by_reason(review: Review) -> dict[str, list[str]]:
    """Unread code first."""
    reasons: dict[str, list[str]] = defaultdict(list)
    for file in sorted(review.report.files, key=lambda file: not file.unread):
        if file.skipped:
            reasons[file.skipped].append(file.path or "the pasted code")
    return reasons
