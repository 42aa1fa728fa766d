"""Taking in a surface's requests as jobs."""

import asyncio

from bot.services import Services
from bot.store.inbox import Job, add


class Inbox:
    """Writes jobs that arrive together in one transaction, so that a burst is acknowledged quickly."""

    def __init__(self, services: Services) -> None:
        self._ledger, self._clock = services.ledger, services.clock
        self._batch: list[Job] = []
        self._next: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()

    async def submit(self, job: Job) -> None:
        """The job is on disk when this returns."""
        self._batch.append(job)
        self._next = self._next or asyncio.create_task(self._flush())
        await asyncio.shield(self._next)

    async def _flush(self) -> None:
        async with self._turn:
            batch, self._batch, self._next = self._batch, [], None
            await self._ledger.write(add, batch, self._clock.now())
