"""`precedent mcp`."""

import signal
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bot.cli import install
from bot.cli.options import MemoryFile, Repo
from bot.cli.review import read_memory_file
from bot.cli.terminal import Terminal, login_name
from bot.errors import Refused
from bot.mcp.server import Tools, serve_stdio
from bot.review import agents
from bot.settings import load_settings


async def serve_agent(
    terminal: Annotated[Terminal, Option("--json", hidden=True)],
    folder: Annotated[Path, Argument(help="The clone that the agent works in.")] = Path(),
    repo: Repo = None,
    memory_file: MemoryFile = None,
) -> None:
    if not folder.is_dir():
        raise Refused(f"There is no folder {folder}. Give the path of a git clone.")
    opened = (
        install.with_only(terminal, read_memory_file(terminal, folder / memory_file), load_settings())
        if memory_file
        else install.opened(terminal)
    )
    async with opened as operator:
        caller = agents.agent(operator.services, login_name())
        if terminal.interactive:
            terminal.note("Waiting for an MCP client on standard input. Press Ctrl-D to stop.")
        # The SDK's read of standard input cannot be cancelled, so a signal ends the process outright.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        await serve_stdio(Tools(caller, folder, repo, from_file=memory_file is not None))
