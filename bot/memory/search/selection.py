"""Which searches a change gets, and each of its files' memories once they are answered. No I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.diffs.types import FileDiff
from bot.memory.hindsight.documents import Candidates
from bot.memory.records import Memory
from bot.memory.search.file_query import FileQuery, file_query, search_text
from bot.memory.search.ranking import Pool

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
