"""What was read and what was not, and what a diff shows about the memories in its scope."""

from typing import Literal

from bot.checks.builtin import CHECKED_LANGUAGES
from bot.checks.parsing.fragments import unchecked_reason
from bot.checks.taught import applies_to
from bot.diffs.languages import is_source
from bot.review.report import FileReport, Report
from bot.review.work import FileWork, Work


def report_of(work: Work) -> Report:
    files, recall = [_file_report(each, has_model=bool(work.model)) for each in work.files], work.recall
    used = dict.fromkeys(key for file in files for key in file.recalled)
    recalled = list(dict.fromkeys([*(key for key in recall.recalled if key in used), *used]))
    applied = {memory.id for each in work.files for memory in each.enforcers}
    unchecked = {key for key, memory in work.memories.items() if not memory.rule} - applied
    return Report(
        files=files,
        memory="off" if not work.review.request.use_memory else "degraded" if recall.degraded else "on",
        in_scope=recall.in_scope,
        recalled=recalled,
        unchecked=[] if work.model else [key for key in recalled if key in unchecked],
        other_repos=recall.other_repos,
        dropped=work.dropped,
        diff_alone=work.diff_alone,
        can_continue=any(each.unread for each in work.files),
        model_failed=work.model_failed,
    )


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
    shown = [memory.id for memory in each.recalled if each.supplied is None or memory.id in each.supplied]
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
