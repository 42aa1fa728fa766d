"""How alike each pair of texts is: by their words, and by their meaning as Hindsight sees it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from bot.errors import Unavailable
from bot.memory.guidelines.choosing import Progress
from bot.memory.hindsight.documents import Candidates
from bot.memory.hindsight.index import Index
from bot.memory.records import Memory, Scope
from bot.memory.search.words import terms

Matrix = NDArray[np.float32]

_AT_ONCE = 8
_SECONDS = 15.0
_USUAL_CORPUS = 200
"""Among few texts, the words that they repeat are the point, and must not be taken for common ones."""


def by_words(texts: Sequence[str]) -> Matrix:
    """The cosine between sets of terms, in which a rare term weighs more."""
    places = defaultdict(list)
    for place, text in enumerate(texts):
        for term in set(terms(text)):
            places[term].append(place)
    shared = np.zeros((len(texts), len(texts)), dtype=np.float32)
    for holders in places.values():
        shared[np.ix_(holders, holders)] += math.log(1 + (len(texts) + _USUAL_CORPUS) / len(holders))
    lengths = np.sqrt(np.maximum(shared.diagonal(), 1e-9))
    shared /= np.outer(lengths, lengths)
    return shared


async def by_meaning(scratch: Index, texts: Sequence[str], progress: Progress | None = None) -> Matrix:
    """`scratch` is a bank that this fills and drops. Raises `Unavailable`.

    Requests go one at a time, which leaves the server free for a review's.
    """
    never = datetime.fromtimestamp(0, UTC)
    held = [Memory(f"M{at}", "convention", text, Scope(), "", never, never) for at, text in enumerate(texts)]
    among, cosines = Candidates(held), np.zeros((len(texts), len(texts)), dtype=np.float32)
    # A run that was killed may have left the bank behind.
    await scratch.drop()
    try:
        for start in range(0, len(held), _AT_ONCE):
            await scratch.retain(held[start : start + _AT_ONCE])
            if progress:
                await progress(start // 2, len(texts))
        for place, text in enumerate(texts):
            for key, cosine in (await scratch.similar(text, among, _SECONDS)).items():
                cosines[place, int(key[1:])] = cosine
            if progress:
                await progress((len(texts) + place + 1) // 2, len(texts))
    finally:
        with suppress(Unavailable):
            await scratch.drop()
    both: Matrix = np.maximum(cosines, cosines.T)
    return both
