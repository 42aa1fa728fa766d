"""Drawing what came of a message. As a `talk` job, a wait for the model holds up no button."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from bot.caller import Caller
from bot.diffs.read import looks_like_code
from bot.errors import Refused
from bot.memory import memories
from bot.memory.actors import id_of, name_of
from bot.memory.words import gone_words, type_words
from bot.review import feedback, outlets
from bot.review.mutes import is_serious
from bot.review.report import Review
from bot.review.verdicts import STILL_RAISED
from bot.slack.blocks import Block, Message, button, context, plain, section
from bot.slack.connection.gateway import SlackRefused
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.memory.blocks import showing
from bot.slack.memory.cards import card, card_key
from bot.slack.review import details, requests
from bot.slack.review.verdicts import announce_mutes
from bot.slack.talk import offer_blocks, questions
from bot.slack.talk.threads import SlackThread
from bot.slack.upkeep import misses
from bot.talk import conversation, wording
from bot.talk.intents import VERDICTS
from bot.talk.outcomes import (
    Answered,
    Explained,
    Help,
    Hint,
    Missed,
    Notice,
    Offered,
    Outcome,
    ReviewAgain,
    Settled,
    Undone,
)
from bot.talk.threads import Said, Venue

routes = Routes()

_DONE = {"rule": "Remembered as", "keep": "Confirmed", "disable": "Disabled", "enable": "Enabled"}


async def converse(
    ctx: Interaction, step: Callable[[Caller, Said, Venue], Awaitable[Outcome | None]]
) -> None:
    thread = SlackThread(ctx)
    try:
        if outcome := await step(ctx.caller, await thread.said(), thread):
            await _draw(ctx, outcome)
    finally:
        await thread.finish()


@routes.on("talk")
async def hear(ctx: Interaction) -> None:
    await converse(ctx, conversation.hear)


@routes.on("ask")
async def ask(ctx: Interaction) -> None:
    await converse(ctx, conversation.ask)


@routes.on("remember_shortcut")
async def remember_later(ctx: Interaction) -> None:
    await ctx.later("remember_message")


@routes.on("remember_message")
async def remember_message(ctx: Interaction) -> None:
    request = ctx.request
    author = await ctx.workspace.access.signature(request.value) if request.value else None
    author = None if request.value == ctx.actor.id else author
    await converse(ctx, partial(conversation.remember, author=author, has_replies=request.has_replies))


async def _draw(ctx: Interaction, outcome: Outcome) -> None:
    is_press = ctx.request.route == "offer"
    match outcome:
        case Hint(text):
            await ctx.tell(text)
        case Notice(text):
            await ctx.answer(Message(text))
        case Help():
            await ctx.workspace.routes.commands["help"].run(ctx, "")
        case Answered(answer):
            await (ctx.replace if is_press else ctx.answer)(questions.show(answer))
        case Explained(told, offered, recall_of):
            message = offer_blocks.explanation_message(told)
            if is_press:
                await _post(ctx, message, f"reply:{ctx.request.key}")
            elif told.finding or told.prose or not recall_of:
                await ctx.answer(message, "explanation")
            if recall_of:
                await details.why(ctx, recall_of)
            if offered:
                await _offer(ctx, offered)
        case Missed(why):
            await ctx.answer(await misses.answer(ctx, why.review.id, why.rule.id))
        case ReviewAgain(review):
            await _review_again(ctx, review)
            if is_press:
                await ctx.replace(Message("Reviewing it again."))
        case Offered():
            await _offer(ctx, outcome)
        case Settled():
            await _receipt(ctx, outcome)
        case Undone():
            await ctx.answer(await undone_message(ctx, outcome))


async def _review_again(ctx: Interaction, review: Review | None) -> None:
    text = ctx.request.text
    if "\n" in text and await asyncio.to_thread(looks_like_code, text):
        await requests.review_text(ctx, text, [], {})
    elif review:
        await requests.review_again(ctx, review)
        if review.link is None:
            await ctx.tell(
                "That was a paste, so I am reading the same code. Mention me here with the new diff."
            )


def _offer_key(offer_id: int) -> str:
    return f"offer:{offer_id}"


async def _post(ctx: Interaction, message: Message, key: str) -> None:
    try:
        await ctx.post(message, key)
    except SlackRefused:
        # The shortcut works in conversations that the bot is not in.
        await ctx.tell(message)


async def _offer(ctx: Interaction, offered: Offered) -> None:
    request = ctx.request
    if offered.replaces:
        await ctx.workspace.posts.update(
            _offer_key(offered.replaces), Message("Replaced by the offer below.")
        )
    for offer in offered.offers:
        is_guess = request.route == "command" and offer.intent.action == "rule" and not offer.intent.drafted
        lead = "This is neither a diff nor code, so I reviewed nothing. " if is_guess else ""
        message = offer_blocks.offer_message(offered, offer, lead)
        if request.route == "command" or request.origin.ephemeral:
            await ctx.tell(message)
        else:
            await _post(ctx, message, _offer_key(offer.id))


async def _receipt(ctx: Interaction, settled: Settled) -> None:
    """It takes the offer's place."""
    done, target = settled.done, settled.done.target or ""
    if done.action in ("question", "again"):
        raise Refused("That offer has been settled. Say it again if you still want it.")
    memory = (await ctx.caller.memories()).get(target)
    if done.action in VERDICTS:
        message = _verdict_message(done.person, await announce_mutes(ctx, target, settled.mutes_before))
    elif memory:
        message = card(memory, verb=_DONE.get(done.action, "Changed"))
    elif target:
        message = await _gone(ctx, target)
    else:
        message = Message(f"Cancelled by {name_of(done.person)}. Nothing was changed.")
    if ts := await ctx.workspace.posts.update(_offer_key(settled.offer), message):
        if done.action == "rule":
            await outlets.record_post(ctx.services, card_key(target), ctx.channel, ts)
    elif ctx.request.route not in ("message", "command"):
        await ctx.replace(message)
    elif memory and done.action == "rule":
        await _post(ctx, card(memory, await memories.closest(ctx.caller, memory)), card_key(target))
    else:
        await ctx.answer(message)


async def _gone(ctx: Interaction, memory_id: str) -> Message:
    gone = Message(gone_words(memory_id))
    await ctx.workspace.posts.update(card_key(memory_id), gone)
    return gone


def undo_button(view: feedback.FindingView, person_id: str) -> Block:
    """It takes back only the verdict that it stands beside."""
    own = next((each.id for each in view.verdicts if id_of(each.person) == person_id), None)
    return showing(button("Undo", "talk_undo", f"{view.finding.id}|{person_id}"), verdict=own)


def _verdict_message(person: str, view: feedback.FindingView) -> Message:
    finding = view.finding
    standing = next((each for each in view.verdicts if id_of(each.person) == id_of(person)), None)
    if standing is None:
        return Message(f"{name_of(person)} took back their verdict on {finding.id}.")
    words = f"{finding.id} {standing.verdict.verdict}ed by {name_of(person)}"
    words += " on this change only." if standing.verdict.reach == "change" else "."
    if standing.effect.confirmed:
        words += f" Confirmed {', '.join(memory.id for memory in standing.effect.confirmed)}."
    memory, about = standing.effect.created, []
    if memory and memory.guides:
        words += f" Remembered as {memory.id}: {memory.text}"
        futile = memory.type == "exception" and finding.origin == "check" and is_serious(finding)
        credit = f" · said by {name_of(memory.said_by)}" if memory.said_by else ""
        place = plain(f"{type_words(memory)} · {wording.reach_words(memory)}{credit}", 400)
        about = [context(place, STILL_RAISED if futile else None)]
    return Message(words, [section(plain(words), undo_button(view, id_of(person))), *about])


async def undone_message(ctx: Interaction, undone: Undone) -> Message:
    if undone.target.startswith("F"):
        await announce_mutes(ctx, undone.target, undone.mutes_before)
        return Message(f"{name_of(ctx.actor.signature)} took back their verdict on {undone.target}.")
    memory = (await ctx.caller.memories()).get(undone.target)
    return card(memory, verb="Restored") if memory else await _gone(ctx, undone.target)
