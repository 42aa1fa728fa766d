"""The hygiene digest, and its buttons."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from bot.app import config, digests
from bot.memory.actors import name_of
from bot.memory.words import count, gone_words, tag
from bot.review.findings import short_hash
from bot.slack.blocks import Block, Message, actions, context, divider, plain, section
from bot.slack.connection.interaction import Interaction, Routes, Workspace
from bot.slack.memories.memory_blocks import act, entry, forget_button

routes = Routes()

_PER_MESSAGE = 5
"""Ten items with their buttons would pass Slack's size limit, so the second five go in the thread."""
_OUTCOMES = {
    "confirmed": "Kept",
    "edited": "Edited",
    "snoozed": "Snoozed for 30 days",
    "disabled": "Disabled",
}


def _draw(name: str, part: int, items: Sequence[digests.PostedItem]) -> Message:
    total, surface = len(items), f"digest:{name}:{part}"
    heading = (
        "The rest, less doubtful"
        if part
        else f"Memory digest: {count(total, 'memory', 'memories')} to look at"
    )
    blocks = [section(f"*{heading}*")]
    for item in items[part * _PER_MESSAGE : (part + 1) * _PER_MESSAGE]:
        blocks += [divider(), *_item(item, surface)]
    if total > _PER_MESSAGE and not part:
        blocks.append(context(f"{total - _PER_MESSAGE} more in the thread."))
    return Message(heading, blocks)


def _item(item: digests.PostedItem, surface: str) -> list[Block]:
    file, twin, posted = item.details, item.twin, item.posted_at
    if file is None:
        return [context(gone_words(item.id))]
    memory = file.memory
    if events := [event for event in file.history if event.at >= posted and event.action in _OUTCOMES]:
        outcome = f"{_OUTCOMES[events[-1].action]} by {name_of(events[-1].person)}."
        return [section(plain(f"{tag(memory)}: {memory.text}", 400)), context(plain(outcome))]
    blocks = entry(memory, limit=400)
    if twin:
        blocks += entry(twin.memory, limit=400)
    elif item.twin_id:
        blocks.append(context(gone_words(item.twin_id)))
    blocks.append(section(plain(f"Why: {item.reason}", 500)))
    other = (
        forget_button(twin.memory, surface, f"Forget {twin.memory.id}") | {"action_id": "forget#twin"}
        if twin
        else None
    )
    return blocks + actions(
        act("Keep both" if twin else "Keep", "keep", memory, surface),
        act("Edit", "edit", memory, surface),
        act("Snooze", "snooze", memory, surface),
        forget_button(memory, surface, f"Forget {memory.id}" if twin else "Forget"),
        other,
    )


@dataclass(frozen=True, slots=True)
class Digests:
    workspace: Workspace

    async def post(
        self, key: str, channel: str, *, only_private: bool, scheduled: bool = True, thread: str | None = None
    ) -> bool:
        """Whether there was anything to post."""
        services, name = self.workspace.services, short_hash(key, channel)[:10]
        viewer = await config.audience(services, channel, await self.workspace.access.is_private(channel))
        await digests.prepare(services, name, viewer, only_private=only_private, scheduled=scheduled)
        items = await digests.posted_items(services, name, viewer)
        for part in range(math.ceil(len(items) / _PER_MESSAGE)):
            _, thread = await self.workspace.posts.put(
                f"digest:{name}:{part}", channel, thread, _draw(name, part, items)
            )
        return bool(items)


async def show_now(ctx: Interaction) -> None:
    request = ctx.request
    if not await Digests(ctx.workspace).post(
        request.key, ctx.channel, only_private=False, scheduled=False, thread=request.origin.thread
    ):
        await ctx.answer(Message("No memory needs a look."))


@routes.paints("digest")
async def repaint_digest(ctx: Interaction, place: str) -> None:
    name, _, part = place.partition(":")
    async with ctx.workspace.posts.turn(place):
        await ctx.replace(
            _draw(name, int(part), await digests.posted_items(ctx.services, name, ctx.actor.viewer))
        )
