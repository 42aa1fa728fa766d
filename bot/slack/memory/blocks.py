"""How a memory looks wherever it is shown, and the buttons that change it."""

import re
from collections.abc import Awaitable, Callable, Sequence

from bot.caller import Caller
from bot.memory.records import Memory
from bot.memory.shown import Changed, shown, words_shown
from bot.memory.words import byline
from bot.slack.blocks import Block, actions, button, confirming, context, messages, paragraphs, plain, section
from bot.slack.connection.interaction import Interaction
from bot.slack.markup import link
from bot.upkeep.tending import ACTIONS


def about(memory: Memory) -> Block:
    source = memory.source and f"from {link(memory.source_url, memory.source, 100)}"
    return context(plain(byline(memory), 300), source)


def entry(memory: Memory, *, lead: str | None = None, limit: int = 600, opens: bool = False) -> list[Block]:
    """Its text verbatim, then its type, scope, author, date and source."""
    text = plain(f"{lead or memory.id}: {memory.text}", limit)
    return [section(text, button("Open", "sheet", memory.id) if opens else None), about(memory)]


def whole(memory: Memory, lead: str | None = None) -> list[Block]:
    """Like `entry`, for text that a person must decide on, which is never shortened."""
    return [*paragraphs(f"{lead or memory.id}: {memory.text}"), about(memory)]


def act(label: str, route: str, memory: Memory, surface: str, beside: Memory | None = None) -> Block:
    """A button that changes the memory, then has `surface` redrawn. The one `beside` it must stand too."""
    element = button(label, route, f"{memory.id}|{surface}")
    is_switch = surface.startswith("sheet:") and route in ("pin", "unpin", "disable", "enable")
    # Lifting a mute only shows more, so it holds whether or not the mute has been disabled since.
    if is_switch or (route == "withdraw" and memory.type == "mute"):
        return element | {"value": f"{element['value']}|@{words_shown(memory)}"}
    return showing(element, memory, beside) if route in ACTIONS else element


def showing(element: Block, *memories: Memory | None, verdict: int | None = None) -> Block:
    """The button, carrying what stands beside it. Its handler makes its change through `as_shown`."""
    return element | {"value": f"{element['value']}|@{shown(*memories, verdict=verdict)}"}


def carried(value: str) -> tuple[str, str | None]:
    """A button's own value, and what it showed. That is None for a button from an earlier release."""
    found = re.fullmatch(r"(.*)\|@([MVvw\d,]*)", value, re.DOTALL)
    return (found[1], found[2]) if found else (value, None)


async def as_shown(
    ctx: Interaction, change: Callable[[Caller], Awaitable[object]],
    *, asks_about: Sequence[str] = (), verb: str = "Go ahead", surface: str | None = None,
) -> bool:  # fmt: skip
    """Make a button's change if all that it showed still stands. Else redraw `surface`, and say what does.

    A button from an earlier release does not say what it showed. If it would erase or overwrite, name the
    memories in `asks_about`: the person sees them as they are, with a new button labelled `verb`.
    """
    value, seen = carried(ctx.request.value)
    live = await ctx.caller.memories()
    if seen is None and (present := [live[key] for key in asks_about if key in live]):
        question = "That button is from an earlier release, so nothing has changed yet. Do you mean this?"
        blocks = [section(question), *(block for each in present for block in whole(each))]
        again = showing(button(verb, ctx.request.route, value, "danger"), *present)
        await tell_whole(ctx, question, [*blocks, *actions(again)])
        return False
    try:
        await change(ctx.caller.seeing(seen or ""))
    except Changed as error:
        await ctx.repaint(surface)
        await tell_whole(ctx, str(error), paragraphs(str(error)))
        return False
    return True


async def tell_whole(ctx: Interaction, text: str, blocks: Sequence[Block]) -> None:
    for message in messages(text, blocks):
        await ctx.tell(message)


def forget_button(memory: Memory, surface: str, label: str = "Forget", beside: Memory | None = None) -> Block:
    element = act(label, "forget", memory, surface, beside)
    return confirming(
        element, f"Forget {memory.id}?", "This erases it for good. Earlier Slack messages remain.", "Forget"
    )


def share_button(memory: Memory, surface: str) -> Block | None:
    return act("Share with team", "share", memory, surface) if memory.scope.conversation else None
