"""Looking after an install: old diffs and the search index."""

import asyncio
import subprocess
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from bot.errors import Unavailable
from bot.memory import cues
from bot.services import Services
from bot.store import retention

if TYPE_CHECKING:
    from bot.memory.hindsight.indexer import IndexProgress

_TIDY_SECONDS = 10


async def expire(services: Services) -> None:
    await services.ledger.write(retention.expire, services.clock.now(), services.settings.diff_days)
    if services.mirror_folder.exists():
        await asyncio.to_thread(services.mirrors.prune)


def _progress(services: Services) -> "IndexProgress":
    last = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > 2:
            last = time.monotonic()
            services.announce(f"Indexing: {done:,} of {total:,} memories so far.")

    return report


async def ready_to_search(services: Services) -> None:
    """Start the embedded server if there is something to search. Without it the command still works."""
    server = None if services.words_alone else services.server
    # After a crash the command goes on degraded, and `tidy_up` has the server restarted.
    if server and not (server.endpoint() or server.has_crashed()) and await services.catalog.memories():
        await index_changes(services)


def start_in_background(*command: str) -> None:
    """Run a `precedent` command in a process that outlives this one."""
    quiet: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    subprocess.Popen([sys.executable, "-P", "-m", "bot", *command], start_new_session=True, **quiet)


async def _have_cues_written(services: Services) -> None:
    if await cues.is_due(services):
        start_in_background("memory", "prepare", "--unasked")


async def index_if_running(services: Services) -> None:
    if not services.words_alone and (services.server is None or services.server.endpoint()):
        with suppress(Unavailable):
            await services.indexer.sync(_progress(services))


async def index_changes(services: Services) -> None:
    await _have_cues_written(services)
    try:
        await services.index.start()
        await services.indexer.sync(_progress(services))
    except Unavailable as error:
        services.announce(f"{error} The ledger is in force meanwhile, and search will catch up with it.")


async def tidy_up(services: Services, *, degraded: bool) -> None:
    """After the result is out, mend what a search found wrong. `serve` does this by itself."""
    await _have_cues_written(services)
    if services.words_alone:
        return
    waiting = any(
        not memory.indexed and not memory.disabled for memory in (await services.catalog.memories()).values()
    )
    if degraded and services.server:
        services.announce("Memory search is being restarted in the background.")
        start_in_background("memory", "sync")
    elif services.index.doubted or (waiting and not degraded):
        with suppress(Unavailable, TimeoutError):
            await asyncio.wait_for(services.indexer.sync(), _TIDY_SECONDS)


async def update_index(services: Services, *, from_scratch: bool) -> int:
    """Returns how many memories the index holds."""
    await services.index.start()
    await (services.indexer.rebuild if from_scratch else services.indexer.sync)(_progress(services))
    return await services.index.count()
