"""Memories that cover the same ground, and so may repeat or contradict each other."""

import asyncio
import time
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, islice

import numpy as np
from numpy.typing import NDArray

from bot.errors import Unavailable
from bot.memory.catalog import Catalog
from bot.memory.hindsight.documents import Candidates
from bot.memory.hindsight.index import Index
from bot.memory.records import Memory, Scope, Viewer
from bot.memory.rows import wording
from bot.memory.search.bm25 import BM25
from bot.memory.search.overlap import fixed_start, paths_overlap, scopes_overlap

_SAME_WORDS = 0.6
"""The share of terms in common that makes twins without Hindsight's word for it."""
_MOST_TWINS = 5
_MOST_COMPARED = 50
_MOST_SEARCHES = 300
_SEARCHING_SECONDS = 10

_Pairs = dict[tuple[int, int], float]


class Twins:
    def __init__(self, catalog: Catalog, index: Index, threshold: float) -> None:
        self._catalog = catalog
        self._index = index
        self._threshold = threshold

    async def near(
        self, text: str, scope: Scope, viewer: Viewer, *, exclude: str | None = None
    ) -> list[tuple[Memory, float]]:
        """The guiding memories that `text` may repeat or contradict, closest first."""
        stored = (await self._catalog.memories()).values()
        seen = [memory for memory in stored if memory.guides and memory.id != exclude and viewer.sees(memory)]
        among = await asyncio.to_thread(_overlapping, seen, scope)
        if not among.by_id:
            return []
        scores = await asyncio.to_thread(_same_words, text, list(among.by_id.values()))
        for memory_id, cosine in (await self._same_meaning(text, among) or {}).items():
            scores[memory_id] = max(cosine, scores.get(memory_id, 0))
        closest = sorted(scores.items(), key=lambda item: -item[1])[:_MOST_TWINS]
        return [(among.by_id[memory_id], score) for memory_id, score in closest]

    async def pairs(
        self, memories: Sequence[Memory], files: Mapping[str, str] | None = None
    ) -> list[tuple[Memory, Memory, float]]:
        """The twins among these, closest first, with the older of each pair first.

        Words are compared for all. Hindsight is asked about the likeliest few hundred that people taught.
        `files` gives the guideline file of each memory that has one: rules from one file are not twins.
        """
        files = files or {}
        guiding = sorted((memory for memory in memories if memory.guides), key=lambda memory: memory.number)
        places = {memory.id: place for place, memory in enumerate(guiding)}
        found, likeliest = await asyncio.to_thread(_pairs_by_words, guiding, files)
        by_scope: dict[Scope, Candidates] = {}
        deadline = time.monotonic() + _SEARCHING_SECONDS
        for place in [each for each in likeliest if guiding[each].id not in files][:_MOST_SEARCHES]:
            memory = guiding[place]
            if memory.scope not in by_scope:
                by_scope[memory.scope] = await asyncio.to_thread(_overlapping, guiding, memory.scope)
            cosines = await self._same_meaning(memory.text, by_scope[memory.scope])
            if cosines is None:
                break
            for other in sorted(cosines.keys() - {memory.id}, key=lambda key: -cosines[key])[:_MOST_TWINS]:
                _note(found, place, places[other], cosines[other])
            if time.monotonic() > deadline:
                break
        closest = sorted(found.items(), key=lambda item: (-item[1], item[0]))
        return [(guiding[older], guiding[newer], score) for (older, newer), score in closest]

    async def _same_meaning(self, text: str, among: Candidates) -> dict[str, float] | None:
        """None when search is down."""
        try:
            cosines = await self._index.similar(text, among)
        except Unavailable:
            return None
        return {key: min(cosine, 1.0) for key, cosine in cosines.items() if cosine >= self._threshold}


def _overlapping(memories: Sequence[Memory], scope: Scope) -> Candidates:
    return Candidates(memory for memory in memories if scopes_overlap(memory.scope, scope))


def _same_words(text: str, memories: Sequence[Memory]) -> dict[str, float]:
    closeness, exact = BM25([memory.text for memory in memories]).closeness(text), wording(text)
    return {
        memory.id: 1.0 if wording(memory.text) == exact else float(score)
        for memory, score in zip(memories, closeness, strict=True)
        if score >= _SAME_WORDS or wording(memory.text) == exact
    }


def _numbered(values: Iterable[str | None]) -> NDArray[np.intp]:
    """Equal values get equal numbers, and None gets 0."""
    numbers: dict[str | None, int] = {None: 0}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], dtype=np.intp)


class _Neighbours:
    """Rules out most pairs at once, since comparing two lists of globs is slow."""

    def __init__(self, memories: Sequence[Memory], files: Mapping[str, str]) -> None:
        parts = ("repo", "language", "conversation")
        self._parts = [_numbered(getattr(memory.scope, part) for memory in memories) for part in parts]
        self._files = _numbered(files.get(memory.id) for memory in memories)
        self._starts = [fixed_start(memory.scope.paths) for memory in memories]
        self._sorted = sorted(set(self._starts))
        self._rank = {start: rank for rank, start in enumerate(self._sorted)}
        self._ranks = np.array([self._rank[start] for start in self._starts], dtype=np.intp)

    def of(self, place: int) -> NDArray[np.bool_]:
        start = self._starts[place]
        below = self._rank[start], bisect_left(self._sorted, start + chr(0x10FFFF))
        possible = (self._ranks >= below[0]) & (self._ranks < below[1])
        for above in accumulate((f"{folder}/" for folder in start.split("/")[:-2]), initial=""):
            possible |= self._ranks == self._rank.get(above, -1)
        for part in (part for part in self._parts if part[place]):
            possible &= (part == 0) | (part == part[place])
        if self._files[place]:
            possible &= self._files != self._files[place]
        possible[place] = False
        return possible


def _pairs_by_words(memories: Sequence[Memory], files: Mapping[str, str]) -> tuple[_Pairs, list[int]]:
    """The clear pairs, and the memories that have any neighbour in scope, likeliest to have a twin first."""
    bm25 = BM25([memory.text for memory in memories])
    neighbours = _Neighbours(memories, files)
    found: _Pairs = {}
    nearest: dict[int, float] = {}
    for place, memory in enumerate(memories):
        closeness = np.where(neighbours.of(place), bm25.closeness(memory.text), -1.0)
        if (best := float(closeness.max())) >= 0:
            nearest[place] = best
        close = np.flatnonzero(closeness >= _SAME_WORDS)
        closest = close[np.argsort(-closeness[close], kind="stable")[:_MOST_COMPARED]]
        in_scope = (each for each in closest if paths_overlap(memory.scope.paths, memories[each].scope.paths))
        for other in islice(in_scope, _MOST_TWINS):
            _note(found, place, int(other), float(closeness[other]))
    # Those with a clear twin have one already, so the searches go to the rest first.
    return found, sorted(nearest, key=lambda place: (nearest[place] >= _SAME_WORDS, -nearest[place]))


def _note(found: _Pairs, one: int, other: int, score: float) -> None:
    pair = (min(one, other), max(one, other))
    found[pair] = max(score, found.get(pair, 0))
