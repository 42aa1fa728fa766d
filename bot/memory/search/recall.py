"""The memories in a review's scope, ranked for each file."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from bot.diffs.types import FileDiff
from bot.errors import Unavailable
from bot.memory.hindsight.documents import Candidates
from bot.memory.records import Memory

if TYPE_CHECKING:
    from bot.memory.hindsight.index import Index
    from bot.memory.search.ranking import Pool

_CACHED_POOLS = 16
_SEARCHED_FILES = 10
_PROSE_SHARE = 40
"""Few rules are about a title or a message, so those must not take as many places as a file does."""


@dataclass(frozen=True, slots=True)
class Recall:
    by_file: tuple[tuple[Memory, ...], ...] = ()
    """Parallel to the files, best first, so that a list may be cut anywhere."""
    for_prose: tuple[Memory, ...] = ()
    """The same for the change's title, description and commit messages."""
    other_repos: int = 0
    """For a review with no repository, the repository memories that therefore did not apply."""
    degraded: bool = False


class Source(Protocol):
    """The catalog, or a memory file in its place."""

    async def memories(self) -> Mapping[str, Memory]: ...


class Recaller:
    """The same change and memories give the same result whatever the load, or else a degraded one."""

    def __init__(self, catalog: Source, index: "Index | None") -> None:
        """With no index, memories are ranked by their words alone."""
        self._catalog = catalog
        self._index = index
        self._memories: Mapping[str, Memory] | None = None
        self._pools: dict[tuple[str | None, str | None], tuple[Pool | None, int]] = {}
        self._building = asyncio.Lock()

    async def recall(
        self,
        files: Sequence[FileDiff],
        repo: str | None,
        conversation: str | None,
        prose: Sequence[str] = (),
        most: int = 100,
    ) -> Recall:
        """Up to `most` memories for each file. Words rank them all, and Hindsight helps with the largest."""
        pool, other_repos = await self._pool(repo, conversation)
        if pool is None:
            return Recall(((),) * len(files), other_repos=other_repos)
        from bot.memory.search.ranking import file_query, prose_query

        places = await asyncio.to_thread(lambda: [pool.covering(file) for file in files])
        queries = await asyncio.to_thread(
            lambda: {n: file_query(files[n]) for n, p in enumerate(places) if p}
        )
        cosines: dict[int, Mapping[str, float]] = {}
        degraded = False
        try:
            for n in sorted(queries, key=lambda n: _size(files[n]), reverse=True)[:_SEARCHED_FILES]:
                if self._index:
                    among = Candidates(pool.memories[place] for place in places[n])
                    cosines[n] = await self._index.similar(queries[n].text, among)
        except Unavailable:
            degraded = True

        def rank() -> Recall:
            by_file = tuple(
                pool.rank(covering, queries[n], cosines.get(n, {}), most) if covering else ()
                for n, covering in enumerate(places)
            )
            anywhere = sorted(set[int]().union(*places)) if prose else []
            for_prose = pool.rank(anywhere, prose_query(prose), {}, max(most // _PROSE_SHARE, 3))
            return Recall(by_file, for_prose, other_repos, degraded)

        return await asyncio.to_thread(rank)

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

        return Pool(covering), other_repos


def _size(file: FileDiff) -> tuple[bool, int]:
    """A deleted file comes last: it is long, and little can be wrong with it."""
    return file.change != "deleted", sum(line.mark != " " for line in file.lines())
