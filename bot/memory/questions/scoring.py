"""How well each memory answers a topic, with no model. The weights come from benchmarks/questions.py."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bot.memory.hindsight.documents import content
from bot.memory.records import Memory
from bot.memory.search.bm25 import term_counts
from bot.memory.search.words import terms

MOST_ANSWERS = 3
SENTENCE_SHARE = 0.7
"""Of a cosine. The rest is the bare topic's, since each has its own chance matches."""

_SHARED_WORDS = 0.05
_UNKNOWN_WORDS = 0.1
"""Taken off when no memory has the topic's words."""
_LENGTH, _SHORT, _LONG = 0.12, 8, 27
"""A long memory is a little like every question. The cost grows between these numbers of terms."""
_CROWD, _CROWD_SIZE, _USUAL_CROWD, _UNRELATED = 0.5, 10, 0.22, 0.07
"""Among hundreds of memories something is always near, so an answer must stand out from the runners-up."""
_BEHIND_THE_BEST = 0.2
_CODE = re.compile(
    r"`([^`]{3,80})`|\b(\w+(?:_\w+)+|[A-Za-z]\w+(?:\.[A-Za-z]\w+)+|[a-z]+[A-Z]\w+|\w+(?=\(\)))"
)


@dataclass(frozen=True, slots=True)
class Scored:
    memory: Memory
    score: float
    exact: bool
    """It has an identifier that the question names, which outranks any score."""


def rank(
    question: str,
    topic: str,
    memories: Sequence[Memory],
    cosines: Mapping[str, float] | None,
    threshold: float,
) -> list[Scored]:
    """All of them, best first. With no cosine, only a clear match of words reaches `threshold`."""
    wanted = set(terms(topic))
    shared = {memory.id: wanted & term_counts(content(memory)).keys() for memory in memories}
    holders = Counter(term for held in shared.values() for term in held)
    rarity = {term: math.log((len(memories) + 1) / (holders[term] + 0.5)) for term in wanted}
    whole = sum(rarity.values()) or 1
    unknown = sum(weight for term, weight in rarity.items() if not holders[term]) / whole
    doubt = _UNKNOWN_WORDS * unknown + _CROWD * (_crowd(cosines or {}) - _USUAL_CROWD)
    exact = _identifiers(question)
    # People ask about a rule the moment that they have saved it, which is before search has it.
    just_saved = cosines is not None and sum(not memory.indexed for memory in memories) <= MOST_ANSWERS

    def score(memory: Memory) -> float:
        held = shared[memory.id]
        cover = sum(rarity[term] for term in held) / whole
        if cosines and memory.id in cosines:
            length = min(max(len(term_counts(memory.text)), _SHORT), _LONG)
            return cosines[memory.id] + _SHARED_WORDS * cover - _LENGTH * math.log(length / _SHORT) - doubt
        is_clear = _is_clear(len(held), len(wanted)) or (just_saved and 2 * len(held) >= len(wanted) > 0)
        if (cosines is None or not memory.indexed) and is_clear:
            return threshold + _SHARED_WORDS * cover
        return threshold * cover - _BEHIND_THE_BEST

    ranked = [Scored(m, score(m), bool(exact and exact.search(content(m)))) for m in memories]
    return sorted(ranked, key=lambda each: (not each.exact, -each.score, each.memory.number))


def best(ranked: Sequence[Scored], threshold: float) -> list[Memory]:
    first = ranked[:MOST_ANSWERS]
    floor = max([threshold, *(each.score - _BEHIND_THE_BEST for each in first)])
    return [each.memory for each in first if each.exact or each.score >= floor]


def _crowd(cosines: Mapping[str, float]) -> float:
    runners_up = sorted(cosines.values(), reverse=True)[1 : _CROWD_SIZE + 1]
    return (sum(runners_up) + _UNRELATED * (_CROWD_SIZE - len(runners_up))) / _CROWD_SIZE


def _identifiers(question: str) -> re.Pattern[str] | None:
    found = [re.escape((quoted or bare).removesuffix("()")) for quoted, bare in _CODE.findall(question)]
    return re.compile(rf"(?<!\w)(?:{'|'.join(found)})(?!\w)", re.IGNORECASE) if found else None


def _is_clear(held: int, wanted: int) -> bool:
    """Whether words alone make an answer: most of the topic, or half of it in two words or more."""
    return held * 2 > wanted or (held >= 2 and held * 2 == wanted)
