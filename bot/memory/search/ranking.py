"""Choosing one file's memories from those in a review's scope. No I/O."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from bot.diffs.types import FileDiff
from bot.memory.hindsight.documents import Candidates, content
from bot.memory.records import Memory, Scope
from bot.memory.search.bm25 import BM25
from bot.memory.search.constructs import subjects
from bot.memory.search.file_query import FileQuery, file_query, mentioned, search_text, snippets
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


# Which searches a change gets, and each of its files' memories once they are answered. No I/O.


_SEARCHED_FILES = 10
"""Words alone rank the rest."""
_FEW_FILES = 4
_FILE_CHARACTERS = 12_000
_DIFF_CHARACTERS = 150_000


@dataclass(slots=True)
class Search:
    queries: dict[int, FileQuery]
    """By the position of the file."""
    text: str
    among: Candidates
    cosines: Mapping[str, float] = field(default_factory=dict)


class Shortlist:
    """A review makes two searches at most, chosen from the change alone and never by a clock."""

    def __init__(self, pool: Pool, files: Sequence[FileDiff]) -> None:
        self._pool, self._files = pool, files
        self._characters = min(_FILE_CHARACTERS, _DIFF_CHARACTERS // max(len(files), 1))
        self._places = [pool.covering(file) for file in files]
        self._chosen: list[tuple[Memory, ...]] = [()] * len(files)
        self.in_scope = len(set[int]().union(*self._places))

        covered = [n for n, places in enumerate(self._places) if places]
        covered.sort(key=lambda n: _priority(files[n]), reverse=True)
        self.searches = [self._search(group, words) for group, words in _groups(covered) if group]
        self._unsearched = covered[_SEARCHED_FILES:]

    def choose_unsearched(self) -> None:
        for n in self._unsearched:
            self._chosen[n] = self._pool.choose(self._places[n], self._query(n), {}, trust=0)

    def finish(self) -> tuple[tuple[Memory, ...], ...]:
        for search in self.searches:
            trust = len(search.queries) ** -0.5
            for n, query in search.queries.items():
                self._chosen[n] = self._pool.choose(self._places[n], query, search.cosines, trust)
        return tuple(self._chosen)

    def _search(self, group: list[int], most_words: int) -> Search:
        queries = {n: self._query(n) for n in group}
        places = set[int]().union(*(self._places[n] for n in group))
        among = Candidates(self._pool.memories[place] for place in places)
        return Search(queries, search_text(list(queries.values()), most_words), among)

    def _query(self, n: int) -> FileQuery:
        return file_query(self._files[n], self._characters)


def _groups(files: list[int]) -> list[tuple[list[int], int]]:
    """The files of each search, and the most words that it may have: Hindsight's time goes on embedding them.

    Among many files, a second search ranks no better than one.
    """
    if len(files) == 1:
        return [(files, 64)]
    if len(files) <= _FEW_FILES:
        return [(files[:1], 32), (files[1:], 32)]
    return [(files[:_SEARCHED_FILES], 40)]


def _priority(file: FileDiff) -> tuple[bool, int]:
    """The largest changes, but a deleted file last: it is long, and little can be wrong with it."""
    return file.change != "deleted", sum(line.mark != " " for line in file.lines())
