"""Commands that change stored memories."""

from bot.app import memories, operations
from bot.app.caller import Caller
from bot.cli import install
from bot.cli.display import show_memory
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.memory.details import memory_json
from bot.memory.drafts import make_check
from bot.memory.records import Scope
from bot.memory.words import count, gone_words

_DONE = {
    "keep": "Kept",
    "snooze": "Snoozed",
    "pin": "Pinned",
    "unpin": "Unpinned",
    "disable": "Disabled",
    "enable": "Enabled",
}


async def _report(terminal: Terminal, caller: Caller, memory_id: str, verb: str) -> None:
    memory = (await memories.details(caller, memory_id)).memory
    terminal.emit(memory_json(memory))
    show_memory(terminal, memory, f"{verb} {memory.id}")
    if not memory.indexed:
        await operations.index_changes(caller.services)


async def edit_memory(
    terminal: Terminal, memory_id: str, text: str, rationale: str | None, version: int | None, private: bool
) -> None:
    async with install.opened(terminal, private) as caller:
        await memories.edit(caller, memory_id, text, rationale, version)
        await _report(terminal, caller, memory_id, "Edited")


async def rescope_memory(terminal: Terminal, memory_id: str, scope: Scope, private: bool) -> None:
    async with install.opened(terminal, private) as caller:
        await memories.rescope(caller, memory_id, scope)
        await _report(terminal, caller, memory_id, "Rescoped")


async def mark_memory(terminal: Terminal, memory_id: str, mark: str, private: bool) -> None:
    async with install.opened(terminal, private) as caller:
        await memories.mark(caller, memory_id, mark)
        await _report(terminal, caller, memory_id, _DONE[mark])


async def set_check(
    terminal: Terminal,
    memory_id: str,
    pattern: str | None,
    unless: str | None,
    language: str | None,
    yes: bool,
) -> None:
    """An empty pattern removes the check. With none at all, the model drafts one."""
    async with install.opened(terminal) as caller:
        memory = await memories.editable(caller, memory_id)
        check = make_check(pattern, unless, language or memory.scope.language)
        if pattern is None:
            proposal = await memories.propose_check(caller, memory)
            check = proposal.check
            excuse = f" unless it has `{check.unless}`" if check.unless else ""
            terminal.note(
                f"Drafted `{check.pattern}`{excuse}. "
                f"It matches the offending code, not the fix. {proposal.record}"
            )
            if not (yes or (terminal.interactive and terminal.confirm("Use this check?"))):
                return terminal.note("Nothing was saved. Give the pattern, or --yes, to save it.")
        await memories.set_check(caller, memory.id, check)
        return await _report(terminal, caller, memory.id, "Updated")


async def forget_memory(terminal: Terminal, memory_id: str, yes: bool, private: bool) -> None:
    async with install.opened(terminal, private) as caller:
        memory = (await memories.details(caller, memory_id)).memory
        if not (yes or terminal.interactive):
            raise Refused(f"Forgetting {memory.id} cannot be undone. Add --yes to go ahead.")
        if not yes:
            show_memory(terminal, memory)
            if not terminal.confirm("Erase it for good?"):
                return terminal.say("Nothing was forgotten.")
        await memories.mark(caller, memory.id, "forget")
        terminal.emit({"id": memory.id, "forgotten": True})
        terminal.say(gone_words(memory.id))
        return await operations.index_changes(caller.services)


async def update_index(terminal: Terminal, from_scratch: bool) -> None:
    async with install.opened(terminal) as caller:
        indexed = await operations.update_index(caller.services, from_scratch=from_scratch)
    terminal.emit({"indexed": indexed})
    terminal.say(f"Hindsight now holds {count(indexed, 'memory', 'memories')}.")
