"""Knowing which other `serve` processes have died, so that their work can be taken over."""

import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from bot.store import state
from bot.store.ledger import Ledger

BEAT_SECONDS = 3.0
_SILENT_SECONDS = 25.0


class Peers:
    """Each process counts up in the ledger. Peers time a stall themselves, so clocks need not agree."""

    def __init__(self, ledger: Ledger, home: Path) -> None:
        self.me = secrets.token_hex(6)
        self._ledger = ledger
        self._folder = home / "workers"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        # The kernel frees this lock on death, which spares a restart on the same machine the wait.
        self._alive = FileLock(self._folder / self.me, mode=0o600, thread_local=False)
        self._alive.acquire()
        self._last_change: dict[str, tuple[int, float]] = {}
        self._last_beat = time.monotonic()

    async def beat(self) -> list[str]:
        """Returns the peers that are dead."""

        def count_up(beats: dict[str, Any]) -> dict[str, int]:
            beats[self.me] = beats.get(self.me, 0) + 1
            return dict(beats)

        beats = await self._ledger.write(state.update, "workers", count_up)
        now = time.monotonic()
        # If this process could not reach the ledger for a while, perhaps nobody could.
        earlier = self._last_change if now - self._last_beat < _SILENT_SECONDS / 2 else {}
        self._last_beat = now
        self._last_change = {
            peer: earlier[peer] if peer in earlier and earlier[peer][0] == count else (count, now)
            for peer, count in beats.items()
        }
        return [
            peer
            for peer, (count, since) in self._last_change.items()
            if peer != self.me and (count < 0 or now - since > _SILENT_SECONDS or self._died_here(peer))
        ]

    async def bury(self, dead: list[str]) -> None:
        def remove(beats: dict[str, Any]) -> None:
            for peer in dead:
                beats.pop(peer, None)

        await self._ledger.write(state.update, "workers", remove)
        for peer in dead:
            (self._folder / peer).unlink(missing_ok=True)

    async def resign(self) -> None:
        """Tell the others to take over at once."""
        await self._ledger.write(state.update, "workers", lambda beats: beats.update({self.me: -1}))

    def _died_here(self, peer: str) -> bool:
        if (self._folder / peer).exists():
            with suppress(Timeout), FileLock(self._folder / peer, blocking=False, mode=0o600):
                return True
        return False
