"""The digest, and its buttons."""

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import count as counting
from itertools import pairwise

from bot.memory import config
from bot.memory.actors import name_of
from bot.memory.details import MemoryDetails
from bot.memory.merging import obstacle
from bot.memory.records import Memory
from bot.memory.words import count, gone_words, tag
from bot.review.findings import short_hash
from bot.slack.blocks import (
    Block,
    Message,
    actions,
    button,
    confirming,
    context,
    divider,
    fits,
    messages,
    paragraphs,
    plain,
    section,
)
from bot.slack.connection.interaction import Interaction, Routes, Workspace
from bot.slack.learn import proposals
from bot.slack.memory.blocks import about, act, as_shown, forget_button, showing
from bot.slack.upkeep.audit import answer_later, in_background
from bot.upkeep import tending
from bot.upkeep.digest import digests
from bot.upkeep.digest.digests import PostedDigest, PostedItem
from bot.upkeep.digest.relations import differences

routes = Routes()

_PER_MESSAGE = 5
_PROPOSALS_SHOWN = 3
_OUTCOMES = {
    "confirmed": "Kept",
    "edited": "Edited",
    "snoozed": "Snoozed for 30 days",
    "disabled": "Disabled",
}


def _page(name: str, page: int, digest: PostedDigest, span: range) -> tuple[str, list[Block]]:
    items, surface = digest.items, f"digest:{name}:{page}"
    total = sum(1 + len(item.similar) for item in items)
    to_look_at = f": {count(total, 'memory', 'memories')} to look at" if total else ""
    heading = "The digest, continued" if page else f"Memory digest{to_look_at}"
    blocks = [section(f"*{heading}*"), *paragraphs("" if page else "\n".join(digest.news))]
    for item in items[span.start : span.stop]:
        blocks += [divider(), *(_group(item, surface) if item.similar else _item(item, surface))]
    if len(items) > span.stop and not page:
        blocks.append(context(f"{len(items) - span.stop} more in the thread."))
    if digest.proposals and not page:
        waiting = f"*Waiting for a decision: {count(len(digest.proposals), 'proposed rule')}*"
        blocks += [
            divider(),
            section(waiting),
            *proposals.blocks(digest.proposals, surface, _PROPOSALS_SHOWN),
        ]
    return heading, blocks


def _page_starts(name: str, digest: PostedDigest) -> list[int]:
    """Each message takes whole items, for as long as they fit."""
    starts = [0]
    for at in range(1, len(digest.items)):
        _, blocks = _page(name, len(starts) - 1, digest, range(starts[-1], at + 1))
        if at - starts[-1] >= _PER_MESSAGE or not fits(blocks):
            starts.append(at)
    return starts


def _whole(memory: Memory) -> list[Block]:
    return paragraphs(f"{tag(memory)}: {memory.text}")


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
        return [*_whole(memory), context(plain(outcome))]
    if item.twin_id and not twin:
        return [*_whole(memory), context(gone_words(item.twin_id))]
    if item.twin and any(each.action == "edited" and each.at > item.posted_at for each in item.twin.history):
        reworded = f"{item.twin_id} has been reworded since. The next digest compares them again."
        return [*_whole(memory), *_whole(item.twin.memory), context(reworded)]
    blocks = [block for each in (memory, twin) if each for block in (*_whole(each), about(each))]
    blocks += paragraphs("\n".join([f"Why: {item.reason}", *(differences(memory, twin) if twin else ())]))
    return blocks + actions(
        _merge_button(twin, memory, surface) if twin and item.relation != "contradiction" else None,
        act("Keep both" if twin else "Keep", "keep", memory, surface, twin),
        act(f"Edit {memory.id}" if twin else "Edit", "edit", memory, surface),
        act(f"Edit {twin.id}", "edit#twin", twin, surface) if twin else None,
        act("Snooze", "snooze", memory, surface),
        forget_button(memory, surface, f"Forget {memory.id}" if twin else "Forget", twin),
        forget_button(twin, surface, f"Forget {twin.id}", memory) | {"action_id": "forget#twin"}
        if twin
        else None,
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
    element = showing(button("Merge", "merge", f"{kept.id}|{surface}|{dropped.id}"), kept, dropped)
    question = f"{kept.id} keeps its words and applies wherever either did. {dropped.id} is removed."
    return confirming(element, f"Merge into {kept.id}?", question, "Merge")


def _group(item: PostedItem, surface: str) -> list[Block]:
    members = [each for each in (item.details, *item.similar) if each]
    waiting = [each.memory for each in members if not _outcome(each, item.posted_at)]
    lines = (
        f"• {tag(each.memory)}: {each.memory.text} {_outcome(each, item.posted_at) or ''}" for each in members
    )
    blocks = paragraphs("\n".join(map(str.strip, lines)) or gone_words(item.id))
    if not waiting:
        return blocks
    ids = ",".join(memory.id for memory in waiting)
    buttons = (
        button(f"{action.capitalize()} all", f"mark_all#{action}", f"{ids}|{surface}|{action}")
        for action in ("keep", "snooze", "disable")
    )
    return [
        *blocks,
        *paragraphs(f"Why: {item.reason} The same goes for the rest."),
        context(f"To answer for one alone, open it with `/review memory {waiting[0].id}`."),
        *actions(*(showing(each, *waiting) for each in buttons)),
    ]


@routes.on("mark_all")
async def mark_all(ctx: Interaction) -> None:
    live = await ctx.caller.memories()
    ids = [memory_id for memory_id in ctx.request.part(0).split(",") if memory_id in live]
    action = ctx.request.part(2)
    is_done = action == "disable" and all(live[memory_id].disabled for memory_id in ids)
    if is_done or await as_shown(ctx, lambda caller: tending.act(caller, action, *ids)):
        await ctx.repaint()


@routes.on("merge")
async def merge(ctx: Interaction) -> None:
    kept, dropped = ctx.request.part(0), ctx.request.part(2)
    # A second click finds the duplicate gone.
    if dropped not in await ctx.caller.memories() or await as_shown(
        ctx,
        lambda caller: tending.merge(caller, kept, dropped),
        asks_about=[kept, dropped],
        verb=f"Merge {dropped} into {kept}",
    ):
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
        starts = digest.page_starts or _page_starts(name, digest)
        await digests.keep_pages(services, name, starts)
        await self.show(name, digest, starts, range(len(starts)), channel, thread)
        return True

    async def show(
        self, name: str, digest: PostedDigest, starts: Sequence[int], pages: Collection[int],
        channel: str, thread: str | None,
    ) -> None:  # fmt: skip
        posts = self.workspace.posts
        for page, (start, stop) in enumerate(pairwise([*starts, len(digest.items)])):
            if page not in pages:
                continue
            # One long item, or one that has grown since it was posted, runs on into further messages.
            keys = (f"digest:{name}:{page}" + f".{extra}" * bool(extra) for extra in counting())
            for message in messages(*_page(name, page, digest, range(start, stop))):
                _, thread = await posts.put(next(keys), channel, thread, message)
            while await posts.update(next(keys), Message("Answered above.")):
                pass


@routes.command("digest", "`/review digest` shows the memories that need a look.", r"\w*\W*")
async def show_now(ctx: Interaction, _: str) -> None:
    await in_background(ctx, "run_digest", "audits")


@routes.on("run_digest")
async def run_digest(ctx: Interaction) -> None:
    request, channel = ctx.request, ctx.channel
    if problems := await digests.catch_up(ctx.services, ctx.actor.viewer):
        await ctx.tell("\n".join(problems))
    if not await Digests(ctx.workspace).post(
        request.key, channel, only_private=False, scheduled=False, thread=request.origin.thread
    ):
        await answer_later(ctx, Message("No memory needs a look."))


@routes.paints("digest")
async def repaint_digest(ctx: Interaction, place: str) -> None:
    """Redraws the pressed message, and any other that shows the same memories."""
    name, _, pressed = place.partition(":")
    async with ctx.workspace.posts.turn(name):
        if (digest := await digests.posted(ctx.services, name, ctx.actor.viewer)) is None:
            return
        # Earlier releases kept no pages, and put five items in each message.
        starts = digest.page_starts or range(0, len(digest.items) or 1, _PER_MESSAGE)
        changed = set(re.findall(r"\bM\d+", ctx.request.value))
        places = (at for at, item in enumerate(digest.items) if changed & {item.id, item.twin_id})
        pages = {int(pressed), *(bisect_right(starts, at) - 1 for at in places)}
        origin = ctx.request.origin
        thread = origin.thread or origin.message
        if origin.ephemeral:
            # The press was on a private question about an old button, and only the digest's own posts remain.
            await ctx.replace(Message("The digest now shows how it stands."))
            thread = origin.thread or await ctx.workspace.posts.timestamp(f"digest:{name}:0")
        await Digests(ctx.workspace).show(name, digest, starts, pages, ctx.channel, thread)
