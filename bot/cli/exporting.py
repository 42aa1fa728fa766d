"""`precedent memory export`."""

from bot.app import memories
from bot.cli import install
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.memory.markdown_export import as_markdown


async def export(terminal: Terminal, markdown: bool, repo: str | None, include_private: bool) -> None:
    if markdown and terminal.as_json:
        raise Refused("An export is JSON Lines or Markdown, not both. Leave out --json.")
    async with install.opened(terminal, include_private) as caller:
        files = await memories.export(caller, repo)
    terminal.as_json = not markdown
    terminal.say(as_markdown([file.memory for file in files]), nl=False)
    for file in files:
        terminal.emit(file.as_json())
