"""How a memory looks wherever it is shown, and the buttons that change it."""

from bot.memory.records import Memory
from bot.memory.words import byline
from bot.slack.blocks import Block, button, confirming, context, plain, section
from bot.slack.markup import link


def about(memory: Memory) -> Block:
    source = memory.source and f"from {link(memory.source_url, memory.source, 100)}"
    return context(plain(byline(memory), 300), source)


def entry(memory: Memory, *, lead: str | None = None, limit: int = 600, opens: bool = False) -> list[Block]:
    """Its text verbatim, then its type, scope, author, date and source."""
    text = plain(f"{lead or memory.id}: {memory.text}", limit)
    return [section(text, button("Open", "sheet", memory.id) if opens else None), about(memory)]


def act(label: str, route: str, memory: Memory, surface: str) -> Block:
    """A button that changes the memory, then has `surface` redrawn."""
    return button(label, route, f"{memory.id}|{surface}")


def forget_button(memory: Memory, surface: str, label: str = "Forget") -> Block:
    element = act(label, "forget", memory, surface)
    return confirming(
        element, f"Forget {memory.id}?", "This erases it for good. Earlier Slack messages remain.", "Forget"
    )


def share_button(memory: Memory, surface: str) -> Block | None:
    return act("Share with team", "share", memory, surface) if memory.scope.conversation else None
