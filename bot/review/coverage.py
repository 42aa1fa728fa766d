"""What was read and checked and what was not, and what a diff shows about the memories in its scope."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import zip_longest
from typing import Literal

from bot.checks.builtin import CHECKED_LANGUAGES
from bot.checks.parsing.fragments import unchecked_reason
from bot.checks.taught import applies_to
from bot.diffs.languages import is_source
from bot.memory.records import Memory, Scope
from bot.memory.words import first_few
from bot.review.findings import Finding
from bot.review.report import FileReport, Numbers, Report, Review, RuleCounts, Status
from bot.review.work import FileWork, Work

Reason = Literal[
    "memory_off", "not_recorded", "taught_later", "out_of_scope", "reworded", "no_model", "file_unread",
    "read_earlier", "over_budget",
]  # fmt: skip

_PROSE = "the title, description and commit messages"


@dataclass(frozen=True, slots=True)
class RuleCoverage:
    reason: Reason | None
    """Why it was not checked on every file in its scope. None if it was."""
    detail: str
    checked: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    """Paths."""


def rule_coverage(review: Review, rule: Memory) -> RuleCoverage:
    """Whether a review checked a rule, from what it recorded at the time."""
    report = review.report
    if report.memory == "off" and review.status not in ("queued", "refused"):
        return RuleCoverage("memory_off", f"Memory was off for {review.id}.")
    if review.status in ("queued", "refused"):
        return RuleCoverage("file_unread", f"{review.id} has read nothing: it is {review.status}.")
    if not (files := [file for file in report.files if rule.number in Numbers(file.rules)]):
        if rule.created_at > review.created_at:
            return RuleCoverage("taught_later", f"{rule.id} was saved after {review.id}.")
        if report.rules is None:
            return RuleCoverage(
                "not_recorded", f"{review.id} is from before reviews recorded what they checked."
            )
        return RuleCoverage("out_of_scope", f"{rule.id} was not in force for any file of {review.id}.")
    done = [file for file in files if rule.number in Numbers(file.checked)]
    # A lock file or an image is passed over on purpose, and counts only if the rule covers nothing else.
    missed = [f for f in files if f not in done and (f.unread or f.read_by)] or ([] if done else files)
    checked, unchecked = ([file.path or "the pasted code" for file in each] for each in (done, missed))
    if done and rule.version != report.versions.get(rule.id, 1):
        return RuleCoverage(
            "reworded", f"{rule.id} has been changed since {review.id} checked it.", [], checked + unchecked
        )
    if not missed:
        return RuleCoverage(None, f"{rule.id} was checked on {first_few(checked)}.", checked)
    reason, why = _why_unchecked(review, rule, missed)
    return RuleCoverage(
        reason, f"{rule.id} was not checked on {first_few(unchecked)}: {why}.", checked, unchecked
    )


def _why_unchecked(review: Review, rule: Memory, missed: list[FileReport]) -> tuple[Reason, str]:
    if not review.model and any(file.unread or file.read_by for file in missed):
        return "no_model", "no model was set, and it has no check that could run there"
    if unread := next((file for file in missed if file.read_by != "model"), None):
        return (
            "file_unread",
            f"{unread.path or 'the code'} was not fully read ({(unread.skipped or '').rstrip('.')})",
        )
    if rule.id in review.report.read_earlier:
        return "read_earlier", "that code was unchanged, and had been read before without it"
    return "over_budget", "not all the rules in scope fitted, and others ranked higher"


def report_of(work: Work) -> Report:
    by_scope: dict[Scope, list[Memory]] = defaultdict(list)
    for memory in (memory for memory in work.memories.values() if memory.guides):
        by_scope[memory.scope].append(memory)

    @cache
    def covering(*scopes: Scope) -> tuple[frozenset[int], str]:
        numbers = frozenset(m.number for scope in scopes for m in by_scope[scope] if m.type != "exception")
        return numbers, Numbers.of(numbers)

    files, used, done, missed, read_earlier = [], set[Scope](), set[int](), set[int](), set[str]()
    for each in (each for each in work.files if not each.is_prose):
        file, scopes = (
            _file_report(each, has_model=bool(work.model)),
            [s for s in by_scope if each.under(by_scope[s][0])],
        )
        rules, file.rules = covering(*scopes)
        checked = _checked(each, file) & rules
        file.checked = Numbers.of(checked)
        files.append(file)
        if not each.file.skipped:
            used.update(scopes)
            done |= checked
            missed |= rules - checked
            read_earlier.update(m.id for m in each.recalled if each.cached and m.number not in checked)
    prose = [each for each in work.files if each.is_prose]
    files += (FileReport(path=_PROSE, skipped=each.unread, unread=True) for each in prose if each.unread)

    in_turn = (key for place in zip_longest(*(file.recalled for file in files)) for key in place if key)
    recalled = list(
        dict.fromkeys([*in_turn, *(key for p in prose for f in p.findings for key in f.memory_ids)])
    )
    memories = [work.memories[key] for key in recalled if key in work.memories]
    return Report(
        files=files,
        memory="off" if not work.review.request.use_memory else "degraded" if work.recall.degraded else "on",
        in_scope=sum(len(by_scope[scope]) for scope in used),
        recalled=recalled,
        unchecked=[] if work.model else [m.id for m in memories if m.number in missed - done],
        rules=RuleCounts(in_scope=len(done | missed), checked=len(done - missed), partly=len(done & missed)),
        read_earlier=sorted(read_earlier),
        versions={m.id: m.version for m in work.memories.values() if m.number in done and m.version > 1},
        other_repos=work.recall.other_repos,
        dropped=work.dropped,
        diff_alone=work.diff_alone,
        can_continue=any(each.unread for each in work.files),
        model_failed=work.model_failed,
    )


def status_of(report: Report, findings: Sequence[Finding]) -> Status:
    if report.unasked or any(file.unread for file in report.files):
        return "partial"
    return "complete" if findings or any(file.read_by for file in report.files) else "nothing_to_review"


def _checked(each: FileWork, file: FileReport) -> set[int]:
    """The memories that the model was shown beside all of the file, and those whose check ran on it."""
    shown = frozenset.intersection(*each.shown) if each.shown and file.read_by == "model" else ()
    language, parsed = each.file.language, file.read_by and not unchecked_reason(each.file)
    enforced = (
        m
        for m in each.enforcers
        if (applies_to(m.check, language) if m.check else language in CHECKED_LANGUAGES)
    )
    return {int(key[1:]) for key in shown} | {memory.number for memory in enforced if parsed}


def _file_report(each: FileWork, *, has_model: bool) -> FileReport:
    file = each.file
    if file.skipped:
        return FileReport(path=file.path, skipped=file.skipped)
    taught = any(memory.check and applies_to(memory.check, file.language) for memory in each.enforcers)
    checked = file.language in CHECKED_LANGUAGES or not is_source(file.language)
    read_by: Literal["model", "checks"] | None = "checks" if checked or taught else None
    reason = file.unreadable
    if not file.hunks:
        read_by, reason = None, reason or "its changes are missing from the diff"
    elif has_model and each.unread:
        reason = reason or each.unread
    elif has_model:
        read_by = "model"
    elif not checked:
        reason = reason or f"no built-in checks for {file.language or 'this language'}, and no model"
    else:
        reason = reason or unchecked_reason(file)
    shown = [m.id for m in each.recalled if not each.shown or any(m.id in ids for ids in each.shown)]
    # A memory that a check cites was applied to the file, whether or not search ranked it.
    recalled = list(dict.fromkeys([*shown, *(key for f in each.findings for key in f.memory_ids)]))
    return FileReport(
        path=file.path, read_by=read_by, skipped=reason or each.brief, unread=bool(reason), recalled=recalled
    )


def checks_fired(work: Work) -> dict[int, bool]:
    """By memory number, for each taught check that had code to look at."""
    fired = {key for each in work.files for spotted in each.checked for key in spotted.finding.memory_ids}
    return {
        memory.number: memory.id in fired
        for each in work.files
        for memory in each.enforcers
        if memory.check and applies_to(memory.check, each.file.language) and not each.file.skipped
    }


def paths_gone(work: Work) -> dict[int, str | None]:
    """For each path-scoped memory that the diff touches: how its files went away, or None if some remain."""
    review, files = work.review, [each.file for each in work.files]
    label = review.label if review.link else review.id
    present = [file.path for file in files if file.path and file.change != "deleted"]
    left = {
        path: f"{path} was {file.change} in {label}"
        for file in files
        if file.change in ("deleted", "renamed") and (path := file.old_path or file.path)
    }
    evidence: dict[int, str | None] = {}
    for memory in work.memories.values():
        scope = memory.scope
        if not scope.paths or scope.conversation != review.request.conversation:
            continue
        if any(scope.covers_file(path, scope.language) for path in present):
            evidence[memory.number] = None
        elif how := next(
            (how for path, how in left.items() if scope.covers_file(path, scope.language)), None
        ):
            evidence[memory.number] = how
    return evidence
