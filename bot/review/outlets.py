"""Where a review is delivered, and the record of what was posted there."""

from collections.abc import Sequence
from typing import Protocol

from sqlmodel import col, delete, select

from bot.memory.records import Viewer
from bot.review.report import Review
from bot.services import Services
from bot.store.tables import PostRow


class Outlet(Protocol):
    async def audience(self, review: Review) -> Viewer:
        """What the people who read this outlet may see."""

    async def progress(self, review: Review, text: str) -> None: ...

    async def deliver(self, review: Review) -> None:
        """Must be safe to repeat."""


class ThreadOutlet(Outlet, Protocol):
    async def redraw(self, review: Review, findings: Sequence[int]) -> None:
        """Show the verdicts that were given on these findings elsewhere."""


async def posted(services: Services, keys: Sequence[str]) -> dict[str, tuple[str, str]]:
    """The place and the id of each of these messages that was posted."""
    query = select(PostRow).where(col(PostRow.key).in_(keys))
    return await services.ledger.read(lambda db: {row.key: (row.channel, row.ts) for row in db.exec(query)})


async def record_post(services: Services, key: str, place: str, message_id: str) -> None:
    await services.ledger.write(lambda db: db.merge(PostRow(key=key, channel=place, ts=message_id)))


async def drop_post(services: Services, key: str) -> None:
    await services.ledger.write(lambda db: db.exec(delete(PostRow).where(col(PostRow.key) == key)))
