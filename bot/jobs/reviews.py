"""The job that does a review and has it posted."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Protocol

from sqlmodel import Session

from bot.errors import Refused
from bot.logs import tagged
from bot.memory.actors import id_of
from bot.review import records
from bot.review.report import Review
from bot.store import inbox
from bot.store.inbox import Job
from bot.wiring import Services


class Poster(Protocol):
    async def progress(self, number: int, text: str) -> None: ...

    async def publish(self, review: Review) -> None: ...


def queue_review(db: Session, number: int, requester: str, now: datetime, turn: str = "first") -> None:
    inbox.add(db, [Job(f"review:{number}:{turn}", "review", id_of(requester), {"review": number})], now)


def queue_more(db: Session, review: Review, allowance: int, turn: str, now: datetime) -> bool:
    """Continue a partial review, unless it is already under way or due to resume."""
    if review.status != "partial" or inbox.unfinished(db, prefix=f"review:{review.number}:"):
        return False
    if records.stored_diff(db, review.number) is None:
        raise Refused(f"The diff of {review.id} is no longer stored. Send it again for a new review.")
    records.reopen(db, review.number, allowance)
    queue_review(db, review.number, review.request.requester, now, turn)
    return True


def require_room(db: Session, requester: str, limit: int) -> None:
    if inbox.unfinished(db, kind="review", lane=id_of(requester)) >= limit:
        raise Refused(
            f"You already have {limit} reviews waiting. Send this one again when some have finished."
        )


@dataclass(frozen=True, slots=True)
class ReviewJobs:
    services: Services
    poster: Poster

    async def run(self, job: Job) -> datetime | None:
        number = job.payload["review"]
        with tagged(review=f"R{number}"):
            try:
                review = await self.services.reviewer.run(number, partial(self.poster.progress, number))
            except Refused as error:
                review = await self._stop(number, str(error))
            await self.poster.publish(review)
            return review.resume_at

    async def abandon(self, job: Job) -> None:
        number = job.payload["review"]
        reason = (
            f"R{number} failed and could not be finished. "
            "Send it again; if that fails too, check the bot's log."
        )
        await self.poster.publish(await self._stop(number, reason))

    async def _stop(self, number: int, reason: str) -> Review:
        await self.services.ledger.write(records.halt, number, reason)
        return await self.services.ledger.read(records.load_review, number)
