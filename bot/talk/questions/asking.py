"""Asking what the team has decided, and browsing it."""

from dataclasses import replace
from functools import partial

from bot.caller import Caller
from bot.errors import Refused
from bot.memory import config, usage
from bot.memory.drafts import clean_repo
from bot.memory.filters import Filters, from_query
from bot.talk.questions import planning
from bot.talk.questions.answering import QuestionContext, Questions, cleaned
from bot.talk.questions.answers import Answer
from bot.talk.threads import known_repos
from bot.watch import status


async def ask(caller: Caller, question: str, repo: str | None = None) -> Answer:
    """`repo` leaves other repositories out. Without it, the channel's repository is only preferred."""
    if not question.strip():
        raise Refused('There is no question there. Try "what conventions have you learned?".')
    question, repo, asked = cleaned(question), clean_repo(repo), None
    if planned := await planning.plan(caller, question, repo):
        asked = planning.verified(caller, planned, question, await known_repos(caller))
    if planned and asked and planned.wants == "blocked":
        return await _blocked(caller, replace(asked.filters, repo=repo or asked.filters.repo))
    answer = await _questions(caller).answer(question, caller.viewer, repo, await _context(caller), asked)
    # Search that was never meant to run is not down.
    is_by_words = answer.degraded and caller.services.words_alone
    return replace(answer, degraded=False, words_alone=True) if is_by_words else answer


async def _blocked(caller: Caller, filters: Filters) -> Answer:
    caller.actor.require_repo(filters.repo)
    number = (filters.reference or "").lstrip("#!")
    pulls = [
        pull
        for pull in await status.of_open_pulls(caller)
        if filters.repo in (None, pull.link.repo) and number in ("", pull.link.ref)
    ]
    return Answer((), pulls=pulls)


async def browse(caller: Caller, filters: Filters, *, summed_up: bool = False) -> Answer:
    """With `summed_up`, a long list comes with an overview."""
    return await _questions(caller).browse(
        filters, caller.viewer, await _context(caller), summed_up=summed_up
    )


def read_filters(caller: Caller, query: str) -> Filters:
    return from_query(query, caller.now.date(), caller.actor.signature)


def _questions(caller: Caller) -> Questions:
    services = caller.services
    return Questions(services.catalog, services.index, services.settings.answer_similarity)


async def _context(caller: Caller) -> QuestionContext:
    services = caller.services
    return QuestionContext(
        now=caller.now,
        asker=caller.actor.signature,
        home=(await config.of_channel(caller)).repo if caller.channel else None,
        model=services.model,
        tallies=partial(services.ledger.read, usage.tallies),
    )
