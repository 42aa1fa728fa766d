"""What `serve` does by the clock."""

import logging
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.cron import CronTrigger

from bot.errors import Unavailable
from bot.jobs.digests import queue_if_due
from bot.learn import learning
from bot.operating import housekeeping
from bot.services import Services
from bot.upkeep.digest.digests import catch_up

_log = logging.getLogger(__name__)


async def start_timers(
    services: Services, prune: Callable[[datetime], Awaitable[None]], trigger: CronTrigger, *, digests: bool
) -> AsyncIOScheduler:
    async def digest() -> None:
        if not digests:
            return
        try:
            await services.ledger.write(queue_if_due, trigger, services.clock.now())
        except Unavailable as error:
            _log.warning("the digest will be queued within the hour: %s", error)

    async def tidy() -> None:
        await digest()
        now = services.clock.now()
        try:
            await housekeeping.expire(services)
        except Unavailable as error:
            _log.warning("old diffs will be removed within the hour: %s", error)
        await prune(now - timedelta(days=1))

    # The first pass also catches a digest that fell due while the bot was down.
    await tidy()
    scheduler = AsyncIOScheduler(timezone=trigger.timezone, job_defaults={"misfire_grace_time": None})
    # With no Slack, `precedent digest` shows what catching up has found.
    scheduler.add_job(digest if digests else partial(catch_up, services), trigger)
    scheduler.add_job(partial(learning.follow, services), "interval", hours=1)
    scheduler.add_job(tidy, "interval", hours=1)
    scheduler.start()
    return scheduler
