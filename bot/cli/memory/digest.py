"""`precedent digest`."""

from collections.abc import Sequence
from datetime import UTC, datetime, time

from bot.cli import install
from bot.cli.display import show_memory
from bot.cli.memory.auditing import clone_here
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.learn import learning
from bot.memory.details import memory_json
from bot.memory.merging import obstacle
from bot.memory.words import count, tag
from bot.operating import housekeeping
from bot.upkeep.audit import audits
from bot.upkeep.digest import digests
from bot.upkeep.digest.gathering import Item


def _show_item(terminal: Terminal, item: Item) -> None:
    show_memory(terminal, item.memory)
    terminal.say(f"    {item.reason}")
    if item.twin:
        terminal.say(f"    {tag(item.twin)}: {item.twin.text}")
        if item.relation != "contradiction" and not obstacle(item.twin, item.memory):
            terminal.say(f"    Merge them: `precedent memory merge {item.twin.id} {item.memory.id}`")
    if item.similar:
        terminal.say(f"    The same goes for {count(len(item.similar), 'other')}:")
        for memory in item.similar:
            terminal.say(f"    {tag(memory)}: {memory.text}")
        terminal.say(f"    Keep all: `precedent memory keep {' '.join(each.id for each in item.memories)}`")


def show_items(terminal: Terminal, items: Sequence[Item]) -> None:
    for item in items:
        terminal.emit(memory_json(item.memory) | {
            "reason": item.reason,
            "reasons": [doubt.code for doubt in item.doubts],
            "close_to": memory_json(item.twin) if item.twin else None,
            "relation": item.relation,
            "similar": [*map(memory_json, item.similar)],
        })  # fmt: skip
        _show_item(terminal, item)
    terminal.say(
        "\nAnswer each with `precedent memory keep`, `edit`, `snooze` or `forget`."
        if items
        else "No memory needs a look."
    )


async def show_digest(terminal: Terminal, as_of: datetime | None, include_private: bool) -> None:
    if as_of and as_of.year < 2000:
        raise Refused("That date is before any memory. Give --as-of a day such as 2027-03-01.")
    clone = clone_here(None)
    here = clone if clone and clone.repo else None

    def local_paths(repo: str) -> Sequence[str] | None:
        return here.paths if here and here.repo == repo else None

    async with install.opened(terminal, include_private) as caller:
        services, viewer = caller.services, caller.viewer
        await housekeeping.ready_to_search(services)
        for problem in await learning.follow(services) + await audits.refresh(services, viewer, local=here):
            terminal.note(problem)
        now = datetime.combine(as_of, time.max, UTC) if as_of else caller.now
        added = await digests.additions(services, viewer)
        show_items(
            terminal, await digests.items(services, viewer, now, local_paths, more_doubts=added.doubts)
        )
        for sentence in added.news:
            terminal.say(sentence)
        if added.proposals:
            terminal.say(f"Waiting in `precedent proposals`: {count(len(added.proposals), 'proposed rule')}.")
