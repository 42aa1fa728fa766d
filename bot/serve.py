"""The long-running bot: Slack's socket, the job queue, the indexer and the timers."""

import asyncio
import logging
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

import aiohttp
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler

from bot.jobs.digests import DigestJobs
from bot.jobs.health import open_health_port
from bot.jobs.reviews import ReviewJobs
from bot.jobs.schedule import digest_trigger
from bot.jobs.timers import start_timers
from bot.jobs.worker import Worker
from bot.slack import commands, config, home
from bot.slack.connection.access import Access
from bot.slack.connection.dispatch import Dispatcher
from bot.slack.connection.gateway import Gateway
from bot.slack.connection.interaction import Routes, Workspace
from bot.slack.connection.listeners import Listeners
from bot.slack.connection.posts import Posts
from bot.slack.memories import answers, cards, checks, digest, imports, teach
from bot.slack.reviews import (
    details,
    requests,
    verdicts,  # fmt: skip
)
from bot.slack.reviews.thread import Threads
from bot.wiring import Services

_log = logging.getLogger(__name__)
_FEATURES = (
    answers,
    checks,
    commands,
    config,
    digest,
    details,
    home,
    imports,
    cards,
    requests,
    teach,
    verdicts,
)
_DRAIN_SECONDS = 5


async def serve(services: Services, leave: Callable[[int], None]) -> None:
    """After SIGTERM or SIGINT, unfinished work is handed back and `leave` ends the process."""
    settings = services.settings
    trigger = digest_trigger(settings.digest_cron, settings.timezone)
    stopping = asyncio.Event()
    # While a thread checks a large diff, the loop waits this long after every socket call. Acks make many.
    sys.setswitchinterval(0.0005)
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=60), trust_env=True) as session:
        gateway = Gateway(settings, session)
        await gateway.sign_in()
        # The socket client would retry a bad app token for ever.
        address = await gateway.socket_address()
        routes = Routes().include(*(feature.routes for feature in _FEATURES))
        workspace = Workspace(
            services, gateway, Access(gateway, settings), Posts(gateway, services.ledger), routes
        )
        dispatcher = Dispatcher(workspace)
        worker = Worker(
            services,
            {
                "request": dispatcher,
                "review": ReviewJobs(services, Threads(workspace)),
                "digest": DigestJobs(services, digest.Digests(workspace)),
            },
        )
        socket = AsyncSocketModeHandler(
            Listeners(dispatcher).app(), gateway.app_token, ping_interval=5
        ).client
        socket.wss_uri = address
        if settings.health_port:
            await open_health_port(services, socket.is_connected)
        await worker.start()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        timers = await start_timers(services, worker.prune, trigger)

        async def listen() -> None:
            await socket.connect()  # type: ignore[no-untyped-call]
            _log.info(
                "connected to %s, reviewing with %s",
                gateway.workspace,
                settings.model if services.model else "checks alone",
            )
            await stopping.wait()

        lifelong = (listen(), worker.run_forever(), services.indexer.run_forever(), stopping.wait())
        tasks = [asyncio.create_task(work) for work in lifelong]
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        _log.info("stopping")
        timers.shutdown(wait=False)
        with suppress(TimeoutError):
            await asyncio.wait_for(socket.close(), 1)  # type: ignore[no-untyped-call]
        await worker.drain(_DRAIN_SECONDS)
        crashes = [error for task in ended if (error := task.exception())]
        for error in crashes:
            _log.error("stopped by a failure", exc_info=error)
        leave(1 if crashes else 0)
