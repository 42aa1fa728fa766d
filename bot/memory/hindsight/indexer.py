"""Brings the index up to the ledger. Any number of processes may do so at once."""

import asyncio
import logging
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from sqlmodel import Session, col, func, select, update

from bot.clock import Clock
from bot.errors import Unavailable
from bot.memory.hindsight.documents import stamp
from bot.memory.hindsight.index import Index, Rejected
from bot.memory.hindsight.writer import load_client
from bot.memory.records import Memory
from bot.memory.rows import to_memory, touch
from bot.store.ledger import Ledger
from bot.store.tables import MemoryRow

# The ledger's account of what the index holds, and of what it still lacks.


_BEHIND = col(MemoryRow.indexed_version) != col(MemoryRow.version)
_LIVE = col(MemoryRow.forgotten_by).is_(None)


@dataclass(frozen=True, slots=True)
class PendingWrite:
    number: int
    version: int
    memory: Memory | None
    """None if it was forgotten."""


def tally(db: Session) -> tuple[int, int]:
    """How many memories are indexed, and how many writes are waiting."""
    counts = select(func.count().filter(_LIVE, ~_BEHIND), func.count().filter(_BEHIND))
    return db.exec(counts.select_from(MemoryRow)).one()


def next_changes(db: Session, limit: int, skip: Collection[int]) -> list[PendingWrite]:
    """Forgotten ones first, then the latest, so that one write does not wait behind a whole import."""
    rows = db.exec(
        select(MemoryRow)
        .where(_BEHIND, col(MemoryRow.id).not_in(skip))
        .order_by(_LIVE, col(MemoryRow.revision).desc(), col(MemoryRow.id))
        .limit(limit)
    ).all()
    if len(rows) == limit:
        # Nor is its batch filled up from that import.
        rows = [row for row in rows if row.revision != rows[-1].revision] or rows
    return [PendingWrite(row.id, row.version, None if row.forgotten_by else to_memory(row)) for row in rows]


def settle(db: Session, written: Collection[PendingWrite]) -> bool:
    """Record what was written. False if a row changed meanwhile: that write may have undone a newer one."""
    versions = {change.number: change.version for change in written}
    rows = db.exec(select(MemoryRow).where(col(MemoryRow.id).in_(versions))).all()
    for row in rows:
        row.indexed_version = row.version if row.version == versions[row.id] else 0
    touch(db, *rows)
    return all(row.indexed_version for row in rows)


def differences(db: Session, stamps: Mapping[str, str | None]) -> tuple[list[int], list[str]]:
    """The rows that are wrongly marked as indexed, and the documents that have no row."""
    strays, wrong = set(stamps), []
    for row in db.connection().execute(select(MemoryRow)):
        memory_id = f"M{row.id}"
        strays.discard(memory_id)
        if row.indexed_version != row.version:
            continue
        if memory_id in stamps if row.forgotten_by else stamps.get(memory_id) != stamp(to_memory(row)):
            wrong.append(row.id)
    return wrong, sorted(strays)


def requeue(db: Session, numbers: list[int]) -> None:
    revision = (db.exec(select(func.max(MemoryRow.revision))).one() or 0) + 1
    # In slices, since a database limits the parameters of one statement.
    for start in range(0, len(numbers), 1000):
        chosen = col(MemoryRow.id).in_(numbers[start : start + 1000])
        db.exec(update(MemoryRow).where(chosen).values(indexed_version=0, revision=revision))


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
            indexed, waiting = await self._ledger.read(tally)
            if self._index.doubted or not indexed <= documents <= indexed + waiting:
                await self._compare()
            if not await self._drain(progress):
                return

    async def _compare(self) -> None:
        """Queue again whatever the bank has lost, or holds in a stale form."""
        async with self._turn:
            self._index.doubted = False
            try:
                wrong, strays = await self._ledger.read(differences, await self._index.stamps())
                if wrong:
                    await self._ledger.write(requeue, wrong)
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
                changes = await self._ledger.read(next_changes, _BATCH, list(rejected))
                if not changes:
                    break
                rejected |= await self._write(changes)
            done += len(changes)
            if progress:
                _, waiting = await self._ledger.read(tally)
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
        if not await self._ledger.write(settle, changes):
            self._index.doubted = True
        return {}
