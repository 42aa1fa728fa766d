"""Messages that are recorded as soon as they are posted, so that a repeated job edits them instead."""

import asyncio
from collections.abc import Sequence
from weakref import WeakValueDictionary

from sqlmodel import Session, col, select

from bot.slack.blocks import Message
from bot.slack.connection.gateway import Gateway, SlackRefused
from bot.store.ledger import Ledger
from bot.store.tables import PostRow

THREAD_GONE = ("thread_not_found", "cannot_reply_to_message", "message_not_found", "invalid_thread_ts")


def posted(db: Session, keys: Sequence[str]) -> set[str]:
    return set(db.exec(select(PostRow.key).where(col(PostRow.key).in_(keys))))


class Posts:
    def __init__(self, gateway: Gateway, ledger: Ledger) -> None:
        self._gateway, self._ledger = gateway, ledger
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def turn(self, key: str) -> asyncio.Lock:
        """Hold this from reading the ledger to sending, or an older picture could land last."""
        return self._locks.setdefault(key, asyncio.Lock())

    async def update(self, key: str, message: Message) -> str | None:
        """The message's timestamp, or None if it was never posted or has been deleted."""
        row = await self._find(key)
        return row.ts if row and await self.rewrite(row.channel, row.ts, message) else None

    async def timestamp(self, key: str) -> str | None:
        row = await self._find(key)
        return row.ts if row else None

    async def _find(self, key: str) -> PostRow | None:
        return await self._ledger.read(lambda db: db.get(PostRow, key))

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
        row = PostRow(key=key, channel=channel, ts=sent["ts"])
        await self._ledger.write(lambda db: db.merge(row))
        return row.ts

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
