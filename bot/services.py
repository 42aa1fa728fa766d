"""Building every part from the settings."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

from bot.clock import Clock
from bot.errors import Unavailable
from bot.forges.client import Forges
from bot.memory.catalog import Catalog
from bot.memory.hindsight.embedded.server import EmbeddedServer
from bot.memory.hindsight.index import Index
from bot.memory.hindsight.indexer import Indexer
from bot.memory.hygiene import Ageing, Hygiene
from bot.memory.questions.answering import Questions
from bot.memory.search.recall import Recaller
from bot.memory.search.twins import Twins
from bot.model.client import Model
from bot.model.pacer import Pacer
from bot.repos.mirrors import Mirrors
from bot.settings import Settings, reveal
from bot.store import state
from bot.store.ledger import Ledger, postgres_url
from bot.store.opening import open_sqlite

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Services:
    settings: Settings
    clock: Clock
    announce: Callable[[str], None]
    """Tells the operator of slow work, such as starting the search server."""
    ledger: Ledger
    catalog: Catalog
    server: EmbeddedServer | None
    index: Index
    indexer: Indexer
    questions: Questions
    twins: Twins
    hygiene: Hygiene
    forges: Forges
    model: Model | None
    recaller: Recaller
    mirrors: Mirrors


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


def _model(settings: Settings, ledger: Ledger, clock: Clock) -> Model | None:
    if not (key := reveal(settings.groq_api_key)):
        return None
    pacer = Pacer(_SharedBudget(ledger), clock, settings.tokens_per_minute)
    return Model(
        api_key=key,
        base_url=settings.groq_base_url,
        name=settings.model,
        pacer=pacer,
        clock=clock,
        reasoning_effort=settings.reasoning_effort,
    )


@asynccontextmanager
async def open_services(
    settings: Settings, clock: Clock, announce: Callable[[str], None], *, beside: Services | None = None
) -> AsyncIterator[Services]:
    """With `beside`, a memory of its own that borrows that install's model and search server."""
    async with AsyncExitStack() as stack:
        ledger = open_ledger(settings)
        stack.callback(ledger.close)
        if beside:
            server, model = beside.server, beside.model
        else:
            server = None if settings.hindsight_url else EmbeddedServer(settings.home, announce)
            if model := _model(settings, ledger, clock):
                stack.push_async_callback(model.aclose)
        index = Index(
            ledger, url=settings.hindsight_url, api_key=reveal(settings.hindsight_api_key), server=server
        )
        stack.push_async_callback(index.aclose)
        forges = Forges(
            github_api_url=settings.github_api_url,
            github_token=reveal(settings.github_token),
            github_app_id=settings.github_app_id,
            github_app_key=reveal(settings.github_app_key),
            gitlab_url=settings.gitlab_url,
            gitlab_token=reveal(settings.gitlab_token),
            clock=clock,
        )
        stack.push_async_callback(forges.aclose)
        catalog, indexer = Catalog(ledger, clock), Indexer(ledger, index, clock)
        twins = Twins(catalog, index, settings.twin_similarity)
        ledger.listeners["memory"] = indexer.wake
        yield Services(
            settings=settings,
            clock=clock,
            announce=announce,
            ledger=ledger,
            catalog=catalog,
            server=server,
            index=index,
            indexer=indexer,
            questions=Questions(catalog, index, settings.answer_similarity),
            twins=twins,
            hygiene=Hygiene(ledger, twins, Ageing(settings.stale_days, settings.age_incidents)),
            forges=forges,
            model=model,
            mirrors=Mirrors(
                settings.home / "mirrors",
                settings.mirror_mb * 2**20,
                timedelta(days=settings.mirror_days),
                settings.mirrors,
                clock,
            ),
            recaller=Recaller(catalog, index),
        )
