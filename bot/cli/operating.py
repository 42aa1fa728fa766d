"""`serve`, `stop`, `backup` and `restore`."""

import logging
import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from bot import logs
from bot.cli.terminal import Terminal
from bot.clock import Clock
from bot.memory.hindsight.embedded.server import EmbeddedServer
from bot.operating import backups
from bot.redact import redact
from bot.services import open_services
from bot.settings import load_settings


async def run_server(
    terminal: Annotated[Terminal, Option("--json", help="Write the log to standard output.")],
) -> None:
    from bot.serve import serve

    settings = load_settings()

    def scrub(text: str) -> str:
        for credential in settings.credentials():
            text = text.replace(credential, "[REDACTED]")
        return redact(text)

    logs.configure(settings.log_level, scrub, sys.stdout if terminal.as_json else sys.stderr)
    async with open_services(settings, Clock(), logging.getLogger("bot.search").info) as services:
        # Work that was handed back must not go on here, so there is no orderly unwinding of its tasks.
        await serve(services, leave=os._exit)


async def stop_server(terminal: Terminal) -> None:
    stopped = await EmbeddedServer(load_settings().home, terminal.note).stop()
    terminal.emit({"stopped": stopped})
    terminal.say(
        "Memory search is stopped. It starts again when needed."
        if stopped
        else "Memory search was not running."
    )


async def back_up(terminal: Terminal, file: Path) -> None:
    backups.back_up(load_settings(), file)
    terminal.emit({"backup": str(file)})
    terminal.say(
        f"The ledger is copied to {file}. It holds private memories and stored diffs, so keep it safe."
    )


async def restore(terminal: Terminal, file: Path) -> None:
    if kept := backups.restore(load_settings(), file):
        terminal.note(f"The damaged ledger is kept as {kept}. Delete it once all is well.")
    terminal.emit({"restored": str(file)})
    terminal.say("Restored. Memory search catches up by itself; `precedent memory sync` does it now.")
