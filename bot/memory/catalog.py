"""The live memories, cached in this process and checked against the ledger on every use."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlmodel import Session, col, select

from bot.clock import Clock
from bot.memory.records import Memory, Viewer
from bot.memory.rows import to_memory
from bot.store.ledger import Ledger
from bot.store.tables import MemoryRow


def _changed_since(db: Session, revision: int) -> tuple[int, dict[str, Memory | None]]:
    # Plain rows, since ORM objects take five times as long to load.
    rows = db.connection().execute(
        select(MemoryRow).where(MemoryRow.revision > revision).order_by(col(MemoryRow.id))
    )
    changed: dict[str, Memory | None] = {}
    for row in rows:
        changed[f"M{row.id}"] = None if row.forgotten_by else to_memory(row)
        revision = max(revision, row.revision)
    return revision, changed


class Catalog:
    def __init__(self, ledger: Ledger, clock: Clock | None = None) -> None:
        self._ledger, self._clock = ledger, clock or Clock()
        self._ending: list[Memory] = []
        self._revision = 0
        self._memories: dict[str, Memory] = {}
        self._refreshing = asyncio.Lock()
        self._overlay: set[str] = set()

    def overlay(self, memories: Sequence[Memory]) -> None:
        """Memories from a file, in place of any earlier ones. Their ids must be unused in the ledger."""
        if memories or self._overlay:
            stored = {key: memory for key, memory in self._memories.items() if key not in self._overlay}
            self._memories = stored | {memory.id: memory for memory in memories}
            self._overlay = {memory.id for memory in memories}

    @property
    def has_overlay(self) -> bool:
        return bool(self._overlay)

    async def memories(self) -> Mapping[str, Memory]:
        """Every memory that is not forgotten, by id: private and disabled ones too.

        The same object comes back until something changes, so it can key a cache.
        """
        async with self._refreshing:
            self._revision, changed = await self._ledger.read(_changed_since, self._revision)
            now = self._clock.now()
            self._ending = [m for m in self._ending if m.id not in changed] + [
                m for m in changed.values() if m and m.until
            ]
            changed |= {m.id: replace(m, ended=True) for m in self._ending if m.until and m.until <= now}
            if changed:
                self._ending = [m for m in self._ending if m.until and m.until > now]
                merged = {**self._memories, **changed}
                self._memories = {key: memory for key, memory in merged.items() if memory}
            return self._memories

    async def visible(self, viewer: Viewer) -> dict[str, Memory]:
        return {key: memory for key, memory in (await self.memories()).items() if viewer.sees(memory)}
