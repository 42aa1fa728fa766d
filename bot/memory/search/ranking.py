"""Ranking memories for a changed file, and hunks for a memory. No I/O."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from itertools import chain, pairwise

from bot.diffs.types import FileDiff
from bot.memory.records import Memory, Scope
from bot.memory.search.bm25 import BM25, saturated
from bot.memory.search.constructs import code_topics, path_topics, subjects
from bot.memory.search.words import content_words, terms

_DOTTED = re.compile(r"[^\W\d]\w*+(?:(?:\??\.|::|->|-)[^\W\d]\w*+)*+")
_AS_CODE = re.compile(r"(?<=[`@])[a-z]{3,}\b|\b[a-z]{3,}(?=\()")
_LONGEST_LINE = 1000
_SAMPLE_CHARACTERS = 12_000
_SEARCH_WORDS = 64
_PROSE = ("markdown", "text")
_ABOUT_A_CHANGE = "pull merge request PR MR title description commit message ticket issue"

_CONTEXT_WEIGHT = 0.4
_REMOVED_WEIGHT = 0.7
_TOPIC_WEIGHT = 0.75
_NAME_WEIGHT = 3.0

_SHORTLIST = 100
"""Scores are standardised among this many, which is as many as Hindsight returns."""
# In standard deviations.
_MEANING_WEIGHT = 1.25
_MEANING_WEIGHT_WITH_CUES = 0.4
"""Cues already bridge the gap between a rule's words and code, and better than an embedding does."""
_ABSENCE_WEIGHT = 0.22
_PATH_PREFERENCE = 0.55
_NAMED_WEIGHT = 0.3
_MOST_FOR_NAMES = 3.0


@dataclass(frozen=True, slots=True)
class Query:
    """What to search for. A raw diff makes a poor query."""

    weights: Mapping[str, float]
    """For BM25, by term."""
    text: str = ""
    """For Hindsight."""


def file_query(file: FileDiff) -> Query:
    """Every changed line counts, since one among thousands may break a rule."""
    added, removed, kept = (
        [line.text[:_LONGEST_LINE] for line in file.lines() if line.mark == mark] for mark in "+- "
    )
    sample = _sample(added or removed)
    kind = " ".join([file.language or "", *path_topics(file.path or "")])
    topics = "" if file.language in _PROSE else " ".join(code_topics(sample))
    weights = _weights(
        ([file.path or ""], 1),
        ([kind], 1),
        (added, 1),
        (removed, _REMOVED_WEIGHT if added else 1),
        ([*kept, *(hunk.heading for hunk in file.hunks)], _CONTEXT_WEIGHT),
        ([topics], _TOPIC_WEIGHT),
    )
    for word in set(re.findall(r"\b[a-z]{3,}\b", "\n".join(added or removed))):
        weights[f"={word}"] = _NAME_WEIGHT
    # The path is left to BM25: its folders would drown out a short change.
    words = Counter(content_words(f"{kind} {sample} {topics}"))
    telling = {word for word, _ in words.most_common(_SEARCH_WORDS)}
    return Query(weights, " ".join(word for word in words if word in telling))


def prose_query(prose: Sequence[str]) -> Query:
    """For a change's title, description and commit messages. A rule on those seldom shares their words."""
    return Query(_weights(([_ABOUT_A_CHANGE], 1), (prose, _CONTEXT_WEIGHT)))


class Pool:
    """The guiding memories that cover one review. A place is a position in `memories`."""

    def __init__(self, memories: Iterable[Memory]) -> None:
        self.memories = sorted(memories, key=_precedence, reverse=True)
        self._bm25 = BM25([_searchable(memory) for memory in self.memories], _rule_terms)
        self._on_subjects = BM25([memory.text for memory in self.memories])
        self._names = BM25(["" if memory.cues else memory.text for memory in self.memories], _rule_terms)
        self._all_subjects = self._on_subjects.scores(subjects())
        self._subject_spread = _spread(self._all_subjects)
        self._by_scope: dict[Scope, list[int]] = defaultdict(list)
        for place, memory in enumerate(self.memories):
            self._by_scope[memory.scope].append(place)

    def covering(self, file: FileDiff) -> list[int]:
        scopes = (scope for scope in self._by_scope if scope.covers_file(file.path, file.language))
        return sorted(chain.from_iterable(self._by_scope[scope] for scope in scopes))

    def rank(
        self, places: Sequence[int], query: Query, cosines: Mapping[str, float], most: int
    ) -> tuple[Memory, ...]:
        """The best `most` of these places. `cosines` is what Hindsight said, if it was asked."""
        if not places:
            return ()
        lexical = self._bm25.scores(query.weights)
        by_words = _standardiser(heapq.nlargest(_SHORTLIST, map(lexical.__getitem__, places)))
        by_meaning = _standardiser(cosines.values()) if len(cosines) > 1 else None
        # What Hindsight holds and did not return is no nearer than its last hit.
        farthest = min(cosines.values(), default=0)
        present = self._on_subjects.scores({t: w for t, w in subjects().items() if t in query.weights})

        named = self._names.scores({term: 1 for term in query.weights if term[0] == "="})

        def score(place: int) -> float:
            memory, fused = self.memories[place], by_words(lexical[place])
            if by_meaning and memory.indexed:
                meaning = by_meaning(cosines.get(memory.id, farthest))
                weight = _MEANING_WEIGHT_WITH_CUES if memory.cues else _MEANING_WEIGHT
                fused = (fused + weight * meaning) / (1 + weight)
            # With no cues to match, the one line that has a rule's name would drown among the others.
            fused += min(_NAMED_WEIGHT * named[place], _MOST_FOR_NAMES)
            # A rule about tests or CI is unlikely to matter in a file that shows no sign of either.
            absent = (self._all_subjects[place] - present[place]) / self._subject_spread
            return fused - _ABSENCE_WEIGHT * absent + _PATH_PREFERENCE * bool(memory.scope.included)

        return tuple(self.memories[place] for place in heapq.nlargest(most, places, key=score))


def _precedence(memory: Memory) -> tuple[bool, bool, datetime, int]:
    """Among equal scores: what a person taught, then imports that still lack cues, and the latest first."""
    return not memory.imported, not memory.cues, memory.confirmed_at, memory.number


def rank_hunks(rule: Memory, files: Iterable[FileDiff]) -> list[tuple[float, FileDiff]]:
    """Each hunk in the rule's scope as a file of its own, likeliest first. 0 means no word in common."""
    hunks = [
        replace(file, hunks=(hunk,))
        for file in files
        if not file.skipped and rule.scope.covers_file(file.path, file.language)
        for hunk in file.hunks
    ]
    texts = [
        "\n".join([each.path or "", each.hunks[0].heading, *(line.text for line in each.lines())])
        for each in hunks
    ]
    scores = BM25(texts, _terms).scores(_weights(([_searchable(rule)], 1)))
    return sorted(zip(scores, hunks, strict=True), key=lambda pair: -pair[0])


def cue_scores(memories: Sequence[Memory], text: str) -> dict[str, float]:
    """By id, how well each one's cues fit a path or a question. 0 means no word in common."""
    scores = BM25([" ".join(memory.cues) for memory in memories], _terms).scores(_weights(([text], 1)))
    return {memory.id: score for memory, score in zip(memories, scores, strict=True)}


def _searchable(memory: Memory) -> str:
    pattern = memory.check.pattern if memory.check else ""
    return "\n".join([memory.text, memory.rationale or "", pattern, *memory.cues])


def _terms(text: str) -> Mapping[str, int]:
    return Counter(chain.from_iterable(map(_terms_of_token, text.split())))


def _rule_terms(text: str) -> Mapping[str, int]:
    """A plain word is a name too if the rule writes it as code, as in `pickle`, @cache or print()."""
    return {**_terms(text), **{f"={word}": 1 for word in _AS_CODE.findall(text)}}


@lru_cache(maxsize=131_072)
def _terms_of_token(token: str) -> tuple[str, ...]:
    """Its words, and whole names, marked `=`: `os.path.is_dir` also gives os.path, path.is_dir and is_dir."""
    names: list[str] = []
    for dotted in () if token.isalpha() and token[1:].islower() else _DOTTED.findall(token):
        parts = re.findall(r"\w+", dotted)
        names += (f"={one}.{other}" for one, other in pairwise(parts))
        names += (f"={part}" for part in parts if "_" in part or not part[1:].islower())
    return (*terms(token), *(name.lower() for name in names if len(name) > 3))


def _weights(*parts: tuple[Iterable[str], float]) -> dict[str, float]:
    weights: dict[str, float] = defaultdict(float)
    for lines, weight in parts:
        for term, count in _terms("\n".join(lines)).items():
            weights[term] += weight * saturated(count) * (_NAME_WEIGHT if term[0] == "=" else 1)
    return weights


def _sample(lines: Sequence[str]) -> str:
    kept = [line.strip()[:240] for line in lines if line.strip()]
    return "\n".join(kept[:: sum(map(len, kept)) // _SAMPLE_CHARACTERS + 1])


def _standardiser(among: Collection[float]) -> Callable[[float], float]:
    mean, spread = math.fsum(among) / len(among), _spread(among)
    return lambda score: (score - mean) / spread


def _spread(scores: Collection[float]) -> float:
    """The standard deviation. Equal scores differ by rounding alone, which must not be magnified."""
    mean = math.fsum(scores) / len(scores)
    spread = math.dist(list(scores), [mean] * len(scores)) / math.sqrt(len(scores))
    return spread if spread > 1e-9 else 1
