"""The memories to supply to a review, file by file."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING

from bot.diffs.types import FileDiff
from bot.errors import Unavailable
from bot.memory.catalog import Catalog
from bot.memory.records import Memory

if TYPE_CHECKING:
    from bot.memory.hindsight.index import Index
    from bot.memory.search.ranking import Pool, Search

_CACHED_POOLS = 16


@dataclass(frozen=True, slots=True)
class Recall:
    by_file: tuple[tuple[Memory, ...], ...]
    """Parallel to the files, best first, so that a list may be cut anywhere."""
    recalled: tuple[str, ...]
    in_scope: int
    other_repos: int
    """For a review with no repository, the repository memories that therefore did not apply."""
    degraded: bool


class Recaller:
    """The same change and memories give the same result whatever the load, or else a degraded one."""

    def __init__(self, catalog: Catalog, index: "Index | None") -> None:
        """With no index, memories are ranked by their words alone."""
        self._catalog = catalog
        self._index = index
        self._memories: Mapping[str, Memory] | None = None
        self._pools: dict[tuple[str | None, str | None], tuple[Pool | None, int]] = {}
        self._building = asyncio.Lock()

    async def recall(self, files: Sequence[FileDiff], repo: str | None, conversation: str | None) -> Recall:
        pool, other_repos = await self._pool(repo, conversation)
        if pool is None:
            return Recall(((),) * len(files), (), 0, other_repos, degraded=False)
        from bot.memory.search.ranking import Shortlist

        selection = await asyncio.to_thread(Shortlist, pool, files)
        # The files that get no search are ranked meanwhile, so that a hung server's wait is not added on top.
        *answered, _ = await asyncio.gather(
            *(self._search(search) for search in selection.searches),
            asyncio.to_thread(selection.choose_unsearched),
        )
        by_file = await asyncio.to_thread(selection.finish)
        # Every file's best before any file's second, so that one large file crowds out no other.
        in_turn = (memory.id for rank in zip_longest(*by_file) for memory in rank if memory)
        return Recall(
            by_file, tuple(dict.fromkeys(in_turn)), selection.in_scope, other_repos, not all(answered)
        )

    async def _pool(self, repo: str | None, conversation: str | None) -> "tuple[Pool | None, int]":
        async with self._building:
            memories = await self._catalog.memories()
            if memories is not self._memories:
                self._memories, self._pools = memories, {}
            key = (repo, conversation)
            entry = self._pools.pop(key, None) or await asyncio.to_thread(self._gather, memories, *key)
            self._pools[key] = entry
            if len(self._pools) > _CACHED_POOLS:
                del self._pools[next(iter(self._pools))]
            return entry

    def _gather(
        self, memories: Mapping[str, Memory], repo: str | None, conversation: str | None
    ) -> "tuple[Pool | None, int]":
        visible = [m for m in memories.values() if m.guides and m.scope.visible_in(conversation)]
        covering = [memory for memory in visible if memory.scope.covers_review(repo, conversation)]
        other_repos = 0 if repo else len(visible) - len(covering)
        if not covering:
            return None, other_repos
        # Only now, so that a review with no memory does not load the stemmer or compile the patterns.
        from bot.memory.search.ranking import Pool

        return Pool(covering, searched=self._index is not None), other_repos

    async def _search(self, search: "Search") -> bool:
        """Whether the search gave all that it could."""
        if self._index:
            try:
                search.cosines = await self._index.similar(search.text, search.among)
            except Unavailable:
                return False
        return True
