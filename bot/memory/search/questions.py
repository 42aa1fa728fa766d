"""Answering a question with stored memories, verbatim, or with none. No model takes part."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bot.diffs.languages import language_of
from bot.errors import NotAllowed, Unavailable
from bot.memory.actors import not_allowed
from bot.memory.catalog import Catalog
from bot.memory.hindsight.documents import Candidates, content
from bot.memory.hindsight.index import Index
from bot.memory.records import Memory, Viewer
from bot.memory.search.asking import Asked, read_question
from bot.memory.search.bm25 import term_counts
from bot.memory.search.glossary import related, spelled_out
from bot.memory.search.overlap import paths_overlap
from bot.memory.search.words import terms

_MOST_ANSWERS = 3
_WORDS_BONUS = 0.12
"""Added to the cosine of a memory that has all of the topic's words."""
_KIN_BONUS = 0.22
"""The same for words related to them. It is larger, since the cosine already reflects shared words."""
_BEHIND_THE_BEST = 0.2
_ALSO_TOPICS = ("shell", "sql", "css", "html", "dockerfile", "terraform", "graphql", "protobuf")
"""Languages that are subjects too, which a memory can be about without naming them."""


@dataclass(frozen=True, slots=True)
class Answer:
    memories: tuple[Memory, ...]
    listing: bool
    narrowed: str | None
    degraded: bool


class Questions:
    def __init__(self, catalog: Catalog, index: Index, threshold: float) -> None:
        self._catalog = catalog
        self._index = index
        self._threshold = threshold

    async def answer(self, question: str, viewer: Viewer, repo: str | None = None) -> Answer:
        stored = (await self._catalog.memories()).values()
        seen = [memory for memory in stored if not memory.disabled and viewer.sees(memory)]
        ids = {name.upper() for name in re.findall(r"\b[Mm]\d+\b", question)}
        if named := tuple(memory for memory in seen if memory.id in ids):
            return Answer(named[:_MOST_ANSWERS], False, None, degraded=False)
        repos = {memory.scope.repo for memory in seen if memory.scope.repo}
        folders = {glob.strip("/").split("/")[0] for memory in seen for glob in memory.scope.paths}
        asked = read_question(question, repos, folders)
        for name in (repo, asked.repo):
            if not viewer.may_use(name):
                raise NotAllowed(not_allowed(name))
        asked = replace(asked, repo=asked.repo or repo)

        if asked.listing:
            listed = await asyncio.to_thread(_listing, seen, asked)
            if listed or asked.language not in _ALSO_TOPICS:
                return Answer(listed, True, _narrowed(asked), degraded=False)
            asked = replace(asked, topic=asked.language, language=None, listing=False)
        among = await asyncio.to_thread(lambda: Candidates(m for m in seen if _fits(m, asked)))
        if not asked.topic or not among.by_id:
            return Answer((), False, _narrowed(asked), degraded=False)
        cosines = await self._cosines(spelled_out(question), spelled_out(asked.topic), among)
        best = await asyncio.to_thread(_best, asked.topic, among, cosines, self._threshold)
        return Answer(best, False, _narrowed(asked), degraded=cosines is None)

    async def _cosines(self, question: str, topic: str, among: Candidates) -> dict[str, float] | None:
        """The mean over the question and its bare topic, since each has its own chance matches."""
        replies = await asyncio.gather(*(self._try(query, among) for query in {question, topic}))
        found = [reply for reply in replies if reply is not None]
        if len(found) < len(replies):
            return None
        floors = [min(reply.values(), default=0.0) for reply in found]
        return {
            key: sum(reply.get(key, floor) for reply, floor in zip(found, floors, strict=True)) / len(found)
            for key in set().union(*found)
        }

    async def _try(self, query: str, among: Candidates) -> dict[str, float] | None:
        try:
            return await self._index.similar(query, among)
        except Unavailable:
            return None


def _best(
    topic: str, among: Candidates, cosines: Mapping[str, float] | None, threshold: float
) -> tuple[Memory, ...]:
    wanted = [(term, related(term)) for term in dict.fromkeys(terms(topic))]
    scores: dict[str, float] = {}
    for memory in among.by_id.values():
        has = term_counts(content(memory)).keys()
        same = sum(term in has for term, _ in wanted)
        akin = sum(term not in has and not has.isdisjoint(kin) for term, kin in wanted)
        share = (same + akin) / max(len(wanted), 1)
        bonus = (_WORDS_BONUS * same + _KIN_BONUS * akin) / max(len(wanted), 1)
        if cosines and memory.id in cosines:
            scores[memory.id] = cosines[memory.id] + bonus
        elif (cosines is None or not memory.indexed) and _is_clear(same, share):
            scores[memory.id] = threshold + bonus * same / len(wanted)
    floor = max(threshold, max(scores.values(), default=0) - _BEHIND_THE_BEST)
    answering = [among.by_id[key] for key, score in scores.items() if score >= floor]
    answering.sort(key=lambda memory: (-scores[memory.id], memory.number))
    return tuple(answering[:_MOST_ANSWERS])


def _is_clear(same: int, share: float) -> bool:
    """Whether words alone make an answer: most of the topic, or half of it in two words or more."""
    return (same >= 1 and share > 0.5) or (same >= 2 and share >= 0.5)


def _listing(memories: Sequence[Memory], asked: Asked) -> tuple[Memory, ...]:
    listed = [memory for memory in memories if (asked.types or memory.guides) and _fits(memory, asked)]
    # What is particular to the place asked about comes before what applies everywhere.
    listed.sort(
        key=lambda m: (
            bool(asked.path and not m.scope.paths),
            bool(asked.repo and not m.scope.repo),
            m.number,
        )
    )
    return tuple(listed)


def _fits(memory: Memory, asked: Asked) -> bool:
    scope = memory.scope
    if asked.types and memory.type not in asked.types:
        return False
    # A mute with no repository is not team-wide: it applies only to reviews with none.
    if asked.repo and scope.repo != asked.repo and (scope.repo or memory.type == "mute"):
        return False
    if asked.path and not _applies_at(memory, asked.path):
        return False
    return not asked.language or _concerns(memory, asked.language)


def _applies_at(memory: Memory, path: str) -> bool:
    language = language_of(path)
    if language and memory.scope.language not in (None, language):
        return False
    return paths_overlap(memory.scope.paths, (path if "*" in path else f"/{path.lstrip('/')}",))


def _concerns(memory: Memory, language: str) -> bool:
    if own := memory.scope.language or (memory.check and memory.check.language):
        return own == language
    name = {"cpp": "c++", "csharp": "c#", "fsharp": "f#"}.get(language, language)
    # "Go", "C" and "R" are languages only with their capital.
    pattern = re.escape(name.capitalize()) if len(name) <= 2 else f"(?i:{re.escape(name)})"
    return re.search(rf"(?<!\w){pattern}(?![\w+#])", content(memory)) is not None


def _narrowed(asked: Asked) -> str | None:
    parts = [
        " and ".join(f"{kind}s" for kind in dict.fromkeys(asked.types)),
        asked.repo,
        asked.path,
        asked.language,
    ]
    return ", ".join(part for part in parts if part) or None
