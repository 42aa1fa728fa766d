"""Slack as one of `serve`'s surfaces: its socket, its routes and its job handlers."""

import asyncio
import logging
from contextlib import suppress

import aiohttp

from bot.services import Services
from bot.slack import commands, config, home, watch
from bot.slack.connection import listeners
from bot.slack.connection.access import Access
from bot.slack.connection.dispatch import Dispatcher
from bot.slack.connection.gateway import Gateway
from bot.slack.connection.interaction import Routes, Workspace
from bot.slack.connection.listeners import Listeners
from bot.slack.connection.posts import Posts
from bot.slack.hidden_text import screened
from bot.slack.learn import imports, learning, proposals
from bot.slack.memory import cards, checks, teach
from bot.slack.review import details, requests, verdicts
from bot.slack.review.thread import Threads
from bot.slack.talk import presses, questions, reactions, replies
from bot.slack.upkeep import audit, digest, misses, stats, trials

_log = logging.getLogger(__name__)
_FEATURES = (
    stats,
    trials,
    misses,
    audit,
    learning,
    proposals,
    watch,
    commands,
    config,
    home,
    questions,
    cards,
    checks,
    digest,
    imports,
    teach,
    details,
    requests,
    verdicts,
    presses,
    reactions,
    replies,
)


class SlackSurface:
    def __init__(self, services: Services, session: aiohttp.ClientSession) -> None:
        self._gateway = gateway = Gateway(services.settings, session)
        routes = Routes().include(*(feature.routes for feature in _FEATURES))
        routes.checks["review_form"] = requests.form_checks(services.forges)
        workspace = Workspace(
            services, gateway, Access(gateway, services.settings), Posts(gateway, services), routes
        )
        gateway.screen = lambda channel, message: screened(services, workspace.access, channel, message)
        self.requests, self.threads, self.digests = (
            Dispatcher(workspace),
            Threads(workspace),
            digest.Digests(workspace),
        )
        self.learning = learning.LearningPosts(workspace)
        self.socket = listeners.socket_client(Listeners(self.requests).app(), gateway.app_token)

    async def sign_in(self) -> None:
        await self._gateway.sign_in()
        # The socket client would retry a bad app token for ever.
        await self._gateway.socket_address()

    async def listen(self, reviewer: str) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(listeners.discard_addresses(self.socket))
            await listeners.connect(self.socket)
            _log.info("connected to %s, reviewing with %s", self._gateway.workspace, reviewer)

    async def close(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.socket.close(), 1)  # type: ignore[no-untyped-call]
