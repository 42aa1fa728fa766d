"""What was read and what was not, and what a diff shows about the memories in its scope."""

from collections.abc import Sequence
from typing import Literal

from bot.checks.builtin import CHECKED_LANGUAGES
from bot.diffs.languages import is_source
from bot.diffs.types import FileDiff
from bot.memory.records import Memory
from bot.review.report import FileReport


def file_report(
    file: FileDiff,
    memories: Sequence[Memory],
    recalled: list[str],
    *,
    has_model: bool,
    model_missed: str | None,
) -> FileReport:
    """`memories` are the enforcers that cover the file."""
    if file.skipped:
        return FileReport(path=file.path, skipped=file.skipped)
    taught = any(memory.check and memory.check.language == file.language for memory in memories)
    checked = file.language in CHECKED_LANGUAGES or not is_source(file.language)
    read_by: Literal["model", "checks"] | None = "checks" if checked or taught else None
    reason = file.unreadable
    if not file.hunks:
        read_by, reason = None, reason or "its changes are missing from the diff"
    elif has_model and model_missed:
        reason = reason or model_missed
    elif has_model:
        read_by = "model"
    elif not checked:
        reason = reason or f"no built-in checks for {file.language or 'this language'}, and no model"
    return FileReport(path=file.path, read_by=read_by, skipped=reason, unread=bool(reason), recalled=recalled)


def paths_gone(files: Sequence[FileDiff], memories: Sequence[Memory], label: str) -> dict[int, str | None]:
    """For each path-scoped memory that the diff touches: how its files went away, or None if some remain."""
    present = [file.path for file in files if file.path and file.change != "deleted"]
    left = {
        path: f"{path} was {file.change} in {label}"
        for file in files
        if file.change in ("deleted", "renamed") and (path := file.old_path or file.path)
    }
    evidence: dict[int, str | None] = {}
    for memory in memories:
        scope = memory.scope
        if any(scope.covers_file(path, scope.language) for path in present):
            evidence[memory.number] = None
        elif how := next(
            (how for path, how in left.items() if scope.covers_file(path, scope.language)), None
        ):
            evidence[memory.number] = how
    return evidence
