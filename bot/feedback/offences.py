"""What stored reviews tell of a check on offer: the code behind it, and how often it would fire."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from bot.checks.taught import taught_matches
from bot.checks.types import Check
from bot.diffs.stored import load_diff
from bot.errors import Refused
from bot.memory.actors import Actor
from bot.memory.check_drafts import Offence
from bot.memory.editing import visible_row
from bot.memory.records import Memory, Viewer
from bot.review.findings import FileView, Finding
from bot.review.records import has_diff, stored_diff, to_finding, visible_finding
from bot.store.tables import DiffRow, ReviewRow

_RECENT_REVIEWS = 200
_CONTEXT_LINES = 6


def offence_behind(db: Session, memory_id: str, actor: Actor) -> Offence | None:
    """None unless it was learned from a finding that this person may see, and whose code is still stored."""
    number = visible_row(db, memory_id, actor).finding_id
    try:
        row = visible_finding(db, str(number), actor.viewer) if number else None
    except Refused:
        return None
    if row is None or not has_diff(db, row.review_id):
        return None
    finding, diff = to_finding(row), load_diff(stored_diff(db, row.review_id).content)
    for view in (FileView(file) for file in diff.files if file.path == finding.path):
        for at, line in enumerate(view.lines):
            if line.mark == "+" and line.number == finding.line and finding.place in view.places(at):
                return _offence(finding, view, at)
    return None


def _offence(finding: Finding, view: FileView, at: int) -> Offence:
    def is_matched_by(check: Check) -> bool:
        return any(at in match.rows for _, match in taught_matches(view.file, {"": check}))

    nearby = view.lines[max(at - _CONTEXT_LINES, 0) : at + _CONTEXT_LINES + 1]
    code = "\n".join(line.text[:200] for line in nearby if line.mark != "-")
    return Offence(finding.quote, code, finding.suggestion, finding.language, is_matched_by)


def diffs_in_scope(db: Session, memory: Memory, viewer: Viewer) -> list[str]:
    query = select(DiffRow.content, ReviewRow.repo, ReviewRow.conversation).where(
        DiffRow.review_id == ReviewRow.id
    )
    if memory.scope.repo:
        query = query.where(ReviewRow.repo == memory.scope.repo)
    rows = db.exec(query.order_by(col(ReviewRow.id).desc()).limit(_RECENT_REVIEWS))
    return [
        content for content, *place in rows if viewer.reaches(*place) and memory.scope.covers_review(*place)
    ]


def firings(check: Check, memory: Memory, diffs: Sequence[str]) -> int:
    files = (file for content in diffs for file in load_diff(content).files if not file.skipped)
    covered = (file for file in files if memory.scope.covers_file(file.path, file.language))
    return sum(len(taught_matches(file, {memory.id: check})) for file in covered)
