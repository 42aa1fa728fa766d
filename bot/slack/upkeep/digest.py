"""The hygiene digest, and its buttons."""

import math
from dataclasses import dataclass
from datetime import datetime

from bot.learn import learning
from bot.memory import config, memories
from bot.memory.actors import name_of
from bot.memory.details import MemoryDetails
from bot.memory.merging import obstacle
from bot.memory.records import Memory
from bot.memory.words import count, gone_words, tag
from bot.review.findings import short_hash
from bot.slack.blocks import Block, Message, actions, button, confirming, context, divider, plain, section
from bot.slack.connection.interaction import Interaction, Routes, Workspace
from bot.slack.learn import proposals
from bot.slack.markup import clip
from bot.slack.memory.blocks import act, entry, forget_button
from bot.slack.upkeep.audit import answer_later, in_background
from bot.upkeep.audit import audits
from bot.upkeep.digest import digests
from bot.upkeep.digest.digests import PostedDigest, PostedItem

routes = Routes()

_PER_MESSAGE = 5
"""Ten items with their buttons would pass Slack's size limit, so the second five go in the thread."""
_PROPOSALS_SHOWN = 3
_OUTCOMES = {
    "confirmed": "Kept",
    "edited": "Edited",
    "snoozed": "Snoozed for 30 days",
    "disabled": "Disabled",
}


def _draw(name: str, part: int, digest: PostedDigest) -> Message:
    items, surface = digest.items, f"digest:{name}:{part}"
    total = sum(1 + len(item.similar) for item in items)
    to_look_at = f": {count(total, 'memory', 'memories')} to look at" if total else ""
    heading = "The rest, less doubtful" if part else f"Memory digest{to_look_at}"
    blocks = [section(f"*{heading}*")]
    if digest.news and not part:
        blocks.append(section(plain("\n".join(digest.news), 1500)))
    for item in items[part * _PER_MESSAGE : (part + 1) * _PER_MESSAGE]:
        blocks += [divider(), *(_group(item, surface) if item.similar else _item(item, surface))]
    if len(items) > _PER_MESSAGE and not part:
        blocks.append(context(f"{len(items) - _PER_MESSAGE} more in the thread."))
    if digest.proposals and not part:
        blocks += [
            divider(),
            section(f"*Waiting for a decision: {count(len(digest.proposals), 'proposed rule')}*"),
        ]
        blocks += proposals.blocks(digest.proposals, surface, _PROPOSALS_SHOWN)
    return Message(heading, blocks)


def _outcome(details: MemoryDetails, posted: datetime) -> str | None:
    events = [event for event in details.history if event.at >= posted and event.action in _OUTCOMES]
    return f"{_OUTCOMES[events[-1].action]} by {name_of(events[-1].person)}." if events else None


def _item(item: PostedItem, surface: str) -> list[Block]:
    details, twin = item.details, item.twin.memory if item.twin else None
    if merger := _merger(item):
        return [context(plain(merger))]
    if details is None:
        return [context(gone_words(item.id))]
    memory = details.memory
    if outcome := _outcome(details, item.posted_at):
        return [section(plain(f"{tag(memory)}: {memory.text}", 400)), context(plain(outcome))]
    blocks = entry(memory, limit=400)
    if twin:
        blocks += entry(twin, limit=400)
    elif item.twin_id:
        blocks.append(context(gone_words(item.twin_id)))
    blocks.append(section(plain(f"Why: {item.reason}", 500)))
    return blocks + actions(
        _merge_button(twin, memory, surface) if twin and item.relation != "contradiction" else None,
        act("Keep both" if twin else "Keep", "keep", memory, surface),
        act("Edit", "edit", memory, surface),
        act("Snooze", "snooze", memory, surface),
        forget_button(memory, surface, f"Forget {memory.id}" if twin else "Forget"),
        forget_button(twin, surface, f"Forget {twin.id}") | {"action_id": "forget#twin"} if twin else None,
    )


def _merger(item: PostedItem) -> str | None:
    for kept, dropped_id in ((item.twin, item.id), (item.details, item.twin_id)):
        for event in kept.history if kept else ():
            if kept and event.action == f"merged {dropped_id} into it":
                return f"{name_of(event.person)} merged {dropped_id} into {kept.memory.id}."
    return None


def _merge_button(kept: Memory, dropped: Memory, surface: str) -> Block | None:
    if obstacle(kept, dropped):
        return None
    element = button("Merge", "merge", f"{kept.id}|{surface}|{dropped.id}")
    question = f"{kept.id} keeps its words and applies wherever either did. {dropped.id} is removed."
    return confirming(element, f"Merge into {kept.id}?", question, "Merge")


def _group(item: PostedItem, surface: str) -> list[Block]:
    members = [each for each in (item.details, *item.similar) if each]
    waiting = [each.memory for each in members if not _outcome(each, item.posted_at)]
    room = 1400 // len(members)
    lines = (
        f"{tag(each.memory)}: {clip(each.memory.text, room)} {_outcome(each, item.posted_at) or ''}"
        for each in members
    )
    blocks = [section(plain("\n".join(map(str.strip, lines))))]
    if not waiting:
        return blocks
    ids = ",".join(memory.id for memory in waiting)
    return [
        *blocks,
        section(plain(f"Why: {item.reason} The same goes for the rest. Say an id to me to open it.", 600)),
        *actions(
            button("Keep all", "mark_all#keep", f"{ids}|{surface}|keep"),
            button("Snooze all", "mark_all#snooze", f"{ids}|{surface}|snooze"),
            button("Disable all", "mark_all#disable", f"{ids}|{surface}|disable"),
        ),
    ]


@routes.on("mark_all")
async def mark_all(ctx: Interaction) -> None:
    live = await ctx.caller.memories()
    ids = [memory_id for memory_id in ctx.request.part(0).split(",") if memory_id in live]
    await memories.mark_all(ctx.caller, ids, ctx.request.part(2))
    await ctx.repaint()


@routes.on("merge")
async def merge(ctx: Interaction) -> None:
    # A second click finds the duplicate gone.
    if ctx.request.part(2) in await ctx.caller.memories():
        await memories.merge(ctx.caller, ctx.request.part(0), ctx.request.part(2))
    await ctx.repaint()


@dataclass(frozen=True, slots=True)
class Digests:
    workspace: Workspace

    async def post(
        self, key: str, channel: str, *, only_private: bool, scheduled: bool = True, thread: str | None = None
    ) -> bool:
        """Whether there was anything to post."""
        services, name = self.workspace.services, short_hash(key, channel)[:10]
        viewer = await config.audience(services, channel, await self.workspace.access.is_private(channel))
        added = await digests.additions(services, viewer, only_private=only_private)
        await digests.prepare(services, name, viewer, added, only_private=only_private, scheduled=scheduled)
        if (digest := await digests.posted(services, name, viewer)) is None:
            return False
        for part in range(math.ceil(len(digest.items) / _PER_MESSAGE) or 1):
            _, thread = await self.workspace.posts.put(
                f"digest:{name}:{part}", channel, thread, _draw(name, part, digest)
            )
        return True


async def show_now(ctx: Interaction) -> None:
    await in_background(ctx, "run_digest", "audits")


@routes.on("run_digest")
async def run_digest(ctx: Interaction) -> None:
    request, channel = ctx.request, ctx.channel
    await learning.follow(ctx.services)
    if problems := await audits.refresh(ctx.services, ctx.actor.viewer):
        await ctx.tell("\n".join(problems))
    if not await Digests(ctx.workspace).post(
        request.key, channel, only_private=False, scheduled=False, thread=request.origin.thread
    ):
        await answer_later(ctx, Message("No memory needs a look."))


@routes.paints("digest")
async def repaint_digest(ctx: Interaction, place: str) -> None:
    name, _, part = place.partition(":")
    async with ctx.workspace.posts.turn(place):
        if digest := await digests.posted(ctx.services, name, ctx.actor.viewer):
            await ctx.replace(_draw(name, int(part), digest))
