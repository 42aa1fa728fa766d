"""Pull requests as one of `serve`'s surfaces: the polling loop, and the handler of its jobs."""

import asyncio
import logging
from datetime import datetime, timedelta

from bot.caller import Job
from bot.errors import Refused, Unavailable
from bot.forges.limits import RateLimited
from bot.pulls.listening import hear
from bot.services import Services
from bot.watch import polling, reviewing, syncing, tracking

_log = logging.getLogger(__name__)
_POLLS_AT_ONCE = 6
_QUICK_RETRIES = 9
_OUTAGE_PAUSE = timedelta(minutes=5)


class PullSurface:
    def __init__(self, services: Services) -> None:
        self._services = services

    async def poll_forever(self) -> None:
        """A repository that answers slowly holds up no other."""
        services, seconds = self._services, self._services.settings.watch_seconds
        polls: dict[str, asyncio.Task[None]] = {}
        room = asyncio.Semaphore(_POLLS_AT_ONCE)

        async def poll(watch: polling.WatchRow) -> None:
            try:
                async with room:
                    await polling.poll(services, watch)
            except Exception:  # noqa: BLE001
                _log.exception("polling %s failed", watch.repo)
            finally:
                del polls[watch.repo]

        while True:
            try:
                for watch in await polling.start_round(services):
                    polls[watch.repo] = polls.get(watch.repo) or asyncio.create_task(poll(watch))
            except Unavailable as error:
                _log.warning("polling will go on when the ledger answers: %s", error)
            await services.clock.sleep(seconds - services.clock.now().timestamp() % seconds)

    async def run(self, job: Job) -> datetime | None:
        """The forge will not tell of this change again, so an outage of any length only delays the job."""
        try:
            return await self._run(job)
        except Refused as error:
            _log.warning("nothing more can be done for %s: %s", job.payload["pull"], error)
            return None
        except RateLimited as error:
            return error.until
        except Unavailable:
            if job.failures < _QUICK_RETRIES:
                raise
            return self._services.clock.now() + _OUTAGE_PAUSE

    async def abandon(self, job: Job) -> None:
        if tracked := await tracking.load(self._services, job.payload["pull"]):
            await reviewing.give_up(tracked, job)

    async def _run(self, job: Job) -> datetime | None:
        if (tracked := await tracking.load(self._services, job.payload["pull"])) is None:
            return None
        if "comment" in job.payload:
            await hear(tracked, polling.COMMENT.validate_python(job.payload["comment"]), job.key)
        elif job.payload.keys() & {"push", "requester"}:
            return await reviewing.review(tracked, job)
        else:
            await syncing.sync(tracked)
        return None
