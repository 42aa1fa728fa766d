"""The hygiene digest, and its buttons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlmodel import Session

from bot.memory import hygiene, policy
from bot.memory.actors import name_of
from bot.memory.details import MemoryDetails, details_if_live
from bot.memory.records import Viewer
from bot.memory.words import count, gone_words, tag
from bot.review.findings import short_hash
from bot.slack.blocks import Block, Message, actions, context, divider, plain, section
from bot.slack.connection.interaction import Interaction, Routes, Workspace
from bot.slack.memories.memory_blocks import act, entry, forget_button
from bot.store import state

routes = Routes()

_PER_MESSAGE = 5
"""Ten items with their buttons would pass Slack's size limit, so the second five go in the thread."""
_OUTCOMES = {
    "confirmed": "Kept",
    "edited": "Edited",
    "snoozed": "Snoozed for 30 days",
    "disabled": "Disabled",
}


def _record(db: Session, name: str, items: Sequence[hygiene.Item], now: datetime, *, scheduled: bool) -> None:
    """Only ids and evidence are kept, so that a forgotten memory's text is not."""
    entries = [
        {"id": item.memory.id, "reason": item.reason, "twin": item.twin and item.twin.id} for item in items
    ]
    state.put(db, f"digest:{name}", {"at": now.isoformat(), "items": entries})
    if scheduled:
        hygiene.mark_shown(db, items, now)


def _draw(db: Session, name: str, part: int, viewer: Viewer) -> Message | None:
    record = state.get(db, f"digest:{name}")
    entries = record["items"][part * _PER_MESSAGE : (part + 1) * _PER_MESSAGE]
    if not entries:
        return None
    total, surface = len(record["items"]), f"digest:{name}:{part}"
    heading = (
        "The rest, less doubtful"
        if part
        else f"Memory digest: {count(total, 'memory', 'memories')} to look at"
    )
    blocks = [section(f"*{heading}*")]
    for item in entries:
        files = {key: details_if_live(db, key, viewer) for key in (item["id"], item["twin"]) if key}
        blocks += [divider(), *_item(item, files, datetime.fromisoformat(record["at"]), surface)]
    if total > _PER_MESSAGE and not part:
        blocks.append(context(f"{total - _PER_MESSAGE} more in the thread."))
    return Message(heading, blocks)


def _item(
    item: Mapping[str, Any], files: Mapping[str, MemoryDetails | None], posted: datetime, surface: str
) -> list[Block]:
    file, twin = files[item["id"]], files.get(item["twin"])
    if file is None:
        return [context(gone_words(item["id"]))]
    memory = file.memory
    if events := [event for event in file.history if event.at >= posted and event.action in _OUTCOMES]:
        outcome = f"{_OUTCOMES[events[-1].action]} by {name_of(events[-1].person)}."
        return [section(plain(f"{tag(memory)}: {memory.text}", 400)), context(plain(outcome))]
    blocks = entry(memory, limit=400)
    if twin:
        blocks += entry(twin.memory, limit=400)
    elif item["twin"]:
        blocks.append(context(gone_words(item["twin"])))
    blocks.append(section(plain(f"Why: {item['reason']}", 500)))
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
        ledger, now = services.ledger, services.clock.now()
        viewer = await ledger.read(policy.viewer_in, channel, await self.workspace.access.is_private(channel))
        if not await ledger.read(state.get, f"digest:{name}"):
            items = await services.hygiene.digest(viewer, now, services.repo_paths, only_private=only_private)
            if not items:
                return False
            await ledger.write(_record, name, items, now, scheduled=scheduled)
        for part in range(hygiene.MOST_ITEMS // _PER_MESSAGE):
            if message := await ledger.read(_draw, name, part, viewer):
                _, thread = await self.workspace.posts.put(f"digest:{name}:{part}", channel, thread, message)
        return True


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
        if message := await ctx.services.ledger.read(_draw, name, int(part), ctx.actor.viewer):
            await ctx.replace(message)
