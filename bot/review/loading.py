"""Loading a review's change, fetched, parsed and redacted, and the memories that cover it."""

import asyncio
from dataclasses import replace
from datetime import datetime

from sqlmodel import Session, col, select

from bot.diffs.stored import dump_diff, load_diff
from bot.forges.types import Change
from bot.review import records, renames
from bot.review.findings import Finding
from bot.review.preparing import work_on
from bot.review.report import Review, ReviewRequest
from bot.review.work import Work
from bot.services import Services
from bot.store.tables import DiffRow, FindingRow, MemoryRow, ReviewRow


async def load(services: Services, review: Review) -> Work:
    ledger = services.ledger
    if review.link and review.status == "queued" and not await ledger.read(records.has_diff, review.number):
        change = await services.forges.fetch(review.link)
        await renames.look_back(services, review.link)
        content = await asyncio.to_thread(dump_diff, replace(change.diff, messages=change.messages))
        review = await ledger.write(_keep, review.number, change, content, services.clock.now())
    stored = await ledger.read(records.stored_diff, review.number)
    diff = await asyncio.to_thread(load_diff, stored.content)
    known = await services.catalog.memories() if review.request.use_memory else {}
    model = services.model.name if services.model else None
    work = work_on(review, diff, stored.description, known, model, services.settings.rule_tokens)
    if model and any(memory.type == "exception" for memory in work.memories.values()):
        work.excused = await ledger.read(excused_findings, review.request)
    return work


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
    if link := records.to_review(row).link:
        renames.follow(db, link, change.repo)
    row.repo, row.title, row.sha = change.repo, change.title, change.sha
    db.merge(DiffRow(review_id=number, content=content, description=change.description, created_at=now))
    return records.to_review(row)
