"""From a question to the memories that answer it: filter by facts, rank by topic, and let a model choose."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from bot.diffs.secrets import redact
from bot.errors import NotAllowed, Unavailable
from bot.memory.actors import not_allowed
from bot.memory.catalog import Catalog
from bot.memory.filters import Filters, select
from bot.memory.hindsight.documents import Candidates
from bot.memory.hindsight.index import Index
from bot.memory.questions import scoring
from bot.memory.questions.answers import LONGEST_LIST, Answer
from bot.memory.questions.choosing import LISTS, MOST_CANDIDATES, choose
from bot.memory.questions.overview import summarise
from bot.memory.questions.reading import Asked, read_question
from bot.memory.questions.scoring import MOST_ANSWERS, Scored
from bot.memory.records import GUIDING, Memory, Viewer
from bot.memory.usage import Tallies
from bot.model.client import Model

_LONGEST_QUESTION = 1000
_AWAY_CANDIDATES = 5
_AWAY_MARGIN = 0.05
"""Another repository's rule must be a clearer match, since it does not apply where the question was asked."""
_ALSO_TOPICS = ("shell", "sql", "css", "html", "dockerfile", "terraform", "graphql", "protobuf")
"""Languages that are subjects too, which a memory can be about without naming them."""


async def _unused() -> Tallies:
    return {}


@dataclass(frozen=True, slots=True)
class QuestionContext:
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    asker: str | None = None
    home: str | None = None
    """The channel's repository, which is preferred to the others."""
    model: Model | None = None
    tallies: Callable[[], Awaitable[Tallies]] = _unused


@dataclass(frozen=True, slots=True)
class _Inquiry:
    """One person's view of memory, for one question."""

    seen: Sequence[Memory]
    viewer: Viewer
    context: QuestionContext

    async def select(self, filters: Filters) -> tuple[list[Memory], Tallies]:
        used = await self.context.tallies() if filters.by_use else {}
        return await asyncio.to_thread(select, self.seen, self.viewer, filters, used), used

    def home(self, filters: Filters) -> str | None:
        home = self.context.home
        return home if not filters.repo and self.viewer.may_use(home) else None

    async def listing(self, filters: Filters, *, summed_up: bool = True) -> Answer:
        (found, used), home, overview = await self.select(filters), self.home(filters), None
        if filters.repo and not filters.order:
            found.sort(key=lambda m: (bool(filters.path and not m.scope.paths), not m.scope.repo))
        if summed_up and len(found) > LONGEST_LIST and not (filters.order or filters.path or filters.area):
            used = await self.context.tallies()
            overview = await asyncio.to_thread(summarise, found, filters, used, home or filters.repo)
        return Answer(tuple(found), filters, listing=True, home=home, overview=overview, used=used)

    async def at_home(self, filters: Filters) -> Filters:
        """A path, or the number of a pull request, means something else in each repository."""
        home = self.home(filters)
        there = replace(filters, repo=home)
        is_pull = (filters.reference or "").startswith("#")
        return there if home and (filters.path or (is_pull and (await self.select(there))[0])) else filters


class Questions:
    def __init__(self, catalog: Catalog, index: Index, threshold: float) -> None:
        self._catalog = catalog
        self._index = index
        self._threshold = threshold

    async def browse(
        self, filters: Filters, viewer: Viewer, context: QuestionContext, *, summed_up: bool = False
    ) -> Answer:
        _require(viewer, filters.repo)
        return await (await self._inquiry(viewer, context)).listing(filters, summed_up=summed_up)

    async def answer(
        self, question: str, viewer: Viewer, repo: str | None = None, context: QuestionContext | None = None
    ) -> Answer:
        inquiry = await self._inquiry(viewer, context or QuestionContext())
        question = " ".join(redact(question[: _LONGEST_QUESTION * 10])[:_LONGEST_QUESTION].split())
        found = await self._answer(question, repo, inquiry)
        return replace(found, wants_reason=bool(re.search(r"\b(?:why|reason)\b", question, re.IGNORECASE)))

    async def _inquiry(self, viewer: Viewer, context: QuestionContext) -> _Inquiry:
        # All that follows, the model included, has only these to work with.
        return _Inquiry(list((await self._catalog.visible(viewer)).values()), viewer, context)

    async def _answer(self, question: str, repo: str | None, inquiry: _Inquiry) -> Answer:
        ids, context = {name.upper() for name in re.findall(r"\b[Mm]\d+\b", question)}, inquiry.context
        if named := tuple(memory for memory in inquiry.seen if memory.id in ids and not memory.disabled):
            return Answer(named[:MOST_ANSWERS])
        asked = await asyncio.to_thread(
            read_question, question, inquiry.seen, context.now.date(), context.asker
        )
        _require(inquiry.viewer, repo, asked.filters.repo)
        filters = await inquiry.at_home(replace(asked.filters, repo=asked.filters.repo or repo))
        if asked.listing or filters.reference:
            listed = await inquiry.listing(filters)
            if filters.reference and (asked.listing or len(listed.memories) <= MOST_ANSWERS):
                return listed
            if asked.listing and (listed.memories or filters.language not in _ALSO_TOPICS):
                return listed
            if asked.listing:
                asked = replace(asked, topic=filters.language or "", sentence=question)
                filters = replace(filters, language=None)
        found = await self._on_topic(question, replace(asked, filters=filters), inquiry)
        return await inquiry.listing(filters) if asked.or_list and not found.memories else found

    async def _on_topic(self, question: str, asked: Asked, inquiry: _Inquiry) -> Answer:
        filters, home = asked.filters, inquiry.home(asked.filters)
        pool, used = await inquiry.select(_with_decisions(filters))
        if not (asked.decisions or filters.types or filters.reference):
            pool = [memory for memory in pool if memory.type != "decision" or memory.rationale]
        if not (asked.topic and pool):
            return Answer((), filters)
        (near, near_down), (away, away_down) = await asyncio.gather(
            self._rank(question, asked, [m for m in pool if not home or m.scope.repo in (None, home)]),
            self._rank(question, asked, [m for m in pool if home and m.scope.repo not in (None, home)]),
        )
        down, model = near_down or away_down, inquiry.context.model
        # With search down, the best twenty of many are only a guess, and a choice among them would hide that.
        candidates, guessed = _candidates(near, away), down and len(pool) > MOST_CANDIDATES
        ids = await choose(model, question, candidates) if model and not guessed else None
        if ids and all(name in LISTS for name in ids):
            return await inquiry.listing(replace(filters, order=LISTS[ids[0]]))
        if ids is None:
            found = scoring.best(near, self._threshold) or scoring.best(away, self._threshold + _AWAY_MARGIN)
        else:
            chosen = [memory for name in ids for memory in candidates if memory.id == name]
            found = [m for m in chosen if not home or m.scope.repo in (None, home)] or chosen
        found = found[:MOST_ANSWERS]
        if filters.order:
            found.sort(key=pool.index)
        return Answer(tuple(found), filters, degraded=down and ids is None, home=home, used=used)

    async def _rank(self, question: str, asked: Asked, pool: list[Memory]) -> tuple[list[Scored], bool]:
        """Also whether search was down."""
        if not pool:
            return [], False
        cosines = await self._cosines(asked, await asyncio.to_thread(Candidates, pool))
        ranked = await asyncio.to_thread(scoring.rank, question, asked.topic, pool, cosines, self._threshold)
        return ranked, cosines is None

    async def _cosines(self, asked: Asked, among: Candidates) -> dict[str, float] | None:
        queries = dict.fromkeys([asked.sentence, asked.topic])
        replies = await asyncio.gather(*(self._try(query, among) for query in queries))
        whole, bare = replies[0], replies[-1]
        if whole is None or bare is None:
            return None
        # What a search did not return is no nearer than the last that it did.
        whole_floor, bare_floor = min(whole.values(), default=0.0), min(bare.values(), default=0.0)
        share = scoring.SENTENCE_SHARE
        return {
            key: share * whole.get(key, whole_floor) + (1 - share) * bare.get(key, bare_floor)
            for key in whole | bare
        }

    async def _try(self, query: str, among: Candidates) -> dict[str, float] | None:
        try:
            return await self._index.similar(query, among)
        except Unavailable:
            return None


def _require(viewer: Viewer, *repos: str | None) -> None:
    for repo in repos:
        if not viewer.may_use(repo):
            raise NotAllowed(not_allowed(repo))


def _with_decisions(filters: Filters) -> Filters:
    return filters if filters.types or filters.reference else replace(filters, types=(*GUIDING, "decision"))


def _candidates(near: Sequence[Scored], away: Sequence[Scored]) -> list[Memory]:
    own = near[: MOST_CANDIDATES - min(len(away), _AWAY_CANDIDATES)]
    return [each.memory for each in [*own, *away][:MOST_CANDIDATES]]
