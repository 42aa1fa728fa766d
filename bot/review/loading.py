"""Loading a review's change, fetched, parsed and redacted, and the memories that cover it."""

import asyncio
from dataclasses import replace
from datetime import datetime

from sqlmodel import Session, col, select

from bot.diffs.stored import dump_diff, load_diff
from bot.diffs.types import FileDiff, Hunk, Line
from bot.forges.types import Change
from bot.memory.search.recall import Recaller
from bot.review import records
from bot.review.findings import Finding
from bot.review.model_pass.rules import SHORTEST_RULE, allot
from bot.review.prose import add_prose
from bot.review.report import Review, ReviewRequest
from bot.review.work import FileWork, Work
from bot.services import Services
from bot.store.tables import DiffRow, FindingRow, MemoryRow, ReviewRow

_DELETED_LINES = 60


async def load(services: Services, review: Review) -> Work:
    ledger = services.ledger
    if review.link and review.status == "queued" and not await ledger.read(records.has_diff, review.number):
        change = await services.forges.fetch(review.link)
        content = await asyncio.to_thread(dump_diff, replace(change.diff, messages=change.messages))
        review = await ledger.write(_keep, review.number, change, content, services.clock.now())
    stored = await ledger.read(records.stored_diff, review.number)
    diff, model = (
        await asyncio.to_thread(load_diff, stored.content),
        services.model.name if services.model else None,
    )
    files = [
        _deleted(file, bool(model)) if file.change == "deleted" else FileWork(file) for file in diff.files
    ]
    request = review.request
    known = await services.catalog.memories() if request.use_memory else {}
    covering = {
        key: m for key, m in known.items() if m.scope.covers_review(request.repo, request.conversation)
    }
    work = Work(
        review, stored.description, diff.messages, files, covering, model, services.settings.rule_tokens
    )
    if model and any(memory.type == "exception" for memory in covering.values()):
        work.excused = await ledger.read(excused_findings, request)
    add_prose(work)
    return work


async def recall(work: Work, recaller: Recaller) -> None:
    """Give each file the memories that it is to be checked against."""
    request, files, prose = work.review.request, work.readable, [each for each in work.files if each.is_prose]
    if not request.use_memory:
        return
    work.recall = await recaller.recall(
        [each.file for each in files],
        request.repo,
        request.conversation,
        [line.text for each in prose for line in each.lines],
        most=work.rule_tokens // SHORTEST_RULE,
    )
    for each, ranked in zip([*files, *prose], [*work.recall.by_file, work.recall.for_prose], strict=False):
        each.recalled = ranked
    await asyncio.to_thread(allot, work, [*files, *prose])


def excused_findings(db: Session, request: ReviewRequest) -> dict[str, Finding]:
    """For each exception, the finding that it was said of, if this review's readers may see that code."""
    place = col(FindingRow.conversation)
    query = select(MemoryRow.id, FindingRow).where(
        MemoryRow.type == "exception",
        MemoryRow.finding_id == FindingRow.number,
        col(FindingRow.first),
        FindingRow.repo == request.repo,
        place.is_(None) | (place == request.conversation),
    )
    return {f"M{number}": records.to_finding(row) for number, row in db.exec(query)}


def _keep(db: Session, number: int, change: Change, content: str, now: datetime) -> Review:
    row = db.get_one(ReviewRow, number)
    row.repo, row.title, row.sha = change.repo, change.title, change.sha
    db.merge(DiffRow(review_id=number, content=content, description=change.description, created_at=now))
    return records.to_review(row)


def _deleted(file: FileDiff, has_model: bool) -> FileWork:
    """Only a model can judge a removal. Of a large file it gets the lines that open its outer blocks."""
    if file.skipped or not has_model:
        return FileWork(replace(file, skipped=file.skipped or "deleted"))
    lines = [line for line in file.lines() if any(map(str.isalpha, line.text))]
    if len(lines) <= _DELETED_LINES:
        return FileWork(file)

    def prominence(at: int) -> tuple[bool, int]:
        opens_a_block = at + 1 < len(lines) and _depth(lines[at + 1]) > _depth(lines[at])
        return not opens_a_block, _depth(lines[at])

    kept = sorted(sorted(range(len(lines)), key=prominence)[:_DELETED_LINES])
    each = FileWork(
        replace(file, hunks=(Hunk(tuple(lines[at] for at in kept), "an outline of the deleted file"),))
    )
    each.brief = "deleted and large, so only its outline was read"
    return each


def _depth(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip())
