"""Matching by words: BM25 over memories, which needs nothing but the ledger.

Scores are plain lists: importing numpy takes longer than ranking a whole review without it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import TYPE_CHECKING

from bot.memory.search.words import terms

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_SATURATION = 1.2
_LENGTH_BIAS = 0.75

_terms_of_token = lru_cache(maxsize=65536)(terms)


@lru_cache(maxsize=32768)
def term_counts(text: str) -> Mapping[str, int]:
    # Token by token, since most tokens recur and are then neither split nor stemmed again.
    return Counter(chain.from_iterable(map(_terms_of_token, text.split())))


def saturated(count: float) -> float:
    return count * (_SATURATION + 1) / (count + _SATURATION)


class BM25:
    """Scores are parallel to the texts given."""

    def __init__(self, texts: Sequence[str], count: Callable[[str], Mapping[str, int]] = term_counts) -> None:
        self._counts = [count(text) for text in texts]
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, counts in enumerate(self._counts):
            for term in counts:
                self._places[term].append(place)
        lengths = [sum(counts.values()) for counts in self._counts]
        average = max(sum(lengths), 1) / max(len(texts), 1)
        self._damping = [_SATURATION * (1 - _LENGTH_BIAS + _LENGTH_BIAS * n / average) for n in lengths]
        self._gains: dict[str, list[float]] = {}
        self._arrays: dict[str, NDArray[np.intp]] = {}

    def scores(self, weights: Mapping[str, float]) -> list[float]:
        scores = [0.0] * len(self._counts)
        for term, weight in weights.items():
            if term in self._places:
                for place, gain in zip(self._places[term], self._gains_of(term), strict=True):
                    scores[place] += weight * gain
        return scores

    def closeness(self, text: str) -> "NDArray[np.float64]":
        """The cosine between sets of terms: 1 for the same words, 0 for none in common."""
        import numpy as np

        own = term_counts(text)
        shared = np.zeros(len(self._counts))
        for term in own.keys() & self._places.keys():
            if term not in self._arrays:
                self._arrays[term] = np.array(self._places[term], dtype=np.intp)
            shared[self._arrays[term]] += 1
        shared /= np.sqrt(self._sizes * max(len(own), 1))
        return shared

    @cached_property
    def _sizes(self) -> "NDArray[np.float64]":
        import numpy as np

        return np.array([max(len(counts), 1) for counts in self._counts], dtype=float)

    def _gains_of(self, term: str) -> list[float]:
        if term not in self._gains:
            places = self._places[term]
            rarity = math.log(1 + (len(self._counts) - len(places) + 0.5) / (len(places) + 0.5))
            self._gains[term] = [
                rarity * (_SATURATION + 1) * (count := self._counts[at][term]) / (count + self._damping[at])
                for at in places
            ]
        return self._gains[term]
