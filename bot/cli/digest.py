"""`precedent digest`."""

from collections.abc import Sequence
from datetime import UTC, datetime, time

from bot.app import digests, operations
from bot.cli import install
from bot.cli.checkout import git, origin_repo
from bot.cli.display import show_memory
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.memory.details import memory_json
from bot.memory.hygiene import Item
from bot.memory.words import tag


def _show_item(terminal: Terminal, item: Item) -> None:
    show_memory(terminal, item.memory)
    terminal.say(f"    {item.reason}")
    if item.twin:
        terminal.say(f"    {tag(item.twin)}: {item.twin.text}")


def show_items(terminal: Terminal, items: Sequence[Item]) -> None:
    for item in items:
        reasons = {"reason": item.reason, "reasons": [doubt.code for doubt in item.doubts]}
        terminal.emit(
            memory_json(item.memory) | reasons | {"close_to": memory_json(item.twin) if item.twin else None}
        )
        _show_item(terminal, item)
    terminal.say(
        "\nAnswer each with `precedent memory keep`, `edit`, `snooze` or `forget`."
        if items
        else "No memory needs a look."
    )


async def show_digest(terminal: Terminal, as_of: datetime | None, include_private: bool) -> None:
    if as_of and as_of.year < 2000:
        raise Refused("That date is before any memory. Give --as-of a day such as 2027-03-01.")
    async with install.opened(terminal, include_private) as caller:
        now = datetime.combine(as_of, time.max, UTC) if as_of else caller.now
        await operations.ready_to_search(caller.services)
        show_items(terminal, await digests.items(caller.services, caller.viewer, now, _tracked_paths))


def _tracked_paths(repo: str) -> list[str] | None:
    tracked = git("ls-files", "-z", "--full-name", ":/") if repo == origin_repo() else None
    return tracked.split("\0") if tracked else None
