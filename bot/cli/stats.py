"""`precedent stats`."""

from bot.cli import install
from bot.cli.terminal import Terminal
from bot.upkeep.stats import statistics


async def show_stats(terminal: Terminal, repo: str | None, include_private: bool) -> None:
    async with install.opened(terminal, include_private) as caller:
        figures = await statistics(caller, repo)
    terminal.emit(figures.as_json())
    terminal.say("\n\n".join([figures.summary(), *figures.tables()]))
