"""The long-running bot: its surfaces, the job queue, the indexer and the timers."""

import asyncio
import logging
import signal
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import aiohttp

from bot.errors import PrecedentError, Refused
from bot.jobs.digests import DigestJobs, digest_trigger
from bot.jobs.health import open_health_port
from bot.jobs.learning import LearnJobs
from bot.jobs.reviews import ReviewJobs
from bot.jobs.timers import start_timers
from bot.jobs.worker import Handler, Worker
from bot.memory import cues
from bot.memory.words import count
from bot.pulls.surface import PullSurface
from bot.services import Services
from bot.store.inbox import Kind
from bot.watch import watching

if TYPE_CHECKING:
    from bot.slack.surface import SlackSurface

_log = logging.getLogger(__name__)
_DRAIN_SECONDS = 5


async def serve(services: Services, leave: Callable[[int], None]) -> None:
    """After SIGTERM or SIGINT, unfinished work is handed back and `leave` ends the process."""
    settings = services.settings
    trigger = digest_trigger(settings.digest_cron, settings.timezone)
    stopping = asyncio.Event()
    # While a thread checks a large diff, the loop waits this long after every socket call. Acks make many.
    sys.setswitchinterval(0.0005)
    services.build_all()
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=60), trust_env=True) as session:
        slack, pulls = await _slack(services, session), _pulls(services)
        worker = Worker(services, _handlers(services, slack, pulls))
        if settings.health_port:
            await open_health_port(services, slack.socket.is_connected if slack else None)
        await worker.start()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        timers = await start_timers(services, worker.prune, trigger, digests=bool(slack))

        reviewer = settings.model if services.model else "checks alone"
        lifelong = [worker.run_forever(), services.indexer.run_forever(), stopping.wait()]
        lifelong += [cues.write_forever(services)] if services.model else []
        lifelong += [pulls.poll_forever()] if pulls else []
        if slack:
            lifelong.append(slack.listen(reviewer))
        else:
            watched = count(len(await watching.watched(services)), "repository", "repositories")
            _log.info("running without Slack, watching %s, reviewing with %s", watched, reviewer)
        tasks = [asyncio.create_task(work) for work in lifelong]
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        _log.info("stopping")
        timers.shutdown(wait=False)
        if slack:
            await slack.close()
        await worker.drain(_DRAIN_SECONDS)
        crashes = [error for task in ended if (error := task.exception())]
        for error in crashes:
            _log.error("stopped by a failure", exc_info=error)
        leave(1 if crashes else 0)


async def _slack(services: Services, session: aiohttp.ClientSession) -> "SlackSurface | None":
    if not (services.settings.slack_bot_token or services.settings.slack_app_token):
        return None
    from bot.slack.surface import SlackSurface

    slack = SlackSurface(services, session)
    try:
        await slack.sign_in()
    except PrecedentError:
        await slack.close()
        raise
    return slack


def _pulls(services: Services) -> PullSurface | None:
    return PullSurface(services) if services.forges.have_credentials else None


def _handlers(
    services: Services, slack: "SlackSurface | None", pulls: PullSurface | None
) -> dict[Kind, Handler]:
    """A process takes only the jobs of the surfaces that it has."""
    handlers: dict[Kind, Handler] = {"pull": pulls, "watch": pulls} if pulls else {}
    if slack:
        handlers |= {
            "request": slack.requests,
            "talk": slack.requests,
            "review": ReviewJobs(services, slack.threads),
            "learn": LearnJobs(services, slack.learning),
            "digest": DigestJobs(services, slack.digests),
        }
    if not handlers:
        raise Refused(
            "There is nothing to serve. For Slack, set SLACK_BOT_TOKEN and SLACK_APP_TOKEN as the README "
            f"shows. To watch pull requests, set {services.forges.token_settings}."
        )
    return handlers
