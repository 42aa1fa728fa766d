"""Choosing one file's memories from those in a review's scope. No I/O."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bot.diffs.types import FileDiff
from bot.memory.hindsight.documents import Candidates, content
from bot.memory.records import Memory, Scope
from bot.memory.search.bm25 import BM25, Scores
from bot.memory.search.file_query import FileQuery

BEST = 10
_WORD_WEIGHT = 0.8
_ABSENCE_WEIGHT = 0.4
_SHORTLIST = 100
_NEWEST_OF_A_BACKLOG = 3


@dataclass(frozen=True, slots=True)
class _General:
    """The memories without paths that apply to one language."""

    places: NDArray[np.intp]
    candidates: Candidates
    waiting: list[int]
    """Those that the index has not confirmed and that are supplied whatever their words."""


class Pool:
    """The guiding memories that cover one review. Every position here indexes `memories`."""

    def __init__(self, memories: Sequence[Memory]) -> None:
        self.memories = memories
        self._bm25 = BM25([content(memory) for memory in memories])
        self._place = {memory.id: place for place, memory in enumerate(memories)}
        self._indexed = np.array([memory.indexed for memory in memories], dtype=bool)
        self._general: dict[str | None, _General] = {}
        self._by_paths: dict[Scope, list[int]] = defaultdict(list)
        for place, memory in enumerate(memories):
            if memory.scope.paths:
                self._by_paths[memory.scope].append(place)

    def path_scoped(self, file: FileDiff) -> list[int]:
        covering = (scope for scope in self._by_paths if scope.covers_file(file.path, file.language))
        return [place for scope in covering for place in self._by_paths[scope]]

    def general(self, language: str | None) -> Candidates:
        return self._for(language).candidates

    def choose(
        self, language: str | None, path_scoped: list[int], query: FileQuery, cosines: Mapping[str, float]
    ) -> tuple[Memory, ...]:
        general, lexical = self._for(language), self._bm25.scores(query.weights)
        semantic = np.full(len(self.memories), np.nan)
        for memory_id, cosine in cosines.items():
            semantic[self._place[memory_id]] = cosine
        places = general.places
        scores = _fuse(lexical[places], semantic[places], self._indexed[places])
        scores -= _ABSENCE_WEIGHT * _standard(self._bm25.scores(query.absent)[places])
        best = places[np.argsort(-scores, kind="stable")[:BEST]].tolist()
        # Mid-list, where a token budget does not cut them and they displace no clear match.
        best[BEST // 2 : BEST // 2] = [place for place in general.waiting if place not in best]
        first = sorted(path_scoped, key=lambda place: -lexical[place])
        return tuple(self.memories[place] for place in (*first, *best))

    def _for(self, language: str | None) -> _General:
        if language not in self._general:
            applying = [m for m in self.memories if not m.scope.paths and m.scope.covers_file(None, language)]
            # Newest first, which is how ties fall.
            applying.sort(key=lambda memory: (memory.confirmed_at, memory.number), reverse=True)
            waiting = [self._place[memory.id] for memory in applying if not memory.indexed]
            self._general[language] = _General(
                np.array([self._place[memory.id] for memory in applying], dtype=np.intp),
                Candidates(applying),
                waiting if len(waiting) <= BEST else waiting[:_NEWEST_OF_A_BACKLOG],
            )
        return self._general[language]


def _fuse(lexical: Scores, semantic: Scores, indexed: NDArray[np.bool_]) -> Scores:
    """Add the two scores, each standardised among the leading candidates. `semantic` is NaN where unknown."""
    found = ~np.isnan(semantic)
    by_words = _standard(lexical, np.sort(lexical)[-_SHORTLIST:])
    if found.sum() < 2:
        return (1 + _WORD_WEIGHT) * by_words
    # What Hindsight holds and did not return is no nearer than its last hit.
    by_meaning = _standard(np.where(found, semantic, semantic[found].min()), semantic[found])
    return np.where(found | indexed, by_meaning, by_words) + _WORD_WEIGHT * by_words


def _standard(scores: Scores, among: Scores | None = None) -> Scores:
    among = scores if among is None else among
    if not among.size:
        return scores
    return (scores - float(among.mean())) / (float(among.std()) or 1.0)
