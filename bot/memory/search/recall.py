"""The memories to supply to a review, file by file."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from bot.diffs.types import FileDiff
from bot.errors import Unavailable
from bot.memory.catalog import Catalog
from bot.memory.records import Memory
from bot.memory.search.documents import Candidates
from bot.memory.search.file_query import FileQuery, file_query
from bot.memory.search.index import SEARCH_SECONDS, Index
from bot.memory.search.ranking import Pool

_MOST_SEARCHES = 32
_SEARCHES_AT_ONCE = 3
_STARTING_SECONDS = 0.8
"""No search starts after this. Files still waiting are ranked by their words."""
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
class _Search:
    file: FileDiff
    query: FileQuery
    path_scoped: list[int]
    among: Candidates
    size: int
    cosines: Mapping[str, float] = field(default_factory=dict)


class Recaller:
    def __init__(self, catalog: Catalog, index: Index) -> None:
        self._catalog = catalog
        self._index = index
        self._memories: Mapping[str, Memory] | None = None
        self._pools: dict[tuple[str | None, str | None], tuple[Pool, int]] = {}
        self._building = asyncio.Lock()

    async def recall(self, files: Sequence[FileDiff], repo: str | None, conversation: str | None) -> Recall:
        pool, other_repos = await self._pool(repo, conversation)
        if not pool.memories:
            return Recall(((),) * len(files), (), 0, other_repos, degraded=False)
        searches = await asyncio.to_thread(_plan, pool, files)
        degraded = not await self._search(searches)
        by_file, in_scope = await asyncio.to_thread(_choose, pool, searches)
        # Every file's best before any file's second, so that one large file crowds out no other.
        in_turn = (memory.id for rank in zip_longest(*by_file) for memory in rank if memory)
        return Recall(by_file, tuple(dict.fromkeys(in_turn)), in_scope, other_repos, degraded)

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

    async def _search(self, searches: list[_Search]) -> bool:
        """Fill in cosines, for the largest files first. False if Hindsight failed."""
        wanted = sorted(
            (search for search in searches if search.among.by_id), key=lambda search: -search.size
        )
        queue, began, failed = iter(wanted[:_MOST_SEARCHES]), time.monotonic(), False

        async def work() -> None:
            nonlocal failed
            for search in queue:
                left = SEARCH_SECONDS - (time.monotonic() - began)
                try:
                    search.cosines = await self._index.similar(search.query.text, search.among, left)
                except Unavailable:
                    failed = True
                if failed or time.monotonic() - began > _STARTING_SECONDS:
                    return

        await asyncio.gather(*(work() for _ in range(_SEARCHES_AT_ONCE)))
        return not failed


def _gather(memories: Mapping[str, Memory], repo: str | None, conversation: str | None) -> tuple[Pool, int]:
    visible = [
        memory for memory in memories.values() if memory.guides and memory.scope.visible_in(conversation)
    ]
    covering = [memory for memory in visible if memory.scope.covers_review(repo, conversation)]
    return Pool(covering), 0 if repo else len(visible) - len(covering)


def _plan(pool: Pool, files: Sequence[FileDiff]) -> list[_Search]:
    characters = min(_FILE_CHARACTERS, _DIFF_CHARACTERS // max(len(files), 1))
    searches = []
    for file in files:
        path_scoped, among = pool.path_scoped(file), pool.general(file.language)
        if not among.by_id:
            # Path-scoped memories need no ranking, but a review still reports whether search works.
            among = Candidates(pool.memories[place] for place in path_scoped)
        size = sum(1 for _ in file.added())
        searches.append(_Search(file, file_query(file, characters), path_scoped, among, size))
    return searches


def _choose(pool: Pool, searches: list[_Search]) -> tuple[tuple[tuple[Memory, ...], ...], int]:
    by_file = tuple(
        pool.choose(search.file.language, search.path_scoped, search.query.weights, search.cosines)
        for search in searches
    )
    applying = {pool.memories[place].id for search in searches for place in search.path_scoped}
    for language in {search.file.language for search in searches}:
        applying.update(pool.general(language).by_id)
    return by_file, len(applying)
