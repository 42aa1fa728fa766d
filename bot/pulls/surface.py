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
_MOST_TRIES = 2000
"""About a week. What is refused for so long, while the rest of its repository answers, never will work."""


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
        """The forge will not tell of this change again, so an outage or a refused token only delays it."""
        services = self._services
        if (tracked := await tracking.load(services, job.payload["pull"])) is None:
            return None
        again_at = None
        try:
            again_at = await _run(tracked, job)
        except (Refused, Unavailable) as error:
            _log.warning("work on %s is held up: %s", tracked.link.label, error)
            if job.attempt < _MOST_TRIES or tracked.watch.error:
                await tracked.note_fault(job.key, f"is held up: {error}")
                if isinstance(error, RateLimited):
                    return error.until
                if isinstance(error, Unavailable) and job.failures < _QUICK_RETRIES:
                    raise
                pause = timedelta(seconds=services.settings.watch_seconds * (1 + job.attempt))
                return services.clock.now() + min(pause, _OUTAGE_PAUSE)
        await tracked.note_fault(job.key, None)
        return again_at

    async def abandon(self, job: Job) -> None:
        if tracked := await tracking.load(self._services, job.payload["pull"]):
            await reviewing.give_up(tracked, job)
            await tracked.note_fault(job.key, None)


async def _run(tracked: tracking.Tracked, job: Job) -> datetime | None:
    if "comment" in job.payload:
        await hear(tracked, polling.COMMENT.validate_python(job.payload["comment"]), job.key)
    elif job.payload.keys() & {"push", "requester"}:
        return await reviewing.review(tracked, job)
    else:
        await syncing.sync(tracked)
    return None
