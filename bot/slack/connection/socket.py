"""The Socket Mode connection, kept open."""

import asyncio
import logging
import re

import aiohttp
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.socket_mode.aiohttp import SocketModeClient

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
