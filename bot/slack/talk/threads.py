"""A Slack thread as the context of a conversation, and keeping its findings' messages in step."""

from collections.abc import Mapping
from dataclasses import replace

from bot.memory import memories
from bot.memory.records import Memory
from bot.memory.words import gone_words
from bot.review import feedback, reviews
from bot.slack.blocks import Message
from bot.slack.connection.interaction import Interaction
from bot.slack.memory.cards import card, card_key
from bot.slack.review.thread import Threads
from bot.talk import context
from bot.talk.context import DONE, OFFERED, Situation, Turn


def thread_name(ctx: Interaction) -> str:
    """In a direct message people seldom use threads, so all of it is one conversation."""
    return "direct" if ctx.channel.startswith("D") else ctx.request.origin.thread or "commands"


async def situation_of(ctx: Interaction) -> Situation:
    thread = ctx.request.origin.thread
    found = await context.situation(ctx.caller, thread_name(ctx), await reviews.in_thread(ctx.caller, thread))
    # Under a memory's card, "that" is the memory.
    keys = await context.post_keys(ctx.services, ctx.channel, thread) if thread else []
    cards = [key.removeprefix("card:") for key in keys if key.startswith("card:")]
    # "Yes" answers only the offer just made, and only if that has one meaning.
    last = found.turns[-1] if found.turns else Turn(None)
    is_open = last.speaker is None and last.text.startswith(OFFERED)
    return replace(
        found,
        turns=[Turn(None, DONE, cards), *found.turns] if cards else found.turns,
        pending=found.pending if is_open and found.pending and found.pending.intent.is_clear else None,
        addressed=not ctx.request.overheard,
    )


async def note(ctx: Interaction, turn: Turn) -> None:
    request = ctx.request
    if request.origin.thread:
        key = request.origin.message if turn.speaker else None
        await context.record(ctx.caller, thread_name(ctx), key or request.key, turn)


async def mutes_of(ctx: Interaction, finding_id: str) -> Mapping[str, Memory]:
    return (await feedback.view(ctx.services, finding_id, ctx.actor.viewer)).mutes


async def repaint_finding(
    ctx: Interaction, finding_id: str, mutes_before: Mapping[str, Memory]
) -> feedback.FindingView:
    """After a verdict that was not given on the finding's own message. A mute is never made unannounced."""
    view, posts = await feedback.view(ctx.services, finding_id, ctx.actor.viewer), ctx.workspace.posts
    place, threads = view.review.request, Threads(ctx.workspace)
    key = f"finding:{place.channel}:{place.thread}:{view.finding.lead}"
    if ts := await posts.timestamp(key):
        async with posts.turn(f"{place.channel}:{ts}"):
            await posts.update(key, await threads.finding(finding_id, await threads.audience(view.review)))
    for memory_id in mutes_before.keys() - view.mutes.keys():
        await posts.update(card_key(memory_id), Message(gone_words(memory_id)))
    for memory_id, mute in view.mutes.items():
        if not await posts.timestamp(card_key(memory_id)):
            await ctx.post(card(mute, await memories.closest(ctx.caller, mute)), card_key(memory_id))
    return view
