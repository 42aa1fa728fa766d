"""What became of findings: fixed, dismissed or ignored. It is evidence, and changes no memory."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from sqlmodel import Session, col, select

from bot.diffs.stored import load_diff
from bot.diffs.types import Diff
from bot.review.findings import FileView, Finding
from bot.review.records import latest_sightings
from bot.review.report import Review
from bot.review.verdicts import last_verdicts
from bot.store.pull_tables import OutcomeRow
from bot.store.tables import DiffRow, FindingRow, MemoryRow, ReviewRow

_NEARBY = 3
_FEWEST_FINDINGS = 4


class _Code:
    """Whether a diff still holds a finding's line, and the lines around it."""

    def __init__(self, diff: Diff) -> None:
        self._files = {path: file for file in diff.files for path in (file.old_path, file.path) if path}
        self._places: dict[str | None, dict[str, list[int]]] = {}
        self._views: dict[str | None, FileView] = {}

    def path_of(self, finding: Finding) -> str | None:
        """None if the change no longer touches its file."""
        file = self._files.get(finding.path or "")
        return file.path if file else None

    def is_known(self, finding: Finding) -> bool:
        file = self._files.get(finding.path or "")
        return not file or file.change == "deleted" or not (file.skipped or file.unreadable)

    def surroundings(self, finding: Finding) -> set[str]:
        """A `Finding.near` for each place where its line stands. Empty if it is gone."""
        if (file := self._files.get(finding.path or "")) is None:
            return set()
        if file.path not in self._views:
            view = self._views[file.path] = FileView(file)
            places = self._places[file.path] = defaultdict(list)
            for at in range(len(view.lines)):
                places[view.places(at)[0]].append(at)
        spots = (self._views[file.path].spot(finding, at) for at in self._places[file.path][finding.place])
        return {spot.finding.near for spot in spots}


def raised(db: Session, subject: str) -> list[Finding]:
    """The latest sighting of each finding that was ever shown for this subject."""
    reviews = select(ReviewRow.id).where(ReviewRow.subject == subject)
    shown = select(FindingRow.number).where(
        col(FindingRow.review_id).in_(reviews), FindingRow.state == "open"
    )
    return latest_sightings(db, col(FindingRow.number).in_(shown))


def gone_after(db: Session, review: Review, before: Mapping[str, str]) -> dict[str, str]:
    """By number, the findings that are `fixed` or `replaced` as of this review.

    A model that merely stops reporting a problem has not seen it fixed, and nor has a rule that was
    forgotten: the code must have changed.
    """
    present = {str(finding.number) for finding in review.findings}
    gone = {number: how for number, how in before.items() if number not in present}
    missing = [old for old in raised(db, review.subject) if str(old.number) not in {*present, *gone}]
    stored = db.get(DiffRow, review.number) if missing and review.status != "refused" else None
    if stored is None:
        return gone
    code, files = _Code(load_diff(stored.content)), {file.path: file for file in review.report.files}
    for old in missing:
        file = files.get(path) if (path := code.path_of(old)) else None
        is_unread = file and (file.unread or (old.origin == "model" and file.read_by == "checks"))
        is_built_in = old.rule and old.rule not in old.memory_ids
        if code.is_known(old) and not is_unread and (is_built_in or old.near not in code.surroundings(old)):
            is_replaced = any(_succeeds(new, old, path) for new in review.findings)
            gone[str(old.number)] = "replaced" if is_replaced else "fixed"
    return gone


def _succeeds(new: Finding, old: Finding, path: str | None) -> bool:
    """The line was edited or moved to a renamed file, and has the same problem."""
    is_near = new.path == path and abs((new.line or 0) - (old.line or 0)) <= _NEARBY
    return (
        new.number > old.number
        and new.topic == old.topic
        and (is_near or new.quote == old.quote)
        and new.first
    )


def record(db: Session, review: Review, gone: Mapping[str, str], merged: Diff | None, now: datetime) -> None:
    """At a merge. `merged` is the final diff, if that came after the last review."""
    findings, code = raised(db, review.subject), merged and _Code(merged)
    verdicts = last_verdicts(db, [finding.number for finding in findings])
    for finding in findings:
        how = gone.get(str(finding.number))
        if verdicts.get(finding.number) == "reject" or finding.state in ("dismissed", "muted"):
            outcome = "dismissed"
        elif how == "fixed" or (
            not how and code and code.is_known(finding) and not code.surroundings(finding)
        ):
            outcome = "fixed"
        else:
            outcome = "ignored"
        # Its successor stands for a replaced one, or one problem would count twice.
        if how != "replaced" and db.get(OutcomeRow, finding.number) is None:
            row = OutcomeRow(
                finding=finding.number, outcome=outcome, kind=finding.kind, at=now,
                memory_ids=list(finding.memory_ids), repo=review.request.repo,
                conversation=review.request.conversation,
            )  # fmt: skip
            db.add(row)


def ignored_rules(db: Session) -> dict[str, str]:
    """By memory id, the evidence that most of a rule's findings are merged as they are.

    Only merges since a person last confirmed the rule count, so Keep clears it.
    """
    rows = db.exec(select(OutcomeRow)).all()
    cited = {int(key[1:]) for row in rows for key in row.memory_ids}
    alive = select(MemoryRow).where(col(MemoryRow.id).in_(cited), col(MemoryRow.forgotten_by).is_(None))
    memories = {f"M{memory.id}": memory for memory in db.exec(alive)}
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        for key in _counted(row, memories):
            tallies[key][row.outcome] += 1
    return {
        key: f"{tally['ignored']} of its {tally.total()} findings were merged with no fix and no dismissal."
        for key, tally in tallies.items()
        if tally.total() >= _FEWEST_FINDINGS and tally["ignored"] > tally.total() / 2
    }


def _counted(row: OutcomeRow, memories: Mapping[str, MemoryRow]) -> Sequence[str]:
    return [key for key in row.memory_ids if key in memories and row.at >= memories[key].confirmed_at]
