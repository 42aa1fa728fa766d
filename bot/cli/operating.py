"""`serve`, `stop`, `backup` and `restore`."""

import logging
import os
import sys
from contextlib import closing
from pathlib import Path

from bot import logs
from bot.cli.terminal import Terminal
from bot.clock import Clock
from bot.diffs.secrets import redact
from bot.errors import Refused
from bot.memory.hindsight.embedded.server import EmbeddedServer
from bot.settings import load_settings
from bot.store import copying
from bot.wiring import open_ledger, open_services


async def serve_slack(terminal: Terminal) -> None:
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
    with closing(open_ledger(load_settings())) as ledger:
        try:
            copying.back_up(ledger, file)
        except OSError as error:
            raise Refused(f"{file} cannot be written ({error.strerror}). Choose another place.") from None
    terminal.emit({"backup": str(file)})
    terminal.say(
        f"The ledger is copied to {file}. It holds private memories and stored diffs, so keep it safe."
    )


async def restore_backup(terminal: Terminal, file: Path) -> None:
    with closing(open_ledger(load_settings())) as ledger:
        try:
            copying.restore(ledger, file)
        except OSError as error:
            raise Refused(f"{file} cannot be read ({error.strerror}). Check the path.") from None
    terminal.emit({"restored": str(file)})
    terminal.say("Restored. Memory search catches up by itself; `precedent memory sync` does it now.")
