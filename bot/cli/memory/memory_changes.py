"""Commands that change stored memories."""

from collections.abc import Mapping, Sequence
from typing import Any

from bot.caller import Caller
from bot.cli import install
from bot.cli.display import show_memory
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.memory import memories
from bot.memory.details import memory_json
from bot.memory.records import Memory, Scope
from bot.memory.words import count, gone_words
from bot.operating import housekeeping

_DONE = {
    "keep": "Kept",
    "snooze": "Snoozed",
    "pin": "Pinned",
    "unpin": "Unpinned",
    "disable": "Disabled",
    "enable": "Enabled",
}


async def report_change(
    terminal: Terminal, caller: Caller, memory_id: str, verb: str, more: Mapping[str, Any] | None = None
) -> None:
    memory = (await memories.details(caller, memory_id)).memory
    terminal.emit({**memory_json(memory), **(more or {})})
    show_memory(terminal, memory, f"{verb} {memory.id}")
    if not memory.indexed:
        await housekeeping.index_changes(caller.services)


async def edit_memory(
    terminal: Terminal, memory_id: str, text: str, rationale: str | None, version: int | None, private: bool
) -> None:
    async with install.opened(terminal, private) as caller:
        await memories.edit(caller, memory_id, text, rationale, version)
        await report_change(terminal, caller, memory_id, "Edited")


async def rescope_memory(terminal: Terminal, memory_id: str, scope: Scope, private: bool) -> None:
    async with install.opened(terminal, private) as caller:
        await memories.rescope(caller, memory_id, scope)
        await report_change(terminal, caller, memory_id, "Rescoped")


async def _each(caller: Caller, memory_ids: Sequence[str]) -> list[Memory]:
    """Refuses before anything changes if one of them does not exist."""
    found = [(await memories.details(caller, memory_id)).memory for memory_id in memory_ids]
    return list({memory.id: memory for memory in found}.values())


async def mark_memories(terminal: Terminal, memory_ids: Sequence[str], mark: str, private: bool) -> None:
    async with install.opened(terminal, private) as caller:
        ids = [memory.id for memory in await _each(caller, memory_ids)]
        await memories.mark_all(caller, ids, mark)
        for memory_id in ids:
            await report_change(terminal, caller, memory_id, _DONE[mark])


async def merge_memories(terminal: Terminal, kept_id: str, dropped_id: str, private: bool) -> None:
    async with install.opened(terminal, private) as caller:
        dropped = (await memories.details(caller, dropped_id)).memory
        kept = await memories.merge(caller, kept_id, dropped.id)
        await report_change(terminal, caller, kept.id, f"Merged {dropped.id} into", {"merged": dropped.id})
        await housekeeping.index_changes(caller.services)


async def forget_memories(terminal: Terminal, memory_ids: Sequence[str], yes: bool, private: bool) -> None:
    async with install.opened(terminal, private) as caller:
        found = await _each(caller, memory_ids)
        ids = [memory.id for memory in found]
        if not (yes or terminal.interactive):
            raise Refused(f"Forgetting {', '.join(ids)} cannot be undone. Add --yes to go ahead.")
        if not yes:
            for memory in found:
                show_memory(terminal, memory)
            if not terminal.confirm(f"Erase {'it' if len(ids) == 1 else f'all {len(ids)}'} for good?"):
                return terminal.say("Nothing was forgotten.")
        await memories.mark_all(caller, ids, "forget")
        for memory_id in ids:
            terminal.emit({"id": memory_id, "forgotten": True})
            terminal.say(gone_words(memory_id))
        return await housekeeping.index_changes(caller.services)


async def update_index(terminal: Terminal, from_scratch: bool) -> None:
    async with install.opened(terminal) as caller:
        indexed = await housekeeping.update_index(caller.services, from_scratch=from_scratch)
    terminal.emit({"indexed": indexed})
    terminal.say(f"Hindsight now holds {count(indexed, 'memory', 'memories')}.")
