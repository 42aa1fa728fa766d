"""Commands that only read: ask, digest, stats, and listing, showing and exporting memories."""

from collections.abc import Sequence

from bot.app import memories, operations
from bot.cli import install
from bot.cli.display import show_memory
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.kinds import MemoryType
from bot.memory.actors import name_of
from bot.memory.details import memory_json
from bot.memory.drafts import clean_repo
from bot.memory.listing import group_name, in_groups, select_memories
from bot.memory.records import Memory
from bot.memory.search.questions import Answer
from bot.memory.words import answer_heading, count, day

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
