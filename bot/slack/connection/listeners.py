"""Bolt's listeners. Each writes its request to disk, and only then lets Slack have the ack."""

import asyncio
import logging
import re
from typing import Any

import aiohttp
from slack_bolt import BoltResponse
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from bot.caller import Job
from bot.errors import Refused, Unavailable
from bot.jobs.inbox import Inbox
from bot.slack.blocks import Message
from bot.slack.connection import payloads
from bot.slack.connection.dispatch import Dispatcher
from bot.slack.connection.payloads import Request
from bot.slack.markup import clip
from bot.slack.watch import posted_links
from bot.talk import threads

# The Socket Mode connection, kept open.


_PING_SECONDS = 5
_HANDSHAKE_SECONDS = 15


def _in_one_line(record: logging.LogRecord) -> bool:
    """The SDK logs a traceback for each failed try, with the address's ticket in it."""
    record.msg, record.args, record.exc_info = re.sub(r"\?[^\s'\"]+", "", record.getMessage()), (), None
    return True


def socket_client(app: AsyncApp, app_token: str | None) -> SocketModeClient:
    logger = logging.getLogger(__name__)
    logger.setLevel(logging.WARNING)
    logger.addFilter(_in_one_line)
    return AsyncSocketModeHandler(app, app_token, logger=logger, ping_interval=_PING_SECONDS).client


async def connect(client: SocketModeClient) -> None:
    await client.aiohttp_client_session.close()
    # By default a handshake that gets no answer is waited on for five minutes.
    client.aiohttp_client_session = aiohttp.ClientSession(
        timeout=aiohttp.ClientTimeout(total=_HANDSHAKE_SECONDS)
    )
    await client.connect()  # type: ignore[no-untyped-call]


async def discard_addresses(client: SocketModeClient) -> None:
    """An address is temporary, yet the SDK retries a failed one for ever. With none, it asks for another."""
    while True:
        await asyncio.sleep(1)
        client.wss_uri = None


_log = logging.getLogger(__name__)
_Body = dict[str, Any]

_ANYTHING = re.compile(".*")
_ACK_SECONDS = 2.2
_LOOKUP_SECONDS = 2
_NOT_RECORDED = (
    "I could not write that down, because the ledger is locked, full or unreachable. "
    "If nothing follows in a minute, try again or tell an admin."
)


class Listeners:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher, self._workspace = dispatcher, dispatcher.workspace
        self._inbox = Inbox(self._workspace.services)
        self._asides: set[asyncio.Task[None]] = set()

    def app(self) -> AsyncApp:
        gateway = self._workspace.gateway

        async def authorize() -> AuthorizeResult:
            return AuthorizeResult(
                enterprise_id=gateway.enterprise,
                team_id=gateway.team,
                bot_user_id=gateway.bot_user,
                bot_token=gateway.client.token,
            )

        # By default Bolt acks an event before its listener has run.
        app = AsyncApp(
            client=gateway.client,
            authorize=authorize,
            process_before_response=True,
            request_verification_enabled=False,
            logger=_bolt_logger(),
        )
        app.command(_ANYTHING)(self._command)
        app.action(_ANYTHING)(self._action)
        app.message_shortcut(_ANYTHING)(self._shortcut)
        app.view_submission(_ANYTHING)(self._submission)
        app.event(_ANYTHING)(self._event)
        return app

    async def _command(self, ack: AsyncAck, body: _Body) -> None:
        if await self._take(payloads.from_command(body), body):
            await ack()
        else:
            await ack(text=_NOT_RECORDED, response_type="ephemeral")

    async def _action(self, ack: AsyncAck, body: _Body) -> None:
        await self._take_or_tell(payloads.from_action(body), body)
        await ack()

    async def _shortcut(self, ack: AsyncAck, body: _Body) -> None:
        bot_user, forges = self._workspace.gateway.bot_user, self._workspace.services.forges
        await self._take_or_tell(payloads.from_shortcut(body, bot_user, forges.find_links), body)
        await ack()

    async def _submission(self, ack: AsyncAck, body: _Body) -> None:
        request = payloads.from_submission(body)
        errors = {}
        for name, check in self._workspace.routes.checks.get(request.route, {}).items():
            try:
                check(request.fields)
            except Refused as error:
                errors[name] = clip(str(error), 500)
        if not errors and not await self._take(request, body):
            errors = {next(iter(request.fields), ""): _NOT_RECORDED}
        await (ack(response_action="errors", errors=errors) if errors else ack())

    async def _event(self, body: _Body) -> BoltResponse | None:
        request, kind, bot_user = None, body["event"]["type"], self._workspace.gateway.bot_user
        if kind in ("app_mention", "message"):
            request = payloads.from_message(body, bot_user)
        elif kind in ("reaction_added", "reaction_removed"):
            request = payloads.from_reaction(body, bot_user)
        elif kind == "app_home_opened":
            request = payloads.from_home(body)
        try:
            if kind == "message" and request is None:
                async with asyncio.timeout(_LOOKUP_SECONDS):
                    request = await posted_links(self._workspace, body)
            if request and request.overheard and not await self._is_ours(request):
                return None
        except (Unavailable, TimeoutError):
            return BoltResponse(status=503)
        # With no ack, Slack delivers the event again.
        return BoltResponse(status=503) if request and not await self._take_or_tell(request, body) else None

    async def _is_ours(self, request: Request) -> bool:
        """Slack sends every message and reaction in the bot's channels. Most must never be stored."""
        services, origin = self._workspace.services, request.origin
        async with asyncio.timeout(_LOOKUP_SECONDS):
            if request.route == "reaction":
                keys = await threads.post_keys(services, origin.channel or "", origin.message or "")
                return any(key.startswith("finding:") for key in keys)
            place = services, origin.channel or "", origin.thread or ""
            return await threads.is_own_thread(*place) or await threads.awaits_answer(
                *place, origin.message or ""
            )

    async def _take_or_tell(self, request: Request, body: _Body) -> bool:
        taken = await self._take(request, body)
        if not taken and request.route != "home" and not request.overheard:
            self._aside(asyncio.create_task(self._workspace.tell(request, Message(_NOT_RECORDED))))
        return taken

    async def _take(self, request: Request, body: _Body) -> bool:
        if request.route in self._workspace.routes.openers:
            self._aside(asyncio.create_task(self._dispatcher.open_modal(request, body.get("trigger_id", ""))))
            return True
        job = Job(request.key, "talk" if request.handler else "request", request.user, request.model_dump())
        try:
            async with asyncio.timeout(_ACK_SECONDS):
                await self._inbox.submit(job)
        except (Unavailable, TimeoutError) as error:
            _log.error(
                "a request could not be recorded: %s", str(error) or "the ledger did not answer in time"
            )
            return False
        return True

    def _aside(self, task: asyncio.Task[None]) -> None:
        """The loop keeps only weak references to tasks."""
        self._asides.add(task)
        task.add_done_callback(self._asides.discard)


def _bolt_logger() -> logging.Logger:
    # Bolt's warnings are about settings that we pass on purpose, or quote whole payloads.
    logger = logging.getLogger("slack_bolt")
    logger.setLevel(logging.ERROR)
    return logger
