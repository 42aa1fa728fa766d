"""Filling a digest's few places: similar items as one, and no reason crowding out the rest."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from bot.memory.hygiene.doubts import Doubt
from bot.memory.hygiene.relations import Relation
from bot.memory.records import Memory

MOST_ITEMS = 10
_MOST_IN_ONE = 20


@dataclass(frozen=True, slots=True)
class Item:
    memory: Memory
    doubts: tuple[Doubt, ...]
    """The weightiest first."""
    similar: tuple[Memory, ...] = ()
    """Others that are in doubt for the same reason."""

    @property
    def memories(self) -> tuple[Memory, ...]:
        return (self.memory, *self.similar)

    @property
    def reason(self) -> str:
        return " ".join(doubt.evidence for doubt in self.doubts)

    @property
    def twin(self) -> Memory | None:
        return next((doubt.twin for doubt in self.doubts if doubt.twin), None)

    @property
    def relation(self) -> Relation | None:
        return next((doubt.relation for doubt in self.doubts if doubt.twin), None)


def choose(waiting: Sequence[Item]) -> list[Item]:
    """`waiting` is in order of turn, and so is the result."""
    items = _grouped(waiting)
    taken: Counter[str] = Counter()
    within_share: list[int] = []
    beyond: list[int] = []
    for place, item in enumerate(items):
        taken[item.doubts[0].code] += 1
        (within_share if taken[item.doubts[0].code] <= MOST_ITEMS // 2 else beyond).append(place)
    return [items[place] for place in sorted([*within_share, *beyond][:MOST_ITEMS])]


def _grouped(items: Sequence[Item]) -> list[Item]:
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for place, item in enumerate(items):
        first, *others = item.doubts
        # Keep all must not settle evidence that the item did not show.
        can_join = first.group is not None and all(doubt.code == "stale" for doubt in others)
        alike[(first.code, first.group) if can_join else place].append(place)
    leads: dict[int, Item] = {}
    for places in alike.values():
        # Two rules of the same age have too little in common to be one question.
        size = 1 if len(places) == 2 and items[places[0]].doubts[0].code == "stale" else _MOST_IN_ONE
        for start in range(0, len(places), size):
            lead, *rest = (items[place] for place in places[start : start + size])
            similar = tuple(each.memory for each in rest)
            leads[places[start]] = replace(lead, doubts=lead.doubts[:1], similar=similar) if rest else lead
    return [leads[place] for place in sorted(leads)]
