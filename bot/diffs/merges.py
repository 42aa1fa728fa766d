"""What a merge adds of its own, beyond what its parents already had."""

from collections.abc import Sequence
from dataclasses import replace

from bot.diffs.types import Diff, FileDiff, Line


def only_new(diff: Diff, other: Diff) -> Diff:
    """Both lead to the same files, each from one parent. A line that either parent had becomes context."""
    others = {file.path: file for file in other.files}
    files = (_without_inherited(file, others[file.path]) for file in diff.files if file.path in others)
    return replace(diff, files=tuple(filter(None, files)))


def _without_inherited(file: FileDiff, other: FileDiff) -> FileDiff | None:
    if not (file.hunks and other.hunks):
        only_moved = any(each.change == "renamed" and not each.hunks for each in (file, other))
        return None if only_moved else file
    added = {line.number for line in other.added()}
    removed = {line.text for line in other.lines() if line.mark == "-"}

    def own(lines: Sequence[Line]) -> tuple[Line, ...]:
        kept = tuple(replace(each, mark=" ") if each.mark == "+" and each.number not in added else each
                     for each in lines)  # fmt: skip
        is_new = any(each.mark == "+" or (each.mark == "-" and each.text in removed) for each in kept)
        return kept if is_new else ()

    hunks = tuple(replace(hunk, lines=lines) for hunk in file.hunks if (lines := own(hunk.lines)))
    return replace(file, hunks=hunks) if hunks else None
