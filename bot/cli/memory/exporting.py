"""`precedent memory export`."""

import json

from bot.cli import install
from bot.cli.checkout import origin_repo
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.learn import memory_files
from bot.memory import memories
from bot.memory.markdown_export import as_markdown


async def export(
    terminal: Terminal, markdown: bool, repo: str | None, include_private: bool, for_commit: bool = False
) -> None:
    if markdown and terminal.as_json:
        raise Refused("An export is JSON Lines or Markdown, not both. Leave out --json.")
    if for_commit and include_private:
        raise Refused("A file to commit never holds private memories. Leave out --include-private.")
    async with install.opened(terminal, include_private) as caller:
        if for_commit:
            chosen = await memory_files.for_commit(caller, repo or origin_repo())
            # People read this file in pull requests, so letters stay letters.
            lines = [json.dumps(memory_files.committed_json(each), ensure_ascii=False) for each in chosen]
        else:
            details = await memories.export(caller, repo)
            chosen, lines = (
                [each.memory for each in details],
                [json.dumps(each.as_json()) for each in details],
            )
    if markdown:
        terminal.say(as_markdown(chosen), nl=False)
    elif lines:
        terminal.write("\n".join(lines))
