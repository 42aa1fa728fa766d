"""A list that is too long to read, summed up by repository and area."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.memory.actors import name_of
from bot.memory.areas import OTHER, area_of
from bot.memory.filters import TEAM, Filters
from bot.memory.markdown_export import group_name
from bot.memory.records import Memory
from bot.memory.usage import Tallies

_MOST_CITED = 5


@dataclass(frozen=True, slots=True)
class Part:
    name: str
    size: int
    filters: Filters
    """Lists exactly this part."""
    areas: tuple["Part", ...] = ()


@dataclass(frozen=True, slots=True)
class Overview:
    repos: tuple[Part, ...]
    """The channel's, then the whole team's, then the rest by size."""
    most_cited: tuple[Memory, ...]
    authors: tuple[tuple[str, int], ...]


def summarise(memories: Sequence[Memory], filters: Filters, used: Tallies, home: str | None) -> Overview:
    groups: dict[str, list[Memory]] = defaultdict(list)
    for memory in memories:
        groups[memory.scope.repo or TEAM].append(memory)
    order = sorted(groups, key=lambda repo: (repo != home, repo != TEAM, -len(groups[repo]), repo))
    cited = [memory for memory in memories if memory.id in used and used[memory.id].cited]
    return Overview(
        tuple(_repo(groups[repo], replace(filters, only=repo, repo=None)) for repo in order),
        tuple(sorted(cited, key=lambda memory: -used[memory.id].cited)[:_MOST_CITED]),
        tuple(Counter(name_of(memory.said_by or memory.author) for memory in memories).most_common()),
    )


def _repo(memories: Sequence[Memory], filters: Filters) -> Part:
    sizes = Counter(map(area_of, memories))
    order = sorted(sizes, key=lambda area: (area == OTHER, -sizes[area], area))
    areas = tuple(Part(area, sizes[area], replace(filters, area=area)) for area in order)
    return Part(group_name(memories[0]), len(memories), filters, areas)
