"""Opening the person's own install for one command."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.app.caller import Caller, operator
from bot.cli.terminal import Terminal, login_name
from bot.clock import Clock
from bot.services import open_services
from bot.settings import load_settings


@asynccontextmanager
async def opened(terminal: Terminal, include_private: bool = False) -> AsyncIterator[Caller]:
    async with open_services(load_settings(), Clock(), terminal.note) as services:
        yield operator(services, login_name(), include_private=include_private)
