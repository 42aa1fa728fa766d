"""The memories to supply to a review, file by file."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from bot.diffs.types import FileDiff
from bot.errors import Unavailable
from bot.memory.catalog import Catalog
from bot.memory.hindsight.documents import Candidates
from bot.memory.hindsight.index import SEARCH_SECONDS, Index
from bot.memory.records import Memory
from bot.memory.search.file_query import FileQuery, file_query
from bot.memory.search.ranking import BEST, Pool

_MOST_SEARCHES = 32
_SEARCHES_AT_ONCE = 3
_STARTING_SECONDS = 0.7
"""No search starts after this. Files still waiting are ranked by their words."""
_FAIR_SECONDS = 1.0
"""The least that a search is given before Hindsight counts as hung."""
_FILE_CHARACTERS = 12_000
_DIFF_CHARACTERS = 150_000
_CACHED_POOLS = 16


@dataclass(frozen=True, slots=True)
class Recall:
    by_file: tuple[tuple[Memory, ...], ...]
    """Parallel to the files, best first: the path-scoped memories, then the best others."""
    recalled: tuple[str, ...]
    in_scope: int
    other_repos: int
    """For a review with no repository, the repository memories that therefore did not apply."""
    degraded: bool


@dataclass(slots=True)
class _Work:
    file: FileDiff
    path_scoped: list[int]
    size: int
    query: FileQuery | None = None
    cosines: Mapping[str, float] = field(default_factory=dict)
    chosen: tuple[Memory, ...] = ()


_Search = tuple[_Work, str, Candidates]


class Recaller:
    def __init__(self, catalog: Catalog, index: Index) -> None:
        self._catalog = catalog
        self._index = index
        self._memories: Mapping[str, Memory] | None = None
        self._pools: dict[tuple[str | None, str | None], tuple[Pool, int]] = {}
        self._building = asyncio.Lock()

    async def recall(self, files: Sequence[FileDiff], repo: str | None, conversation: str | None) -> Recall:
        deadline = time.monotonic() + SEARCH_SECONDS
        pool, other_repos = await self._pool(repo, conversation)
        if not pool.memories:
            return Recall(((),) * len(files), (), 0, other_repos, degraded=False)
        characters = min(_FILE_CHARACTERS, _DIFF_CHARACTERS // max(len(files), 1))
        work, searches = await asyncio.to_thread(_plan, pool, files, characters)
        searched, others = [item for item, *_ in searches], [item for item in work if not item.query]
        # The files that get no search are ranked meanwhile, so that a hung server's wait is not added on top.
        answered, _ = await asyncio.gather(
            self._search(searches, deadline), asyncio.to_thread(_choose, pool, others, characters)
        )
        await asyncio.to_thread(_choose, pool, searched, characters)
        by_file = tuple(item.chosen for item in work)
        # Every file's best before any file's second, so that one large file crowds out no other.
        in_turn = (memory.id for rank in zip_longest(*by_file) for memory in rank if memory)
        return Recall(
            by_file, tuple(dict.fromkeys(in_turn)), _in_scope(pool, work), other_repos, not answered
        )

    async def _pool(self, repo: str | None, conversation: str | None) -> tuple[Pool, int]:
        async with self._building:
            memories = await self._catalog.memories()
            if memories is not self._memories:
                self._memories, self._pools = memories, {}
            key = (repo, conversation)
            entry = self._pools.pop(key, None) or await asyncio.to_thread(_gather, memories, *key)
            self._pools[key] = entry
            if len(self._pools) > _CACHED_POOLS:
                del self._pools[next(iter(self._pools))]
            return entry

    async def _search(self, searches: list[_Search], deadline: float) -> bool:
        """Fill in cosines for as long as the time allows. False if Hindsight failed."""
        queue, began, failed = iter(searches), time.monotonic(), False

        async def search() -> None:
            nonlocal failed
            for item, text, among in queue:
                left = max(deadline - time.monotonic(), _FAIR_SECONDS)
                try:
                    item.cosines = await self._index.similar(text, among, left)
                except Unavailable:
                    failed = True
                if failed or time.monotonic() - began > _STARTING_SECONDS:
                    return

        await asyncio.gather(*(search() for _ in range(_SEARCHES_AT_ONCE)))
        return not failed


def _gather(memories: Mapping[str, Memory], repo: str | None, conversation: str | None) -> tuple[Pool, int]:
    visible = [
        memory for memory in memories.values() if memory.guides and memory.scope.visible_in(conversation)
    ]
    covering = [memory for memory in visible if memory.scope.covers_review(repo, conversation)]
    return Pool(covering), 0 if repo else len(visible) - len(covering)


def _plan(pool: Pool, files: Sequence[FileDiff], characters: int) -> tuple[list[_Work], list[_Search]]:
    """The work on each file, and the searches for the largest."""
    work = [_Work(file, pool.path_scoped(file), sum(1 for _ in file.added())) for file in files]
    searches: list[_Search] = []
    for item in sorted(work, key=lambda item: -item.size):
        among = pool.general(item.file.language)
        if not among.by_id and not searches:
            # Path-scoped memories need no search, but a review still reports whether search works.
            among = Candidates(pool.memories[place] for place in item.path_scoped)
        # Where every candidate is supplied anyway, one search is enough to know that search works.
        worthwhile = len(among.by_id) > BEST or (among.by_id and not searches)
        if worthwhile and len(searches) < _MOST_SEARCHES:
            item.query = file_query(item.file, characters)
            searches.append((item, item.query.text, among))
    return work, searches


def _choose(pool: Pool, work: list[_Work], characters: int) -> None:
    for item in work:
        query = item.query or file_query(item.file, characters)
        item.chosen = pool.choose(item.file.language, item.path_scoped, query, item.cosines)


def _in_scope(pool: Pool, work: list[_Work]) -> int:
    general = (pool.general(language).by_id for language in {item.file.language for item in work})
    return len(set[str]().union(*general)) + len(set[int]().union(*(item.path_scoped for item in work)))
