"""Messages that are recorded as soon as they are posted, so that a repeated job edits them instead."""

import asyncio
from weakref import WeakValueDictionary

from bot.review import outlets
from bot.services import Services
from bot.slack.blocks import Message
from bot.slack.connection.gateway import Gateway, SlackRefused

THREAD_GONE = ("thread_not_found", "cannot_reply_to_message", "message_not_found", "invalid_thread_ts")


class Posts:
    def __init__(self, gateway: Gateway, services: Services) -> None:
        self._gateway, self._services = gateway, services
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def turn(self, key: str) -> asyncio.Lock:
        """Hold this from reading the ledger to sending, or an older picture could land last."""
        return self._locks.setdefault(key, asyncio.Lock())

    async def update(self, key: str, message: Message) -> str | None:
        """The message's timestamp, or None if it was never posted or has been deleted."""
        place = (await outlets.posted(self._services, [key])).get(key)
        return place[1] if place and await self.rewrite(*place, message) else None

    async def timestamp(self, key: str) -> str | None:
        return (await outlets.posted(self._services, [key])).get(key, (None, None))[1]

    async def rewrite(self, channel: str, ts: str, message: Message) -> bool:
        try:
            await self._gateway.send("chat_update", message, channel=channel, ts=ts)
        except SlackRefused as error:
            if error.code != "message_not_found":
                raise
            return False
        return True

    async def create(self, key: str, channel: str, thread: str | None, message: Message) -> str:
        sent = await self._gateway.send("chat_postMessage", message, channel=channel, thread_ts=thread)
        await outlets.record_post(self._services, key, channel, sent["ts"])
        return str(sent["ts"])

    async def put(self, key: str, channel: str, thread: str | None, message: Message) -> tuple[str, str]:
        """Returns the message's timestamp and its thread's. If the thread is gone, it starts its own."""
        if ts := await self.update(key, message):
            return ts, thread or ts
        try:
            ts = await self.create(key, channel, thread, message)
        except SlackRefused as error:
            if thread is None or error.code not in THREAD_GONE:
                raise
            ts, thread = await self.create(key, channel, None, message), None
        return ts, thread or ts
