"""Brings the index up to the ledger. Any number of processes may do so at once."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from bot.clock import Clock
from bot.errors import Unavailable
from bot.memory.hindsight import backlog
from bot.memory.hindsight.backlog import PendingWrite
from bot.memory.hindsight.index import Index, Rejected
from bot.memory.hindsight.writer import load_client
from bot.store.ledger import Ledger

IndexProgress = Callable[[int, int], None]

_BATCH = 16
"""About half a second of embedding, which is how long a new write can wait behind an import."""
_ROUNDS = 3
_POLL_SECONDS = 2.0
_LONGEST_PAUSE_SECONDS = 120.0
_COMPARE_EVERY = timedelta(minutes=1)

_log = logging.getLogger(__name__)


class Indexer:
    def __init__(self, ledger: Ledger, index: Index, clock: Clock) -> None:
        self._ledger, self._index, self._clock = ledger, index, clock
        self._woken = asyncio.Event()
        self._turn = asyncio.Lock()

    async def sync(self, progress: IndexProgress | None = None) -> None:
        """Raises `Unavailable` when Hindsight is down. The writes then keep waiting in the ledger."""
        await self._index.repair()
        try:
            await self._converge(progress)
        except Unavailable:
            if not await self._index.repair():
                raise
            await self._converge(progress)

    async def rebuild(self, progress: IndexProgress | None = None) -> None:
        await self._index.drop()
        self._index.doubted = True
        await self.sync(progress)

    def wake(self) -> None:
        self._woken.set()

    async def run_forever(self) -> None:
        with suppress(Unavailable):  # The first write reports it.
            await load_client()
        compared, failing = self._clock.now(), False
        self._index.doubted = True
        await self._keep_starting()
        while True:
            self._woken.clear()
            if abs(self._clock.now() - compared) >= _COMPARE_EVERY:
                compared, self._index.doubted = self._clock.now(), True
            try:
                await self.sync()
                failing = False
            except Unavailable as error:
                if not failing:
                    _log.warning("Indexing is waiting. %s", error)
                failing = True
                await self._keep_starting()
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self._woken.wait()

    async def _keep_starting(self) -> None:
        pause = _POLL_SECONDS
        while True:
            try:
                return await self._index.start()
            except Unavailable as error:
                _log.error("%s", error)
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    async def _converge(self, progress: IndexProgress | None) -> None:
        for _ in range(_ROUNDS):
            documents = await self._index.count()
            indexed, waiting = await self._ledger.read(backlog.tally)
            if self._index.doubted or not indexed <= documents <= indexed + waiting:
                await self._compare()
            if not await self._drain(progress):
                return

    async def _compare(self) -> None:
        """Queue again whatever the bank has lost, or holds in a stale form."""
        async with self._turn:
            self._index.doubted = False
            try:
                wrong, strays = await self._ledger.read(backlog.differences, await self._index.stamps())
                if wrong:
                    await self._ledger.write(backlog.requeue, wrong)
                if strays:
                    await self._index.delete(strays)
            except Unavailable:
                self._index.doubted = True
                raise

    async def _drain(self, progress: IndexProgress | None) -> bool:
        """Whether there was anything to write."""
        done = 0
        rejected: dict[int, Rejected] = {}
        while True:
            async with self._turn:
                changes = await self._ledger.read(backlog.next_changes, _BATCH, list(rejected))
                if not changes:
                    break
                rejected |= await self._write(changes)
            done += len(changes)
            if progress:
                _, waiting = await self._ledger.read(backlog.tally)
                progress(done, done + waiting - len(rejected))
        if rejected:
            number, error = rejected.popitem()
            raise Unavailable(f"Hindsight would not index M{number}. Edit or forget it.") from error
        return done > 0

    async def _write(self, changes: list[PendingWrite]) -> dict[int, Rejected]:
        try:
            if forgotten := [f"M{change.number}" for change in changes if change.memory is None]:
                await self._index.delete(forgotten)
            if live := [change.memory for change in changes if change.memory]:
                await self._index.retain(live)
        except Rejected as error:
            if len(changes) == 1:
                return {changes[0].number: error}
            # One document that Hindsight dislikes must not hold up the rest.
            return {n: why for change in changes for n, why in (await self._write([change])).items()}
        if not await self._ledger.write(backlog.settle, changes):
            self._index.doubted = True
        return {}
