"""A finished review, as one audience may see it."""

from dataclasses import dataclass, replace

from sqlmodel import Session

from bot.memory.actors import not_allowed
from bot.memory.records import Memory, Viewer
from bot.review import records
from bot.review.findings import Finding
from bot.review.outlets import Outlet
from bot.review.report import Review
from bot.services import Services
from bot.store.queries import among
from bot.store.tables import FindingRow
from bot.watch import tracking


@dataclass(frozen=True, slots=True)
class ReviewView:
    review: Review
    viewer: Viewer
    memories: dict[str, Memory]
    gone: list[Finding]
    successor: int | None
    posts_by_hand: bool = True
    """False where a watch posts every finding, or none."""


async def view(services: Services, number: int, outlet: Outlet) -> ReviewView:
    review = await services.ledger.read(records.load_review, number)
    viewer, gone = await outlet.audience(review), among(FindingRow.number, review.report.gone)
    if not viewer.may_use(review.request.repo):
        # The link led to a renamed repository, or an admin has narrowed the channel since.
        review = replace(
            review, status="refused", error=not_allowed(review.request.repo), title=None, findings=()
        )
    memories = await services.catalog.visible(viewer)

    def load(db: Session) -> ReviewView:
        earlier, successor = records.latest_sightings(db, gone), records.successor(db, review)
        return ReviewView(review, viewer, memories, earlier, successor, tracking.posts_by_hand(db, review))

    return await services.ledger.read(load)
