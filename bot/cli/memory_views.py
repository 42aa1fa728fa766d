"""Commands that only read: ask, digest, stats, and listing, showing and exporting memories."""

from collections.abc import Sequence
from datetime import UTC, datetime, time

from bot.app import digests, memories, operations, verdicts
from bot.cli import install
from bot.cli.checkout import git, origin_repo
from bot.cli.display import show_memory
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.kinds import MemoryType
from bot.memory.actors import name_of
from bot.memory.details import memory_json
from bot.memory.drafts import clean_repo
from bot.memory.hygiene import Item
from bot.memory.listing import as_markdown, group_name, in_groups, select_memories
from bot.memory.records import Memory
from bot.memory.search.questions import Answer
from bot.memory.words import answer_heading, count, day, tag

_TEACH = 'Teach me with `precedent teach "the rule"`.'


def _show_groups(terminal: Terminal, found: Sequence[Memory]) -> None:
    group = None
    for memory in in_groups(found):
        if group != group_name(memory):
            group = group_name(memory)
            terminal.say(f"\n{group}", underline=True)
        show_memory(terminal, memory)


def show_answer(terminal: Terminal, found: Answer) -> None:
    heading = answer_heading(
        len(found.memories), listing=found.listing, narrowed=found.narrowed, degraded=found.degraded
    )
    listed = [memory_json(memory) for memory in found.memories]
    terminal.emit({"memories": listed, "total": len(listed), "degraded": found.degraded, "message": heading})
    terminal.say(heading if found.memories or found.degraded else f"{heading} {_TEACH}")
    if found.listing:
        _show_groups(terminal, found.memories)
    else:
        for memory in found.memories:
            show_memory(terminal, memory)


async def answer(terminal: Terminal, question: str, repo: str | None, include_private: bool) -> None:
    if not question.strip():
        raise Refused('There is no question there. Try `precedent ask "what conventions have you learned?"`.')
    async with install.opened(terminal, include_private) as caller:
        found = await memories.ask(caller, question, repo)
        # A listing needs no search, so the server is started only once it is missed.
        if found.degraded and caller.services.server:
            await operations.index_changes(caller.services)
            found = await memories.ask(caller, question, repo)
        show_answer(terminal, found)
        if not (found.listing or found.degraded):
            await operations.tidy_up(caller.services, degraded=False)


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


async def show_stats(terminal: Terminal, repo: str | None, include_private: bool) -> None:
    async with install.opened(terminal, include_private) as caller:
        figures = await verdicts.statistics(caller, repo)
    terminal.emit(figures.as_json())
    terminal.say("\n\n".join([figures.summary(), *figures.tables()]))


async def list_memories(
    terminal: Terminal, type_: MemoryType | None, repo: str | None, search: str, include_private: bool
) -> None:
    async with install.opened(terminal, include_private) as caller:
        known = await memories.visible(caller)
    found = select_memories(known.values(), caller.viewer, type_=type_, repo=clean_repo(repo), search=search)
    for memory in found:
        terminal.emit(memory_json(memory))
    terminal.say(f"{count(len(found), 'memory', 'memories')}." + ("" if found else f" {_TEACH}"))
    _show_groups(terminal, found)


async def show_one(terminal: Terminal, memory_id: str, include_private: bool) -> None:
    async with install.opened(terminal, include_private) as caller:
        file = await memories.details(caller, memory_id)
    terminal.emit(file.as_json())
    memory = file.memory
    show_memory(terminal, memory)
    if memory.rationale:
        terminal.say(f"Why: {memory.rationale}")
    if check := memory.check:
        terminal.say(
            f"Check ({check.language}): {check.pattern}"
            + (f" unless it has {check.unless}" if check.unless else "")
        )
    terminal.say(f"{file.use_words()}\n\nHistory")
    for event in file.history:
        terminal.say(f"  {day(event.at)}, {event.at:%H:%M} UTC · {name_of(event.person)} · {event.action}")
        for name, text in (("Before", event.before), ("After", event.after)):
            if text:
                terminal.say(f"      {name}: {text}", dim=True)


async def export(terminal: Terminal, markdown: bool, repo: str | None, include_private: bool) -> None:
    if markdown and terminal.as_json:
        raise Refused("An export is JSON Lines or Markdown, not both. Leave out --json.")
    async with install.opened(terminal, include_private) as caller:
        files = await memories.export(caller, repo)
    terminal.as_json = not markdown
    terminal.say(as_markdown([file.memory for file in files]), nl=False)
    for file in files:
        terminal.emit(file.as_json())
