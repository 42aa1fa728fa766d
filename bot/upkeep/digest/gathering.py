"""Gathering every doubt about the memories that a viewer may see."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from sqlmodel import Session, update

from bot.learn.imports.following import learned_repositories
from bot.memory.details import MemoryDetails, all_details
from bot.memory.records import Memory, Viewer
from bot.memory.search.twins import Twins
from bot.model.client import Model
from bot.store.ledger import Ledger
from bot.store.queries import among
from bot.store.tables import MemoryRow
from bot.upkeep.audit import trends
from bot.upkeep.audit.marks import Marks
from bot.upkeep.audit.sources import matches_any
from bot.upkeep.digest import doubts as code_doubts
from bot.upkeep.digest import relations
from bot.upkeep.digest.doubts import Ageing, Doubt, from_record, has_ended, last_kept
from bot.upkeep.digest.relations import Relation

# Filling a digest's few places: similar items as one, and no reason crowding out the rest.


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


ListPaths = Callable[[str], Awaitable[Sequence[str] | None]]
_Found = list[tuple[str, Doubt]]

_TWIN_DOUBTS: dict[Relation, tuple[str, float]] = {
    "contradiction": ("It seems to contradict {}.", 5),
    "duplicate": ("It repeats {}.", 3),
    "unclear": ("It covers the same ground as {}, so it may repeat or contradict it.", 3),
}


@dataclass(frozen=True, slots=True)
class DigestRequest:
    viewer: Viewer
    now: datetime
    list_paths: ListPaths
    only_private: bool = False
    model: Model | None = None
    more_doubts: Mapping[str, Sequence[Doubt]] = field(default_factory=dict)
    """From the layers above, by memory id."""


class _Stored:
    def __init__(self, db: Session, viewer: Viewer) -> None:
        self.details = {
            each.memory.id: each
            for each in all_details(db, viewer)
            if each.memory.type != "decision" and not each.memory.disabled
        }
        self.files, self.trends, self.marks = trends.files_followed(db), trends.trends(db), Marks.load(db)
        self.learned = {scope.repo for scope in learned_repositories(db)}

    def kept_since(self, memory: Memory, moment: datetime) -> bool:
        kept = last_kept(self.details[memory.id])
        return kept is not None and kept >= moment

    def is_settled(self, *pair: Memory) -> bool:
        """Whether a person has kept either since both had their present words."""
        edits = (event.at for m in pair for event in self.details[m.id].history if event.action == "edited")
        changed = max([*edits, *(memory.created_at for memory in pair)])
        return any(self.kept_since(memory, changed) for memory in pair)


@dataclass(frozen=True, slots=True)
class Hygiene:
    ledger: Ledger
    twins: Twins
    ageing: Ageing

    async def digest(self, request: DigestRequest) -> list[Item]:
        """The most doubtful first. Items that an earlier digest showed in vain queue behind new ones."""
        stored = await self.ledger.read(_Stored, request.viewer)
        in_force = [
            each.memory for each in stored.details.values() if not has_ended(each.memory, request.now)
        ]
        found = await asyncio.to_thread(self._own_doubts, stored, request)
        found += await self._missing_paths(stored, in_force, request)
        found += await self._overlaps(stored, in_force, request.model)
        found += [(key, doubt) for key, doubts in request.more_doubts.items() for doubt in doubts]
        by_memory: dict[str, dict[str, Doubt]] = defaultdict(dict)
        for key, doubt in sorted(found, key=lambda each: -each[1].weight):
            by_memory[key].setdefault(doubt.code, doubt)

        def is_due(details: MemoryDetails) -> bool:
            snoozed = details.use.snoozed_until is not None and details.use.snoozed_until > request.now
            return not snoozed and (bool(details.memory.scope.conversation) or not request.only_private)

        def turn(item: Item) -> tuple[float, float, int]:
            shown = stored.details[item.memory.id].use.digested_at
            return shown.timestamp() if shown else 0, -item.doubts[0].weight, -len(item.doubts)

        due = (each.memory for key, each in stored.details.items() if key in by_memory and is_due(each))
        return choose(sorted((Item(m, tuple(by_memory[m.id].values())) for m in due), key=turn))

    def _own_doubts(self, stored: _Stored, request: DigestRequest) -> _Found:
        found = []
        for key, details in stored.details.items():
            memory = details.memory
            audited = {
                repo: trend
                for repo, trend in stored.trends.get(key, {}).items()
                if memory.scope.repo in (None, repo) and request.viewer.may_use(repo)
            }
            doubts = [*from_record(details, self.ageing, request.now, in_file=key in stored.files)]
            if not has_ended(memory, request.now):
                doubts += code_doubts.from_audits(details, audited, stored.marks, in_file=key in stored.files)
            counts = (code_doubts.counts_of(memory, trend, stored.marks) for trend in audited.values())
            is_violated = any(each and each[-1].violations for each in counts)
            found += [(key, doubt) for doubt in doubts if not (is_violated and doubt.code == "check_quiet")]
        return found

    async def _missing_paths(
        self, stored: _Stored, memories: Sequence[Memory], request: DigestRequest
    ) -> _Found:
        by_repo: dict[str, list[Memory]] = defaultdict(list)
        lately = request.now - timedelta(days=self.ageing.days)
        for memory in memories:
            if memory.scope.repo and memory.scope.paths and not stored.kept_since(memory, lately):
                by_repo[memory.scope.repo].append(memory)
        found = []
        for repo, scoped in by_repo.items():
            if paths := await request.list_paths(repo):
                lost = await asyncio.to_thread(_matching_nothing, scoped, paths)
                found += [(memory.id, code_doubts.no_such_paths(memory, repo)) for memory in lost]
        return found

    async def _overlaps(self, stored: _Stored, memories: Sequence[Memory], model: Model | None) -> _Found:
        pairs = []
        for *pair, closeness in await self.twins.pairs(memories, stored.files):
            # The private one of a pair carries the item, so that it is shown only where both may be.
            older, newer = sorted(pair, key=lambda memory: (bool(memory.scope.conversation), memory.number))
            if not (stored.is_settled(older, newer) or older.overrides(newer) or newer.overrides(older)):
                relation = relations.relation_of(older.text, newer.text)
                if _is_worth_asking(stored, older, newer, relation):
                    pairs.append((older, newer, closeness, relation))
        unclear = [(older.text, newer.text) for older, newer, _, relation in pairs if relation == "unclear"]
        judged = (
            dict(zip(unclear, await relations.judge(model, unclear), strict=False))
            if model and unclear
            else {}
        )
        found = []
        for older, newer, closeness, relation in pairs:
            if (verdict := judged.get((older.text, newer.text), relation)) != "different":
                sentence, weight = _TWIN_DOUBTS[verdict]
                evidence = sentence.format(older.id) + (
                    " That is the model's reading." * (verdict != relation)
                )
                found.append(
                    (newer.id, Doubt("overlap", evidence, weight + min(closeness, 0.99), older, verdict))
                )
        return found


def _is_worth_asking(stored: _Stored, one: Memory, other: Memory, relation: Relation) -> bool:
    """A repository's guideline files restate each other on purpose, and a merge here would mend neither."""
    if one.id not in stored.files or other.id not in stored.files or relation == "contradiction":
        return True
    return relation == "duplicate" and not (
        one.scope.repo == other.scope.repo and one.scope.repo in stored.learned
    )


def _matching_nothing(memories: Sequence[Memory], paths: Sequence[str]) -> list[Memory]:
    ordered = sorted(paths)
    lost = {globs for globs in {memory.scope.paths for memory in memories} if not matches_any(globs, ordered)}
    return [memory for memory in memories if memory.scope.paths in lost]


def mark_shown(db: Session, items: Sequence[Item], now: datetime) -> None:
    numbers = [memory.number for item in items for memory in item.memories]
    db.exec(update(MemoryRow).where(among(MemoryRow.id, numbers)).values(digested_at=now))
