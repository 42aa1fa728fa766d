"""Opening the person's own install for one command, or a file of memories in its place."""

import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from bot.caller import Caller, operator
from bot.cli.terminal import Terminal, login_name
from bot.clock import Clock
from bot.learn import committed
from bot.memory.records import Memory
from bot.repos.clone import Clone
from bot.services import open_services
from bot.settings import Settings, load_settings


def seeds() -> Path:
    """Inside the package when installed, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return next(folder for folder in (package / "seeds", package.parent / "seeds") if folder.is_dir())


@asynccontextmanager
async def opened(
    terminal: Terminal, include_private: bool = False, *, words_alone: bool = False
) -> AsyncIterator[Caller]:
    async with open_services(load_settings(), Clock(), terminal.note, words_alone=words_alone) as services:
        yield operator(services, login_name(), include_private=include_private)


@asynccontextmanager
async def in_clone(
    terminal: Terminal, repo: str | None, include_private: bool = False, *, words_alone: bool = False
) -> AsyncIterator[Caller]:
    """The person's install, with the rules that are committed in this clone. `repo` is what they named."""
    async with opened(terminal, include_private, words_alone=words_alone) as caller:
        if note := await committed.use(caller.services, Clone.find(), repo):
            (terminal.warn if note.is_warning else terminal.note)(note.text)
        yield caller


@asynccontextmanager
async def with_only(
    terminal: Terminal, memories: Sequence[Memory], settings: Settings
) -> AsyncIterator[Caller]:
    """An install that knows these memories alone, searches by words, and keeps nothing."""
    with tempfile.TemporaryDirectory(prefix="precedent-") as home:
        apart = settings.model_copy(update={"home": Path(home), "database_url": None, "hindsight_url": None})
        async with open_services(apart, Clock(), terminal.note, words_alone=True, transient=True) as services:
            committed.use_only(services, memories)
            yield operator(services, login_name())
