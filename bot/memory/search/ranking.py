"""Choosing one file's memories from those in a review's scope. No I/O."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from bot.diffs.types import FileDiff
from bot.memory.hindsight.documents import content
from bot.memory.records import Memory, Scope
from bot.memory.search.bm25 import BM25
from bot.memory.search.constructs import subjects
from bot.memory.search.file_query import FileQuery
from bot.memory.search.identifiers import mentioned, snippets
from bot.memory.search.words import stem

BEST = 10
_MOST_NAMED = 2 * BEST
_LEAST_UNNAMED = 3
_PATH_PLACES = 3
"""How many of a file's path-scoped memories are supplied however little they match."""
_NEWEST_OF_A_BACKLOG = 3
_SHORTLIST = 100

# In standard deviations among the shortlist.
_WORD_WEIGHT = 0.8
_ABSENCE_WEIGHT = 0.4
_PATH_PREFERENCE = 1.0
_PLAIN_NAME_WEIGHT = 1.0


class Pool:
    """The guiding memories that cover one review. A place is a position in `memories`."""

    def __init__(self, memories: Iterable[Memory], *, searched: bool) -> None:
        # Newest first, which is how ties fall.
        self.memories = sorted(memories, key=lambda m: (m.confirmed_at, m.number), reverse=True)
        self._place = {memory.id: place for place, memory in enumerate(self.memories)}
        self._waiting = {place for place, m in enumerate(self.memories) if searched and not m.indexed}
        self._bm25 = BM25([content(memory) for memory in self.memories])
        self._on_subjects = self._bm25.scores(subjects())
        self._by_scope: dict[Scope, list[int]] = defaultdict(list)
        self._by_name: dict[str, list[int]] = defaultdict(list)
        for place, memory in enumerate(self.memories):
            self._by_scope[memory.scope].append(place)
            for name in mentioned(f"{memory.text}\n{memory.check.pattern}" if memory.check else memory.text):
                self._by_name[name].append(place)
        self._snippets = [(each, place) for place, m in enumerate(self.memories) for each in snippets(m.text)]
        self._path_scoped = {place for place, memory in enumerate(self.memories) if memory.scope.paths}
        self._exceptions, self._overridden = _pair_exceptions(self.memories)

    def covering(self, file: FileDiff) -> list[int]:
        scopes = (scope for scope in self._by_scope if scope.covers_file(file.path, file.language))
        return sorted(place for scope in scopes for place in self._by_scope[scope])

    def choose(
        self, places: list[int], query: FileQuery, cosines: Mapping[str, float], trust: float
    ) -> tuple[Memory, ...]:
        """`trust`, from 0 to 1, is how far the cosines speak of this file and not of others."""
        scores = dict(zip(places, self._scores(places, query, cosines, trust), strict=True))
        for place in self._path_scoped.intersection(scores):
            scores[place] += _PATH_PREFERENCE
        self._favour_plain_names(scores, query)
        ranked = sorted(places, key=scores.__getitem__, reverse=True)

        named = self._named(ranked, query)
        best = list(dict.fromkeys([*named[:_MOST_NAMED], *ranked[: _MOST_NAMED + BEST]]))
        head = max(BEST // 2, min(len(named), _MOST_NAMED) + _LEAST_UNNAMED)
        # Mid-list, where they displace no clear match.
        sure = dict.fromkeys([*best[:head], *self._promised(ranked)])
        chosen = list(dict.fromkeys([*sure, *best]))[: max(BEST, len(sure))]
        return tuple(self.memories[place] for place in self._with_exceptions(chosen, scores))

    def _scores(
        self, places: list[int], query: FileQuery, cosines: Mapping[str, float], trust: float
    ) -> list[float]:
        """Words and meaning, each standardised among the leading candidates, less what is off the subject."""
        lexical = self._bm25.scores(query.weights)
        by_words = [lexical[place] for place in places]
        by_words = _standard(by_words, sorted(by_words)[-_SHORTLIST:])
        present = self._bm25.scores({t: weight for t, weight in subjects().items() if t in query.weights})
        absent = [self._on_subjects[place] - present[place] for place in places]
        by_meaning = self._by_meaning(places, cosines, by_words)
        return [
            trust * meaning + (1 - trust + _WORD_WEIGHT) * words - _ABSENCE_WEIGHT * off
            for meaning, words, off in zip(by_meaning, by_words, _standard(absent, absent), strict=True)
        ]

    def _by_meaning(self, places: list[int], cosines: Mapping[str, float], guess: list[float]) -> list[float]:
        known = {self._place[memory_id]: cosine for memory_id, cosine in cosines.items()}
        found = [known[place] for place in places if place in known]
        if len(found) < 2:
            return guess
        # What Hindsight holds and did not return is no nearer than its last hit.
        last = min(found)
        scores = _standard([known.get(place, last) for place in places], found)
        if unknown := self._waiting - known.keys():
            return [guess[n] if place in unknown else scores[n] for n, place in enumerate(places)]
        return scores

    def _favour_plain_names(self, scores: dict[int, float], query: FileQuery) -> None:
        """What may be a name or an ordinary word earns a preference, shared by the memories that say it."""
        for word in sorted(query.names.wordlike):
            saying = [place for place in self._bm25.holding(stem(word)) if place in scores]
            for place in saying:
                scores[place] += _PLAIN_NAME_WEIGHT / len(saying)

    def _named(self, ranked: list[int], query: FileQuery) -> list[int]:
        """Those that surely name changed code, then those that may, or that name the code around it."""
        surely = self._naming(query.names.clear)
        surely.update(place for snippet, place in self._snippets if snippet in query.names.code)
        maybe = self._naming(query.names.loose | query.nearby_names) - surely
        return [*filter(surely.__contains__, ranked), *filter(maybe.__contains__, ranked)]

    def _naming(self, names: set[str]) -> set[int]:
        return {place for name in names & self._by_name.keys() for place in self._by_name[name]}

    def _promised(self, ranked: list[int]) -> list[int]:
        """The best of those taught for this path, and those too new for the search to have found."""
        waiting = sorted(self._waiting.intersection(ranked))
        for_path = list(filter(self._path_scoped.__contains__, ranked))[:_PATH_PLACES]
        return for_path + (waiting if len(waiting) <= BEST else waiting[:_NEWEST_OF_A_BACKLOG])

    def _with_exceptions(self, chosen: list[int], covering: Mapping[int, float]) -> Iterable[int]:
        """Exceptions go just before their rule, so that no cut of the list leaves the rule without them."""
        ordered: list[int] = []
        for place in chosen:
            rules = [rule for rule in self._overridden.get(place, ()) if rule in covering]
            for rule in rules or [place]:
                ordered += [*filter(covering.__contains__, self._exceptions.get(rule, ())), rule]
        return dict.fromkeys(ordered)


def _pair_exceptions(memories: Sequence[Memory]) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
    """The exceptions to each rule, and the rules that each exception overrides."""
    by_rule: dict[str | None, list[int]] = defaultdict(list)
    for place, memory in enumerate(memories):
        if memory.type == "exception" and memory.rule:
            by_rule[memory.rule].append(place)
    exceptions: dict[int, list[int]] = defaultdict(list)
    overridden: dict[int, list[int]] = defaultdict(list)
    for place, memory in enumerate(memories):
        for other in (*by_rule.get(memory.id, ()), *by_rule.get(memory.rule, ())):
            if memories[other].overrides(memory):
                exceptions[place].append(other)
                overridden[other].append(place)
    return exceptions, overridden


def _standard(scores: list[float], among: list[float]) -> list[float]:
    if not among:
        return scores
    mean = math.fsum(among) / len(among)
    spread = math.dist(among, [mean] * len(among)) / math.sqrt(len(among))
    # Equal scores differ by rounding alone, which must not be magnified.
    spread = spread if spread > 1e-9 else math.inf
    return [(score - mean) / spread for score in scores]
