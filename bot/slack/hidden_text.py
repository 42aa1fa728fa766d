"""Taking hidden memories' words out of a message, as the last step before it is sent."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bot.errors import Refused, Unavailable
from bot.memory.audience import screen_for_channel
from bot.services import Services
from bot.slack.blocks import Message
from bot.slack.connection.access import Access


async def screened(services: Services, access: Access, channel: str, message: Message) -> Message:
    async def is_private() -> bool:
        with suppress(Refused):
            return await access.is_private(channel)
        return False

    texts = [message.text]
    _with_texts(message.blocks, texts.append)
    try:
        screen = await screen_for_channel(services, channel, is_private, "\n".join(texts))
    except Unavailable:
        if message.blocks:
            raise
        return message  # The news that the ledger is down must still get through.
    if screen is None:
        return message
    return replace(message, text=screen(message.text), blocks=_with_texts(message.blocks, screen))


def _with_texts(part: Any, change: Callable[[str], object], name: str = "") -> Any:
    if isinstance(part, dict):
        return {key: _with_texts(value, change, key) for key, value in part.items()}
    if isinstance(part, list | tuple):
        return [_with_texts(item, change) for item in part]
    return change(part) if name == "text" else part
