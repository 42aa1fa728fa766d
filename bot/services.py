"""Building every part from the settings. A part is imported and built when it is first used."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from bot.clock import Clock
from bot.errors import Unavailable
from bot.memory.catalog import Catalog
from bot.settings import Settings, reveal
from bot.store import state
from bot.store.ledger import IN_MEMORY, Ledger, postgres_url
from bot.store.opening import open_sqlite

if TYPE_CHECKING:
    from bot.forges.client import Forges
    from bot.forges.forge import Forge
    from bot.memory.hindsight.embedded.server import EmbeddedServer
    from bot.memory.hindsight.index import Index
    from bot.memory.hindsight.indexer import Indexer
    from bot.memory.search.recall import Recaller
    from bot.memory.search.twins import Twins
    from bot.model.client import Model
    from bot.repos.mirrors import Mirrors

_T = TypeVar("_T")


@dataclass(eq=False)
class Services:
    settings: Settings
    clock: Clock
    announce: Callable[[str], None]
    """Tells the operator of slow work, such as starting the search server."""
    ledger: Ledger
    _closing: AsyncExitStack
    _beside: Services | None = None
    _words_alone: bool = False

    def build_all(self) -> None:
        """For `serve`, where an import on first use would hold up Slack's acknowledgements."""
        for name, member in vars(Services).items():
            if isinstance(member, cached_property):
                getattr(self, name)

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.ledger, self.clock)

    def search_by_words(self) -> None:
        """Do without Hindsight from now on. Call it before the first search."""
        self._words_alone = True

    @property
    def words_alone(self) -> bool:
        """Whether reviews do without Hindsight: by choice, or because this install has none."""
        return self._words_alone or bool(self.server and not self.server.installed())

    @cached_property
    def server(self) -> EmbeddedServer | None:
        if self._beside:
            return self._beside.server
        if self.settings.hindsight_url or self._words_alone:
            return None
        from bot.memory.hindsight.embedded.server import EmbeddedServer

        return EmbeddedServer(self.settings.home, self.announce)

    @cached_property
    def index(self) -> Index:
        from bot.memory.hindsight.index import Index

        url, key = self.settings.hindsight_url, reveal(self.settings.hindsight_api_key)
        index = Index(self.ledger, url=url, api_key=key, server=self.server)
        self._closing.push_async_callback(index.aclose)
        return index

    @cached_property
    def indexer(self) -> Indexer:
        from bot.memory.hindsight.indexer import Indexer

        indexer = Indexer(self.ledger, self.index, self.clock)
        self.ledger.listeners["memory"] = indexer.wake
        return indexer

    @cached_property
    def recaller(self) -> Recaller:
        from bot.memory.search.recall import Recaller

        return Recaller(self.catalog, None if self.words_alone else self.index)

    @cached_property
    def twins(self) -> Twins:
        from bot.memory.search.twins import Twins

        return Twins(self.catalog, self.index, self.settings.twin_similarity)

    @cached_property
    def forges(self) -> Forges:
        from bot.forges.client import Forges
        from bot.memory.audience import ScreenedForge

        forges = Forges(self.settings, self.clock, lambda forge: cast("Forge", ScreenedForge(self, forge)))
        self._closing.push_async_callback(forges.aclose)
        return forges

    @cached_property
    def model(self) -> Model | None:
        if self._beside:
            return self._beside.model
        settings = self.settings
        if not (key := reveal(settings.groq_api_key)):
            return None
        from bot.model import spend
        from bot.model.client import Model
        from bot.model.pacer import Pacer

        model = Model(
            api_key=key,
            base_url=settings.groq_base_url,
            name=settings.model,
            pacer=Pacer(_SharedBudget(self.ledger), self.clock, settings.tokens_per_minute),
            clock=self.clock,
            reasoning_effort=settings.reasoning_effort,
            on_spend=lambda *spent: self.ledger.write(spend.record, self.clock.now(), *spent),
        )
        self._closing.push_async_callback(model.aclose)
        return model

    @property
    def mirror_folder(self) -> Path:
        return self.settings.home / "mirrors"

    @cached_property
    def mirrors(self) -> Mirrors:
        from bot.repos.mirrors import Mirrors

        settings = self.settings
        most, kept = settings.mirror_mb * 2**20, timedelta(days=settings.mirror_days)
        return Mirrors(self.mirror_folder, most, kept, settings.mirrors, self.clock)


@dataclass(frozen=True, slots=True)
class _SharedBudget:
    ledger: Ledger

    async def update(self, change: Callable[[dict[str, Any]], _T]) -> _T:
        return await self.ledger.write(state.update, "model budget", change)


def prepare_home(home: Path) -> None:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if home.stat().st_mode & 0o077 and not home.stat().st_mode & 0o1000:
            home.chmod(0o700)
    except OSError as error:
        raise Unavailable(
            f"The data folder {home} cannot be used ({error.strerror}). "
            "Set PRECEDENT_HOME to a folder of your own."
        ) from error


def private_file(path: Path) -> Path:
    """SQLite gives its side files the mode of the database, so create that one first."""
    try:
        # Closing a file drops every lock that this process holds on it, so never open one that exists.
        if not path.exists():
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    except OSError as error:
        raise Unavailable(
            f"{path} cannot be written ({error.strerror}). Check the disk and PRECEDENT_HOME."
        ) from error
    return path


def open_ledger(settings: Settings) -> Ledger:
    prepare_home(settings.home)
    address = reveal(settings.database_url)
    return Ledger(postgres_url(address)) if address else open_sqlite(settings.home / "ledger.db")


@asynccontextmanager
async def open_services(
    settings: Settings,
    clock: Clock,
    announce: Callable[[str], None],
    *,
    beside: Services | None = None,
    words_alone: bool = False,
    transient: bool = False,
) -> AsyncIterator[Services]:
    """With `beside`, a memory of its own that borrows that install's model and search server.

    With `words_alone`, no search server is started. With `transient`, the ledger is new and never on disk.
    """
    async with AsyncExitStack() as stack:
        ledger = Ledger(IN_MEMORY) if transient else open_ledger(settings)
        stack.callback(ledger.close)
        yield Services(settings, clock, announce, ledger, stack, beside, words_alone)
