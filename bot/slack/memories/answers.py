"""Questions and lists. Every word of an answer is stored text."""

from collections.abc import Sequence

from bot.app import memories
from bot.memory.listing import group_name, in_groups, select_memories
from bot.memory.records import Memory
from bot.memory.words import answer_heading, count
from bot.slack.blocks import Block, Message, Page, actions, button, context, section
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.markup import escape
from bot.slack.memories.memory_blocks import entry

routes = Routes()

_PAGE = 8
_QUESTION_SIZE = 500


def _listing(heading: str, memories: Sequence[Memory], wanted: int, route: str, query: str) -> Message:
    page = Page(len(memories), _PAGE, wanted)
    blocks: list[Block] = [section(escape(heading))]
    group = None
    for memory in in_groups(memories)[page.span]:
        if group != group_name(memory):
            group = group_name(memory)
            blocks.append(section(f"*{escape(group, 200)}*"))
        blocks += entry(memory, opens=True)
    return Message(heading, [*blocks, *page.controls(route, query)])


def _nothing(heading: str) -> Message:
    return Message(heading, [section(escape(heading)), *actions(button("Teach", "teach"))])


async def answer(ctx: Interaction, question: str, page: int = 0) -> Message:
    question = question[:_QUESTION_SIZE]
    found = await memories.ask(ctx.caller, question)
    heading = answer_heading(
        len(found.memories), listing=found.listing, narrowed=found.narrowed, degraded=found.degraded
    )
    if not found.memories:
        return Message(heading) if found.degraded else _nothing(heading)
    if found.listing:
        return _listing(heading, found.memories, page, "ask_page", question)
    entries = [block for memory in found.memories for block in entry(memory, limit=2900, opens=True)]
    return Message(heading, [section(heading), *entries])


async def one(ctx: Interaction, memory_id: str) -> Message:
    memory = (await memories.details(ctx.caller, memory_id)).memory
    hint = context("Open it to edit or forget it.")
    return Message(f"{memory.id}: {memory.text}", [*entry(memory, limit=2900, opens=True), hint])


async def browse(ctx: Interaction, search: str, page: int = 0) -> Message:
    search = search[:_QUESTION_SIZE]
    found = select_memories((await memories.visible(ctx.caller)).values(), ctx.actor.viewer, search=search)
    if not found:
        return _nothing("No memory has all of those words." if search else "Nothing stored yet.")
    return _listing(f"{count(len(found), 'memory', 'memories')}:", found, page, "memory_page", search)


@routes.on("ask_page")
async def turn_answer(ctx: Interaction) -> None:
    page, _, question = ctx.request.value.partition("|")
    await ctx.replace(await answer(ctx, question, int(page)))


@routes.on("memory_page")
async def turn_browser(ctx: Interaction) -> None:
    page, _, search = ctx.request.value.partition("|")
    await ctx.replace(await browse(ctx, search, int(page)))
