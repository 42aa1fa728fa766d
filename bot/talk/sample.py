"""A conversation in plain text, for the demo."""

from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace

from bot.caller import Caller
from bot.errors import Unavailable
from bot.memory.words import byline
from bot.talk import context, offers, wording
from bot.talk.intents import Intent
from bot.talk.interpreter import interpret
from bot.talk.questions import asking

SAMPLE = ("FYI money is integer cents everywhere in billing/", "yes", "how do we store money?")
_THREAD = "sample"


async def conversation(caller: Caller, said: Sequence[str] = SAMPLE) -> AsyncIterator[tuple[str, str]]:
    """Each thing that the person says, with the reply. It saves what they confirm, and uses no model."""
    services = copy(caller.services)
    services.model = None
    caller = replace(caller, services=services)
    for text in said:
        situation = await context.situation(caller, _THREAD)
        yield text, await _reply(caller, await interpret(caller, text, situation), situation.pending)


async def _reply(caller: Caller, intent: Intent, pending: offers.Offer | None) -> str:
    if intent.action == "rule":
        await offers.make(caller, _THREAD, intent)
        return (
            f'Shall I remember this? Nothing is saved yet.\n"{intent.text}"\n{wording.rule_details(intent)}'
        )
    if intent.action == "confirm" and pending:
        saved = await offers.confirm(caller, pending.id)
        with suppress(Unavailable):
            await caller.services.indexer.sync()
        return f"Remembered as {saved.target}."
    found = (await asking.ask(caller, intent.text)).memories
    return "\n".join(f"{m.id}: {m.text}\n{byline(m)}" for m in found) or "I have nothing stored on that."
