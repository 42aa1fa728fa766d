"""The job that does a review and delivers it."""

from dataclasses import dataclass
from datetime import datetime

from bot.app import reviews
from bot.app.outlets import Outlet
from bot.logs import tagged
from bot.services import Services
from bot.store.inbox import Job

_RETRIES = 8
"""About four minutes, after which the person hears why the forge failed."""


@dataclass(frozen=True, slots=True)
class ReviewJobs:
    services: Services
    outlet: Outlet

    async def run(self, job: Job) -> datetime | None:
        review = await reviews.run(
            self.services, job.payload["review"], self.outlet, retry=job.failures < _RETRIES
        )
        with tagged(review=review.id):
            await self.outlet.deliver(review)
        return review.resume_at

    async def abandon(self, job: Job) -> None:
        number = job.payload["review"]
        reason = f"R{number} failed and could not be finished. Send it again, or else check the bot's log."
        await self.outlet.deliver(await reviews.halt(self.services, number, reason))
