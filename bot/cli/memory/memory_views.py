"""Showing one memory."""

from bot.cli import install
from bot.cli.display import show_memory
from bot.cli.terminal import Terminal
from bot.memory import memories
from bot.memory.actors import name_of
from bot.memory.words import day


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
