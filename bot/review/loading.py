"""Loading a review's change, fetched, parsed and redacted, and the memories that cover it."""

import asyncio
from datetime import datetime

from sqlmodel import Session

from bot.diffs.stored import dump_diff, load_diff
from bot.forges.types import Change
from bot.review import records
from bot.review.report import Review
from bot.review.work import FileWork, Work
from bot.services import Services
from bot.store.tables import DiffRow, ReviewRow


async def load(services: Services, review: Review) -> Work:
    ledger = services.ledger
    if review.link and review.status == "queued" and not await ledger.read(records.has_diff, review.number):
        change = await services.forges.fetch(review.link)
        content = await asyncio.to_thread(dump_diff, change.diff)
        review = await ledger.write(_keep, review.number, change, content, services.clock.now())
    stored = await ledger.read(records.stored_diff, review.number)
    files = await asyncio.to_thread(lambda: [FileWork(file) for file in load_diff(stored.content).files])
    request = review.request
    known = await services.catalog.memories() if request.use_memory else {}
    covering = {
        key: m for key, m in known.items() if m.scope.covers_review(request.repo, request.conversation)
    }
    return Work(review, stored.description, files, covering, services.model.name if services.model else None)


def _keep(db: Session, number: int, change: Change, content: str, now: datetime) -> Review:
    row = db.get_one(ReviewRow, number)
    row.repo, row.title, row.sha = change.repo, change.title, change.sha
    db.merge(DiffRow(review_id=number, content=content, description=change.description, created_at=now))
    return records.to_review(row)
