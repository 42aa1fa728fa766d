"""Where a review is delivered, and the record of what was posted there."""

import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Protocol, cast

from sqlmodel import Session, col, delete, func, select

from bot.memory.records import Viewer
from bot.review.report import Review
from bot.services import Services
from bot.store import inbox
from bot.store.queries import among
from bot.store.tables import FindingRow, MoveRow, PostRow, ReviewRow


class Outlet(Protocol):
    async def audience(self, review: Review) -> Viewer:
        """What the people who read this outlet may see."""

    async def progress(self, review: Review, text: str) -> None: ...

    async def deliver(self, review: Review) -> None:
        """Must be safe to repeat."""


class ThreadOutlet(Outlet, Protocol):
    async def redraw(self, review: Review, findings: Sequence[int]) -> None:
        """Show the verdicts that were given on these findings elsewhere."""


def queue_redraw(db: Session, findings: Sequence[int], now: datetime) -> None:
    """Have every Slack thread that shows these findings, or ones that their rejection covers, drawn again."""
    covered = select(MoveRow.finding).where(among(cast(int, MoveRow.cause), findings))
    shown = select(ReviewRow.subject, ReviewRow.channel, ReviewRow.thread, FindingRow.number).where(
        FindingRow.review_id == ReviewRow.id,
        col(ReviewRow.thread).is_not(None),
        among(FindingRow.number, findings) | col(FindingRow.number).in_(covered),
    )
    threads: dict[tuple[str, str | None, str | None], set[int]] = {}
    for subject, channel, thread, number in db.exec(shown):
        threads.setdefault((subject, channel, thread), set()).add(number)
    for (subject, channel, thread), numbers in threads.items():
        latest = select(func.max(ReviewRow.id)).where(
            ReviewRow.subject == subject, ReviewRow.channel == channel, ReviewRow.thread == thread,
            col(ReviewRow.status).not_in(["queued", "refused"]),
        )  # fmt: skip
        payload = {"review": db.exec(latest).one(), "deliver": True, "findings": sorted(numbers)}
        inbox.add(db, [inbox.Job(f"verdicts:{secrets.token_hex(8)}", "review", subject, payload)], now)


async def posted(services: Services, keys: Sequence[str]) -> dict[str, tuple[str, str]]:
    """The place and the id of each of these messages that was posted."""
    query = select(PostRow).where(col(PostRow.key).in_(keys))
    return await services.ledger.read(lambda db: {row.key: (row.channel, row.ts) for row in db.exec(query)})


async def record_post(services: Services, key: str, place: str, message_id: str) -> None:
    await services.ledger.write(lambda db: db.merge(PostRow(key=key, channel=place, ts=message_id)))


async def drop_post(services: Services, key: str) -> None:
    await services.ledger.write(lambda db: db.exec(delete(PostRow).where(col(PostRow.key) == key)))
