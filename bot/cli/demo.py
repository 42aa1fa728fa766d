"""`precedent demo`: the whole loop, on the real pipeline, in a throwaway memory."""

import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from bot.caller import Caller, operator
from bot.cli.install import seeds
from bot.cli.recorded_review import TerminalOutlet, show_effect
from bot.cli.talk import show_answer
from bot.cli.terminal import Terminal, login_name
from bot.cli.upkeep import show_audit, show_items
from bot.clock import Clock
from bot.memory import memories
from bot.memory.drafts import Draft
from bot.memory.hindsight.embedded.server import EmbeddedServer
from bot.memory.json_export import memory_json
from bot.memory.records import Memory, Scope
from bot.memory.words import count, gone_words
from bot.review import feedback, reviews
from bot.review.report import Review, ReviewRequest
from bot.review.sources import read_file
from bot.review.verdicts import Verdict
from bot.services import open_services
from bot.settings import load_settings
from bot.talk import conversation
from bot.talk.outcomes import Answered, Offered, Settled
from bot.talk.questions import asking
from bot.talk.threads import Said, Venue
from bot.talk.wording import rule_details
from bot.upkeep import check_offers, tending
from bot.upkeep.audit import audits
from bot.upkeep.audit.sources import plain_folder
from bot.upkeep.digest import digests

_REPO = "acme/shop"
_LIST = "What conventions have you learned?"
_SAID = ("FYI money is integer cents everywhere in billing/", "yes", "how do we store money?")
_RULES = ("Use `datetime.now(UTC)` instead of `datetime.utcnow()`.", "Send mail through `queue_letter()`.")
_STAMP = "from datetime import datetime\n\ncreated = datetime.utcnow()\n"
_AT_FIRST = {"mail.py": "def queue_letter(to):\n    ...\n", "orders.py": _STAMP}
_LATER = {
    "mail.py": "def send_later(to):\n    ...\n",
    "carts.py": _STAMP,
    "refunds.py": _STAMP,
    "tax.py": _STAMP,
}


async def play_audit(terminal: Terminal, caller: Caller, folder: Path) -> list[Memory]:
    """`folder` must not exist yet. Returns the rules that it taught."""
    folder.mkdir()
    taught = [await memories.teach(caller, Draft(text, scope=Scope(_REPO))) for text in _RULES]
    for memory in taught:
        terminal.say(f"Remembered as {memory.id}: {memory.text}")
    _write(folder, _AT_FIRST)
    with plain_folder(folder, _REPO) as code:
        offer = await check_offers.offer(caller, taught[0], code)
        await memories.set_check(caller, taught[0].id, offer.draft.check)
        terminal.say(f"{taught[0].id} became a check, with no model. {offer.preview.summary}")
        await audits.audit(caller, code)
    _write(folder, _LATER)
    terminal.say("\nThe code moves on.\n\n> precedent audit", fg="green")
    with plain_folder(folder, _REPO) as code:
        show_audit(terminal, await audits.audit(caller, code))
    return taught


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).write_text(text)


async def play_talk(terminal: Terminal, caller: Caller) -> None:
    """With no model, so that each line gets the reply that the next one expects."""
    for text in _SAID:
        terminal.say(f"> {text}", fg="green")
        match await conversation.hear(conversation.without_model(caller), Said(text, "demo"), Venue()):
            case Offered(offers=[offer]):
                terminal.say(f'Shall I remember this? Nothing is saved yet.\n"{offer.intent.text}"')
                terminal.say(rule_details(offer.intent))
            case Settled(done=done):
                terminal.say(f"Remembered as {done.target}.")
                await caller.services.indexer.sync()
            case Answered(answer):
                show_answer(terminal, answer)
        terminal.say()


class _MovableClock(Clock):
    ahead = timedelta()

    def now(self) -> datetime:
        return super().now() + self.ahead


async def play(terminal: Terminal) -> None:
    clock = _MovableClock()
    with tempfile.TemporaryDirectory(prefix="precedent-demo-") as folder:
        own = {
            "home": Path(folder),
            "database_url": None,
            "hindsight_url": None,
            "hindsight_api_key": None,
            "stale_days": 90,
        }
        settings = load_settings().model_copy(update=own)
        server = EmbeddedServer(settings.home, lambda news: terminal.note(news.partition(" It stays up")[0]))
        model = settings.model if settings.groq_api_key else None
        terminal.emit({"model": model})
        terminal.say(
            f"Reviewing with {model} through Groq, and built-in checks."
            if model
            else "GROQ_API_KEY is not set, so this runs on built-in checks alone, with no model."
        )
        try:
            await server.ensure()
            async with open_services(settings, clock, terminal.note) as services:
                memory = await _learn(terminal, operator(services, login_name()))
            _step(terminal, 3, "After a restart, a different function has a print()")
            async with open_services(settings, clock, terminal.note) as services:
                caller = operator(services, login_name())
                await _review(terminal, caller, "orders.diff")
                _step(terminal, 4, "Ask what the team has decided")
                for question in (_LIST, "What's our policy on pizza?"):
                    await _ask(terminal, caller, question)
                _step(terminal, 5, "91 days later, the digest asks whether it still holds")
                clock.ahead = timedelta(days=91)
                await _forget(terminal, caller, memory)
                _step(terminal, 6, "Say a rule in your own words")
                await play_talk(terminal, caller)
                _step(terminal, 7, "A plain rule becomes a check, and an audit holds memory against the code")
                await play_audit(terminal, caller, settings.home / "shop")
        finally:
            await server.destroy()
    terminal.say("\nThe throwaway memory is gone, and nothing is left running.", bold=True)
    terminal.say(
        "Now try it in a clone of your own: `precedent learn .`, then `precedent review HEAD~1..HEAD`"
    )


def _step(terminal: Terminal, number: int, title: str) -> None:
    terminal.emit({"step": number, "title": title})
    terminal.say(f"\n── {number}. {title} ──\n", fg="blue", bold=True)


async def _review(terminal: Terminal, caller: Caller, name: str) -> Review:
    request = ReviewRequest(caller.actor.signature, caller.services.settings.voice, "acme/shop")
    sample = await read_file(seeds() / "diffs" / name, name)
    return await TerminalOutlet(terminal, caller).run(await reviews.open_review(caller, sample, request))


async def _learn(terminal: Terminal, caller: Caller) -> Memory:
    _step(terminal, 1, "Review a diff")
    review = await _review(terminal, caller, "users.diff")
    finding = next(finding for finding in review.findings if finding.rule == "python-print")
    _step(terminal, 2, f"Accept {finding.id}, the finding about print()")
    effect = await feedback.decide(caller, finding.id, Verdict("accept"))
    terminal.emit({"memories": [memory_json(memory) for memory in effect.memories]})
    show_effect(terminal, effect)
    await caller.services.indexer.sync()
    return effect.memories[0]


async def _ask(terminal: Terminal, caller: Caller, question: str) -> None:
    terminal.say(f"> {question}", fg="green")
    show_answer(terminal, await asking.ask(caller, question))
    terminal.say()


async def _forget(terminal: Terminal, caller: Caller, memory: Memory) -> None:
    show_items(terminal, await digests.items(caller.services, caller.viewer, caller.now))
    terminal.say(f"\n> precedent memory forget {memory.id}", fg="green")
    await tending.act(caller, "forget", memory.id)
    await caller.services.indexer.sync()
    terminal.say(
        f"{gone_words(memory.id)} Hindsight holds {count(await caller.services.index.count(), 'document')}.\n"
    )
    await _ask(terminal, caller, _LIST)
    await _review(terminal, caller, "orders.diff")
