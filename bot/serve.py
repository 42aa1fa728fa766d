"""The long-running bot: its surfaces, the job queue, the indexer and the timers."""

import asyncio
import logging
import signal
import sys
from collections.abc import Callable

import aiohttp

from bot.jobs.digests import DigestJobs
from bot.jobs.health import open_health_port
from bot.jobs.reviews import ReviewJobs
from bot.jobs.schedule import digest_trigger
from bot.jobs.timers import start_timers
from bot.jobs.worker import Handler, Worker
from bot.services import Services
from bot.slack.surface import SlackSurface
from bot.store.inbox import Kind

_log = logging.getLogger(__name__)
_DRAIN_SECONDS = 5


async def serve(services: Services, leave: Callable[[int], None]) -> None:
    """After SIGTERM or SIGINT, unfinished work is handed back and `leave` ends the process."""
    settings = services.settings
    trigger = digest_trigger(settings.digest_cron, settings.timezone)
    stopping = asyncio.Event()
    # While a thread checks a large diff, the loop waits this long after every socket call. Acks make many.
    sys.setswitchinterval(0.0005)
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=60), trust_env=True) as session:
        slack = SlackSurface(services, session)
        await slack.sign_in()
        handlers: dict[Kind, Handler] = {
            "request": slack.requests,
            "talk": slack.requests,
            "review": ReviewJobs(services, slack.threads),
            "digest": DigestJobs(services, slack.digests),
        }
        worker = Worker(services, handlers)
        if settings.health_port:
            await open_health_port(services, slack.socket.is_connected)
        await worker.start()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        timers = await start_timers(services, worker.prune, trigger)

        listening = slack.listen(settings.model if services.model else "checks alone")
        lifelong = (listening, worker.run_forever(), services.indexer.run_forever(), stopping.wait())
        tasks = [asyncio.create_task(work) for work in lifelong]
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        _log.info("stopping")
        timers.shutdown(wait=False)
        await slack.close()
        await worker.drain(_DRAIN_SECONDS)
        crashes = [error for task in ended if (error := task.exception())]
        for error in crashes:
            _log.error("stopped by a failure", exc_info=error)
        leave(1 if crashes else 0)
