"""Answering what a person says. As a `talk` job, a wait for the model holds up none of their buttons."""

import asyncio
import re
from dataclasses import replace

from bot.diffs.read import looks_like_code
from bot.errors import Refused
from bot.memory.actors import id_of
from bot.memory.drafts import clean_text
from bot.memory.records import Memory
from bot.review import feedback, reviews
from bot.review.report import Review
from bot.slack.blocks import Message
from bot.slack.connection.gateway import SlackRefused
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.memory import teach
from bot.slack.review import details, requests
from bot.slack.talk import offer_blocks, presses, questions
from bot.slack.talk.threads import note, situation_of, thread_name
from bot.talk import explaining, grammar, interpreter, offers
from bot.talk.context import DONE, OFFERED, Situation, Turn
from bot.talk.intents import ON_FINDINGS, Intent, Pick

routes = Routes()

_SAVES_AT_ONCE = re.compile(r"\bremember(?: that|:) ", re.IGNORECASE)


@routes.on("talk")
async def converse(ctx: Interaction) -> None:
    request = ctx.request
    if request.overheard and "\n" in request.text and await asyncio.to_thread(looks_like_code, request.text):
        return
    situation = await situation_of(ctx)
    intent = await interpreter.interpret(ctx.caller, request.text, situation)
    if intent.action == "chat" and request.overheard:
        if interpreter.is_aside(request.text, situation):
            await note(ctx, Turn(ctx.actor.signature, aside=True))
        return
    # First, since it is this that makes the thread the bot's own, for a reply that comes at once.
    await note(ctx, Turn(ctx.actor.signature, request.text))
    await note(ctx, await _respond(ctx, intent, situation))


@routes.on("ask")
async def ask(ctx: Interaction) -> None:
    await note(ctx, Turn(ctx.actor.signature, ctx.request.text))
    await note(ctx, await _answer(ctx, Intent(action="question", text=ctx.request.text)))


async def _respond(ctx: Interaction, intent: Intent, situation: Situation) -> Turn:
    """Returns the bot's side of the exchange."""
    match intent.action:
        case "question":
            return await _answer(ctx, intent)
        case "explain" if len(intent.findings) <= 1:
            return await _explain(ctx, intent, situation)
        case "again":
            await _review_again(ctx, situation.review)
        case "show":
            for name in intent.memories[:5]:
                await ctx.answer(await questions.one(ctx, name), name)
        case "help":
            await ctx.workspace.routes.commands["help"].run(ctx, "")
        case "chat":
            await ctx.tell("I saw nothing for me to do in that. `/review help` shows what I can.")
        case "confirm" | "decline" if situation.pending:
            picked = "decline" if intent.action == "decline" else next(iter(intent.others), None)
            await presses.settle(ctx, situation.pending.id, Pick(action=picked))
        case "undo":
            await ctx.answer(await presses.take_back(ctx, intent.about[0]))
        case "rule" if intent.explicit and _SAVES_AT_ONCE.search(ctx.request.text):
            draft = replace(intent.draft(), source="Slack")
            return Turn(None, DONE, [(await teach.remember(ctx, draft)).id])
        case _:
            await _offer(ctx, intent, situation)
            await _show_memory(ctx, intent, situation.review, explained=False)
            return Turn(None, f"{OFFERED}: {', '.join(intent.actions)}", intent.about)
    return Turn(None, about=intent.memories)


async def _answer(ctx: Interaction, intent: Intent) -> Turn:
    message = await questions.answer(ctx, intent.text)
    if intent.others:
        others = offer_blocks.otherwise(await _stored(ctx, intent))
        message = Message(message.text, [*message.payload()["blocks"][:47], *others])
    await ctx.answer(message)
    return Turn(None, about=_shown_in(message))


def _shown_in(message: Message) -> list[str]:
    buttons = (block.get("accessory") or {} for block in message.blocks)
    return [each["value"] for each in buttons if re.fullmatch(r"M\d+", each.get("value", ""))]


async def _explain(ctx: Interaction, intent: Intent, situation: Situation) -> Turn:
    if not intent.findings:
        await _show_memory(ctx, intent, situation.review, explained=False)
        return Turn(None)
    explanation = await explaining.explain(ctx.caller, intent.findings[0], intent.text, situation)
    offer = await _stored(ctx, intent) if intent.others and not explanation.prose else None
    await ctx.answer(offer_blocks.explanation_message(explanation, offer), "explanation")
    await _show_memory(ctx, intent, situation.review, explained=bool(explanation.prose))
    if explanation.concedes:
        await _offer(ctx, intent.model_copy(update={"action": "reject", "others": []}), situation)
    return Turn(None, explanation.prose or "", intent.findings)


async def _show_memory(ctx: Interaction, intent: Intent, review: Review | None, *, explained: bool) -> None:
    """A plain "why?" also asks what the review recalled."""
    is_why = intent.action == "explain" and intent.explicit
    if review and is_why and (not explained or grammar.length(intent.text) == 1):
        await details.why(ctx, review)


async def _review_again(ctx: Interaction, review: Review | None) -> None:
    if review is None:
        raise Refused("There is no review in this thread. Ask me that in the thread of one.")
    await requests.review_again(ctx, review)
    if review.link is None:
        await ctx.tell("That was a paste, so I am reading the same code. Mention me with the new diff.")


async def _stored(ctx: Interaction, intent: Intent) -> offers.Offer:
    origin, url = ctx.request.origin, None
    if "rule" in intent.actions and origin.message:
        url = await ctx.workspace.gateway.permalink(ctx.channel, origin.message)
    sourced = intent.model_copy(update={"source": "Slack", "source_url": url})
    return await offers.make(ctx.caller, thread_name(ctx), sourced)


async def _offer(ctx: Interaction, intent: Intent, situation: Situation) -> None:
    offer = await _stored(ctx, intent)
    if intent.action == "rule":
        is_command = ctx.request.route == "command"
        lead = "This is neither a diff nor code, so I reviewed nothing. " if is_command else ""
        message = offer_blocks.rule_offer(offer, await _closest(ctx, intent), lead)
    elif intent.action in ON_FINDINGS:
        groups = {group[0].id: group for group in situation.review.groups()} if situation.review else {}
        meant = [
            groups.get(name) or [(await feedback.view(ctx.services, name, ctx.actor.viewer)).finding]
            for name in intent.findings
        ]
        message = offer_blocks.finding_offer(offer, meant)
    else:
        message = offer_blocks.memory_offer(offer, situation)
    if ctx.request.route == "command":
        return await ctx.tell(message)
    try:
        await ctx.post(message, presses.offer_key(offer.id))
    except SlackRefused:
        # The shortcut works in conversations that the bot is not in.
        await ctx.tell(message)
    return None


async def _closest(ctx: Interaction, intent: Intent) -> Memory | None:
    near = await ctx.services.twins.near(intent.text, intent.draft().scope, ctx.actor.viewer)
    return near[0][0] if near else None


@routes.on("remember_shortcut")
async def remember_later(ctx: Interaction) -> None:
    clean_text(ctx.request.text)
    await ctx.later("remember_message")


@routes.on("remember_message")
async def remember_message(ctx: Interaction) -> None:
    situation = await situation_of(ctx)
    intent = await interpreter.as_rule(ctx.caller, ctx.request.text, situation)
    if ctx.request.value:
        author = await ctx.workspace.access.signature(ctx.request.value)
        intent.said_by = None if id_of(author) == ctx.actor.id else author
    await _offer(ctx, intent, situation)
    await note(ctx, Turn(None, f"{OFFERED}: rule"))


@routes.on("talk_pick")
async def carry_on(ctx: Interaction) -> None:
    """A press that writes nothing, and may need the model."""
    offer_id, pick = presses.pressed(ctx)
    said, situation = (await offers.get(ctx.caller, offer_id)).intent, await situation_of(ctx)
    if pick.action == "question":
        message = await questions.answer(ctx, said.text)
        await note(ctx, Turn(None, about=_shown_in(message)))
        await ctx.replace(message)
    elif pick.action == "again":
        await _review_again(ctx, situation.review or await reviews.get(ctx.caller, said.review or ""))
        await ctx.replace(Message("Reviewing it again."))
    else:
        intent = said.model_copy(update={"findings": [pick.target], "others": [], "explicit": False})
        # Whoever else follows the thread may want the answer too.
        public = replace(ctx, request=ctx.request.model_copy(update={"route": "message"}))
        return await note(ctx, await _explain(public, intent, situation))
    await offers.confirm(ctx.caller, offer_id, pick)
    return None
