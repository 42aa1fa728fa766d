"""Choosing one file's memories from those in a review's scope. No I/O."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, islice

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
"""As many are taken by words as Hindsight gives by meaning."""

# In standard deviations among the shortlist.
_WORD_WEIGHT = 0.8
_ABSENCE_WEIGHT = 0.4
_PATH_PREFERENCE = 1.0
_PLAIN_NAME_WEIGHT = 1.0

_Scores = dict[int, float]


class Pool:
    """The guiding memories that cover one review. A place is a position in `memories`."""

    def __init__(self, memories: Iterable[Memory], *, searched: bool) -> None:
        # Newest first, which is how ties fall.
        self.memories = sorted(memories, key=lambda m: (m.confirmed_at, m.number), reverse=True)
        self._place = {memory.id: place for place, memory in enumerate(self.memories)}
        self._waiting = {place for place, m in enumerate(self.memories) if searched and not m.indexed}
        self._bm25 = BM25([content(memory) for memory in self.memories])
        self._on_subjects = self._bm25.scores(subjects())
        self._subject_spread = _spread(self._on_subjects)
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
        return sorted(chain.from_iterable(self._by_scope[scope] for scope in scopes))

    def choose(
        self, places: list[int], query: FileQuery, cosines: Mapping[str, float], trust: float
    ) -> tuple[Memory, ...]:
        """`trust`, from 0 to 1, is how far the cosines speak of this file and not of others."""
        covering, lexical = set(places), self._bm25.scores(query.weights)
        by_words = sorted(places, key=lexical.__getitem__, reverse=True)
        found = {self._place[key]: cosine for key, cosine in cosines.items() if self._place[key] in covering}
        surely, maybe = self._naming(query)
        for_path = islice(filter(self._path_scoped.__contains__, by_words), _SHORTLIST)
        shortlist = sorted(covering & {*by_words[:_SHORTLIST], *found, *surely, *maybe, *for_path})

        leading = [lexical[place] for place in by_words[:_SHORTLIST]]
        words = dict(zip(shortlist, _standard([lexical[place] for place in shortlist], leading), strict=True))
        scores = self._fuse(words, self._by_meaning(found, words), query, trust)
        self._favour_plain_names(scores, query)
        ranked = sorted(shortlist, key=scores.__getitem__, reverse=True)

        named = [*filter(surely.__contains__, ranked), *filter(maybe.__contains__, ranked)][:_MOST_NAMED]
        best = list(dict.fromkeys([*named, *ranked]))
        # Mid-list, where they displace no clear match.
        head = best[: max(BEST // 2, len(named) + _LEAST_UNNAMED)]
        sure = dict.fromkeys([*head, *self._promised(ranked, covering)])
        chosen = list(dict.fromkeys([*sure, *best]))[: max(BEST, len(sure))]
        return tuple(self.memories[place] for place in self._with_exceptions(chosen, covering))

    def _fuse(self, words: _Scores, meaning: _Scores, query: FileQuery, trust: float) -> _Scores:
        """A memory loses by the subjects that it speaks of and the file does not."""
        present = self._bm25.scores({t: weight for t, weight in subjects().items() if t in query.weights})
        return {
            place: trust * meaning[place]
            + (1 - trust + _WORD_WEIGHT) * by_words
            - _ABSENCE_WEIGHT * (self._on_subjects[place] - present[place]) / self._subject_spread
            + _PATH_PREFERENCE * (place in self._path_scoped)
            for place, by_words in words.items()
        }

    def _by_meaning(self, cosines: _Scores, words: _Scores) -> _Scores:
        """Where Hindsight could not say, the words stand in."""
        if len(cosines) < 2:
            return words
        # What Hindsight holds and did not return is no nearer than its last hit.
        last = min(cosines.values())
        scores = _standard([cosines.get(place, last) for place in words], cosines.values())
        unknown = self._waiting.intersection(words).difference(cosines)
        return dict(zip(words, scores, strict=True)) | {place: words[place] for place in unknown}

    def _favour_plain_names(self, scores: _Scores, query: FileQuery) -> None:
        """What may be a name or an ordinary word earns a preference, shared by the memories that say it."""
        for word in sorted(query.names.wordlike):
            saying = [place for place in self._bm25.holding(stem(word)) if place in scores]
            for place in saying:
                scores[place] += _PLAIN_NAME_WEIGHT / len(saying)

    def _naming(self, query: FileQuery) -> tuple[set[int], set[int]]:
        """Those that surely name changed code; and those that may, or that name the code around it."""
        surely, maybe = (
            {place for name in names & self._by_name.keys() for place in self._by_name[name]}
            for names in (query.names.clear, query.names.loose | query.nearby_names)
        )
        surely.update(place for snippet, place in self._snippets if snippet in query.names.code)
        return surely, maybe - surely

    def _promised(self, ranked: list[int], covering: set[int]) -> list[int]:
        """The best of those taught for this path, and those too new for the search to have found."""
        waiting = sorted(self._waiting & covering)
        for_path = list(filter(self._path_scoped.__contains__, ranked))[:_PATH_PLACES]
        return for_path + (waiting if len(waiting) <= BEST else waiting[:_NEWEST_OF_A_BACKLOG])

    def _with_exceptions(self, chosen: list[int], covering: set[int]) -> Iterable[int]:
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


def _standard(scores: list[float], among: Collection[float]) -> list[float]:
    mean, spread = math.fsum(among) / len(among), _spread(among)
    return [(score - mean) / spread for score in scores]


def _spread(scores: Collection[float]) -> float:
    """The standard deviation. Equal scores differ by rounding alone, which must not be magnified."""
    mean = math.fsum(scores) / len(scores)
    spread = math.dist(list(scores), [mean] * len(scores)) / math.sqrt(len(scores))
    return spread if spread > 1e-9 else math.inf
