"""Who is calling a use case, from where, and as part of which job."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeVar

from sqlmodel import Session

from bot.memory.actors import ALL_RIGHTS, Actor, Right
from bot.memory.records import Memory, Viewer
from bot.memory.shown import require_unchanged
from bot.services import Services
from bot.store import inbox
from bot.store.inbox import Job as Job

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Caller:
    services: Services
    actor: Actor
    channel: str | None = None
    job: str | None = None
    """The key of the job under way, which may run again after a crash."""
    shown: str = ""

    def seeing(self, shown: str) -> "Caller":
        """For one change. It raises `Changed`, and writes nothing, unless what was shown still stands."""
        return replace(self, shown=shown) if shown else self

    @property
    def now(self) -> datetime:
        return self.services.clock.now()

    @property
    def viewer(self) -> Viewer:
        return self.actor.viewer

    async def memories(self) -> dict[str, Memory]:
        """Those that this caller may see, by id."""
        return await self.services.catalog.visible(self.viewer)

    async def write(self, step: str, change: Callable[[Session], _T], right: Right = "write") -> _T:
        """Check the right, and write. A job makes each step once, so `change` must return plain JSON."""
        self.actor.require(right)

        def checked(db: Session) -> _T:
            require_unchanged(db, self.shown, self.viewer)
            return change(db)

        write = self.services.ledger.write
        return await (write(inbox.once, self.job, step, checked) if self.job else write(checked))

    async def defer(self, job: Job) -> None:
        await self.services.ledger.write(inbox.add, [job], self.now)


def operator(services: Services, name: str, *, include_private: bool = False) -> Caller:
    """Whoever can run a command can read the data folder, so the terminal has every right."""
    return Caller(services, Actor(name, Viewer(all_private=include_private), ALL_RIGHTS))
