"""Opening the person's own install for one command, and tending its search server."""

import asyncio
import subprocess
import sys
import time
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

from bot.cli.terminal import Terminal, login_name
from bot.clock import Clock
from bot.errors import Unavailable
from bot.memory.actors import Actor
from bot.memory.hindsight.indexer import IndexProgress
from bot.memory.records import Viewer
from bot.settings import load_settings
from bot.wiring import Services, open_services

_TIDY_SECONDS = 10


def opened(terminal: Terminal) -> AbstractAsyncContextManager[Services]:
    return open_services(load_settings(), Clock(), terminal.note)


def operator(include_private: bool = False) -> Actor:
    """Whoever can run a command can read the data folder, so the terminal has every right."""
    return Actor(login_name(), Viewer(all_private=include_private))


def indexing_progress(terminal: Terminal) -> IndexProgress:
    last = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > 2:
            last = time.monotonic()
            terminal.note(f"Indexed {done:,} of {total:,} memories.")

    return report


async def ready_to_search(terminal: Terminal, services: Services) -> None:
    """Start the embedded server if there is something to search. Without it the command still works."""
    server = services.server
    # After a crash the command goes on degraded, and `tidy_up` has the server restarted.
    if server and not (server.endpoint() or server.has_crashed()) and await services.catalog.memories():
        await index_changes(terminal, services)


async def index_changes(terminal: Terminal, services: Services) -> None:
    try:
        await services.index.start()
        await services.indexer.sync(indexing_progress(terminal))
    except Unavailable as error:
        terminal.note(f"{error} The ledger is in force meanwhile, and search will catch up with it.")


async def tidy_up(terminal: Terminal, services: Services, *, degraded: bool) -> None:
    """After the result is out, mend what a search found wrong. `serve` does this by itself."""
    waiting = any(
        not memory.indexed and not memory.disabled for memory in (await services.catalog.memories()).values()
    )
    if degraded and services.server:
        terminal.note("Memory search is being restarted in the background.")
        quiet: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.Popen(
            [sys.executable, "-P", "-m", "bot", "memory", "sync"], start_new_session=True, **quiet
        )
    elif services.index.doubted or (waiting and not degraded):
        with suppress(Unavailable, TimeoutError):
            await asyncio.wait_for(services.indexer.sync(), _TIDY_SECONDS)
