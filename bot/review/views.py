"""A finished review, as one audience may see it now."""

from dataclasses import dataclass, replace

from sqlmodel import Session

from bot.memory.actors import not_allowed
from bot.memory.records import Memory, Viewer
from bot.review import fates, records
from bot.review.fates import Fate
from bot.review.outlets import Outlet
from bot.review.report import Review
from bot.services import Services


@dataclass(frozen=True, slots=True)
class ReviewView:
    review: Review
    viewer: Viewer
    memories: dict[str, Memory]
    fates: list[Fate]
    """Of all that the reviews of its subject have found."""
    successor: int | None

    @property
    def closed(self) -> list[Fate]:
        """By this review."""
        shown = (fate for fate in self.fates if fate.was_shown)
        return [fate for fate in shown if fate.closing and fate.closing.review_id == self.review.number]


async def view(services: Services, number: int, outlet: Outlet) -> ReviewView:
    def load(db: Session) -> tuple[Review, list[Fate], int | None]:
        successor = records.successor(db, records.load_review(db, number))
        return *fates.current(db, number, is_latest=successor is None), successor

    review, known, successor = await services.ledger.read(load)
    viewer = await outlet.audience(review)
    if not viewer.may_use(review.request.repo):
        # The link led to a renamed repository, or an admin has narrowed the channel since.
        error, known = not_allowed(review.request.repo), []
        review = replace(review, status="refused", error=error, title=None, findings=())
    return ReviewView(review, viewer, await services.catalog.visible(viewer), known, successor)
