"""The job that does a review and delivers it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.logs import tagged
from bot.review import records, reviews
from bot.review.outlets import ThreadOutlet
from bot.services import Services
from bot.store.inbox import Job
from bot.watch import reviewing, tracking

_RETRIES = 8
"""About four minutes, after which the person hears why the forge failed."""


@dataclass(frozen=True, slots=True)
class ReviewJobs:
    services: Services
    outlet: ThreadOutlet

    async def run(self, job: Job) -> datetime | None:
        if job.payload.get("deliver"):
            return await self._deliver(job)
        review = await reviews.run(
            self.services, job.payload["review"], self.outlet, retry=job.failures < _RETRIES
        )
        await reviewing.follow(self.services, review)
        with tagged(review=review.id):
            await self.outlet.deliver(review)
        return review.resume_at

    async def _deliver(self, job: Job) -> datetime | None:
        """A watched pull request's review, which any process may have done."""
        ledger, number = self.services.ledger, job.payload["review"]
        if not await ledger.read(tracking.is_delivery_next, job):
            return self.services.clock.now() + timedelta(seconds=1)
        await ledger.write(records.join_earlier_thread, number)
        review = await ledger.read(records.load_review, number)
        with tagged(review=review.id):
            if findings := job.payload.get("findings"):
                await self.outlet.redraw(review, findings)
            else:
                await self.outlet.deliver(review)
        return None

    async def abandon(self, job: Job) -> None:
        if job.payload.get("deliver"):
            return
        number = job.payload["review"]
        reason = f"R{number} failed and could not be finished. Send it again, or else check the bot's log."
        await self.outlet.deliver(await reviews.halt(self.services, number, reason))
