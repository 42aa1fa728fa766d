"""`precedent demo`: the whole loop, on the real pipeline, in a throwaway memory."""

import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from bot.cli.display import show_review
from bot.cli.install import operator
from bot.cli.memory_views import show_answer, show_items
from bot.cli.seeds import seeds
from bot.cli.teaching import show_effect
from bot.cli.terminal import Terminal
from bot.clock import Clock
from bot.feedback import deciding
from bot.feedback.verdicts import Verdict
from bot.memory import forgetting
from bot.memory.details import memory_json
from bot.memory.hindsight.embedded.server import EmbeddedServer
from bot.memory.records import Memory
from bot.memory.words import count, gone_words
from bot.review import records
from bot.review.report import Review, ReviewRequest
from bot.review.sources import read_file
from bot.settings import load_settings
from bot.wiring import Services, open_services

_LIST = "What conventions have you learned?"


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
                memory = await _learn(terminal, services)
            _step(terminal, 3, "After a restart, a different function has a print()")
            async with open_services(settings, clock, terminal.note) as services:
                await _review(terminal, services, "orders.diff")
                _step(terminal, 4, "Ask what the team has decided")
                for question in (_LIST, "What's our policy on pizza?"):
                    await _ask(terminal, services, question)
                _step(terminal, 5, "91 days later, the digest asks whether it still holds")
                clock.ahead = timedelta(days=91)
                await _forget(terminal, services, memory)
        finally:
            await server.destroy()
    terminal.say("\nThe throwaway memory is gone, and nothing is left running.", bold=True)
    terminal.say("Now try your own code: `git diff | precedent review -`")


def _step(terminal: Terminal, number: int, title: str) -> None:
    terminal.emit({"step": number, "title": title})
    terminal.say(f"\n── {number}. {title} ──\n", fg="blue", bold=True)


async def _review(terminal: Terminal, services: Services, name: str) -> Review:
    settings = services.settings
    request = ReviewRequest(requester=operator().signature, voice=settings.voice, repo="acme/shop")
    sample = await read_file(seeds() / "diffs" / name, name)
    number = await services.ledger.write(
        records.open_review, sample, request, settings.review_tokens, services.clock.now()
    )
    review = await services.reviewer.run(number)
    show_review(terminal, review, await services.catalog.memories())
    return review


async def _learn(terminal: Terminal, services: Services) -> Memory:
    _step(terminal, 1, "Review a diff")
    review = await _review(terminal, services, "users.diff")
    finding = next(finding for finding in review.findings if finding.rule == "python-print")
    _step(terminal, 2, f"Accept {finding.id}, the finding about print()")
    effect = await deciding.decide(
        services.ledger, services.twins, finding.id, Verdict("accept"), operator(), services.clock.now()
    )
    terminal.emit({"memories": [memory_json(memory) for memory in effect.memories]})
    show_effect(terminal, effect)
    await services.indexer.sync()
    return effect.memories[0]


async def _ask(terminal: Terminal, services: Services, question: str) -> None:
    terminal.say(f"> {question}", fg="green")
    show_answer(terminal, await services.questions.answer(question, operator().viewer))
    terminal.say()


async def _forget(terminal: Terminal, services: Services, memory: Memory) -> None:
    now = services.clock.now()
    show_items(terminal, await services.hygiene.digest(operator().viewer, now, services.repo_paths))
    terminal.say(f"\n> precedent memory forget {memory.id}", fg="green")
    await services.ledger.write(forgetting.forget, memory.id, operator(), now)
    await services.indexer.sync()
    terminal.say(
        f"{gone_words(memory.id)} Hindsight holds {count(await services.index.count(), 'document')}.\n"
    )
    await _ask(terminal, services, _LIST)
    await _review(terminal, services, "orders.diff")
