"""Matching by words: BM25 over memories, which needs nothing but the ledger."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from bot.memory.search.words import terms

Scores = NDArray[np.float64]

_SATURATION = 1.2
_LENGTH_BIAS = 0.75


@lru_cache(maxsize=32768)
def term_counts(text: str) -> Mapping[str, int]:
    return Counter(terms(text))


def saturated(count: float) -> float:
    return count * (_SATURATION + 1) / (count + _SATURATION)


class BM25:
    """Scores are parallel to the texts given."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._counts = [term_counts(text) for text in texts]
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, counts in enumerate(self._counts):
            for term in counts:
                self._places[term].append(place)
        lengths = np.array([sum(counts.values()) for counts in self._counts], dtype=float)
        average = max(lengths.sum(), 1) / max(len(texts), 1)
        self._damping = _SATURATION * (1 - _LENGTH_BIAS + _LENGTH_BIAS * lengths / average)
        self._sizes = np.array([max(len(counts), 1) for counts in self._counts], dtype=float)
        self._postings: dict[str, tuple[NDArray[np.intp], Scores]] = {}

    def scores(self, weights: Mapping[str, float]) -> Scores:
        scores = np.zeros(len(self._counts))
        for term, weight in weights.items():
            if term in self._places:
                places, gains = self._posting(term)
                scores[places] += weight * gains
        return scores

    def closeness(self, text: str) -> Scores:
        """The cosine between sets of terms: 1 for the same words, 0 for none in common."""
        own = term_counts(text)
        shared = np.zeros(len(self._counts))
        for term in own:
            if term in self._places:
                shared[self._posting(term)[0]] += 1
        shared /= np.sqrt(self._sizes * max(len(own), 1))
        return shared

    def _posting(self, term: str) -> tuple[NDArray[np.intp], Scores]:
        if term not in self._postings:
            places = np.array(self._places[term], dtype=np.intp)
            counts = np.array([self._counts[place][term] for place in self._places[term]], dtype=float)
            rarity = math.log(1 + (len(self._counts) - len(places) + 0.5) / (len(places) + 0.5))
            self._postings[term] = (
                places,
                rarity * counts * (_SATURATION + 1) / (counts + self._damping[places]),
            )
        return self._postings[term]
