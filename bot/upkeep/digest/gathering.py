"""Gathering every doubt about the memories that a viewer may see."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlmodel import Session, select, update

from bot.learn.imports.following import learned_repositories
from bot.memory.details import MemoryDetails, all_details
from bot.memory.records import Memory, Viewer
from bot.services import Services
from bot.store.pull_tables import WatchRow
from bot.store.queries import among
from bot.store.tables import MemoryRow
from bot.upkeep.audit import samples, trends
from bot.upkeep.audit.hashing import Hasher
from bot.upkeep.audit.sources import Codebase, matches_any
from bot.upkeep.digest import doubts, relations
from bot.upkeep.digest.doubts import Doubt, has_ended
from bot.upkeep.digest.relations import Relation
from bot.upkeep.reading import Reader, budget_of

_MOST_ITEMS = 10
_MOST_IN_ONE = 20
_RULES_READ = 3
_TOKENS_FOR_A_RULE = 7000
_TWIN_DOUBTS: dict[Relation, tuple[str, float]] = {
    "contradiction": ("It seems to contradict {}.", 5),
    "duplicate": ("It repeats {}.", 3),
    "unclear": ("It covers the same ground as {}, so it may repeat or contradict it.", 3),
}

_Found = list[tuple[str, Doubt]]
Asked = Mapping[str, Sequence[tuple[datetime, str | None]]]
"""By memory id: when a posted digest asked about it, and beside which twin."""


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


def _choose(waiting: Sequence[Item]) -> list[Item]:
    """Fills the few places in order of turn, with no reason crowding out the rest."""
    items = _grouped(waiting)
    taken: Counter[str] = Counter()
    within_share: list[int] = []
    beyond: list[int] = []
    for place, item in enumerate(items):
        taken[item.doubts[0].code] += 1
        (within_share if taken[item.doubts[0].code] <= _MOST_ITEMS // 2 else beyond).append(place)
    return [items[place] for place in sorted([*within_share, *beyond][:_MOST_ITEMS])]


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


class _Stored:
    def __init__(self, db: Session, viewer: Viewer) -> None:
        self.details = {
            each.memory.id: each
            for each in all_details(db, viewer)
            if each.memory.type != "decision" and not each.memory.disabled
        }
        self.files, self.trends, self.hasher = trends.files_followed(db), trends.trends(db), Hasher.load(db)
        self.samples = samples.stored(db, {key: each.memory for key, each in self.details.items()})
        self.learned = {scope.repo for scope in learned_repositories(db)}
        self._viewer = viewer
        self._watched_from = dict(db.exec(select(WatchRow.repo, WatchRow.conversation)).all())

    def may_show(self, repo: str, memory: Memory) -> bool:
        """A repository that is watched in private gives others evidence only for the rules that name it."""
        conversation = None if memory.scope.repo else self._watched_from.get(repo)
        return memory.scope.repo in (None, repo) and self._viewer.reaches(repo, conversation)


@dataclass(frozen=True, slots=True)
class Gatherer:
    services: Services
    viewer: Viewer
    now: datetime
    list_paths: Callable[[str], Awaitable[Sequence[str] | None]]
    asked: Asked

    async def items(self, more_doubts: Mapping[str, Sequence[Doubt]], *, only_private: bool) -> list[Item]:
        """The most doubtful first. Items that an earlier digest showed in vain queue behind new ones."""
        stored = await self.services.ledger.read(_Stored, self.viewer)
        in_force = [each.memory for each in stored.details.values() if not has_ended(each.memory, self.now)]
        found = await asyncio.to_thread(self._own_doubts, stored)
        found += await self._missing_paths(stored, in_force)
        found += await self._overlaps(stored, in_force)
        found += [(key, doubt) for key, more in more_doubts.items() for doubt in more]
        by_memory: dict[str, dict[Hashable, Doubt]] = defaultdict(dict)
        for key, doubt in sorted(found, key=lambda each: -each[1].weight):
            by_memory[key].setdefault((doubt.code, doubt.twin and doubt.twin.id), doubt)

        def is_due(details: MemoryDetails) -> bool:
            is_ours = bool(details.memory.scope.conversation) or not only_private
            return is_ours and not doubts.is_snoozed(details, self.now)

        def turn(item: Item) -> tuple[float, float, int]:
            shown = stored.details[item.memory.id].use.digested_at
            return shown.timestamp() if shown else 0, -item.doubts[0].weight, -len(item.doubts)

        due = (each.memory for key, each in stored.details.items() if key in by_memory and is_due(each))
        return _choose(sorted((Item(m, tuple(by_memory[m.id].values())) for m in due), key=turn))

    def _own_doubts(self, stored: _Stored) -> _Found:
        found = []
        for key, details in stored.details.items():
            memory, in_file = details.memory, key in stored.files
            audited = {
                r: trend for r, trend in stored.trends.get(key, {}).items() if stored.may_show(r, memory)
            }
            own = [*doubts.from_record(details, self.services.settings, self.now, in_file=in_file)]
            if not has_ended(memory, self.now):
                own += doubts.from_audits(details, audited, stored.hasher, in_file=in_file)
                taken = (
                    row for repo, row in stored.samples.get(key, {}).items() if stored.may_show(repo, memory)
                )
                own += doubts.from_samples(details, taken, self.services.settings, self.now, in_file=in_file)
            counts = (doubts.counts_of(memory, trend, stored.hasher) for trend in audited.values())
            is_violated = any(each and each[-1].violations for each in counts)
            found += [(key, doubt) for doubt in own if not (is_violated and doubt.code == "check_quiet")]
        return found

    async def _missing_paths(self, stored: _Stored, memories: Sequence[Memory]) -> _Found:
        by_repo: dict[str, list[Memory]] = defaultdict(list)
        for memory in memories:
            is_kept = doubts.was_kept_lately(stored.details[memory.id], self.services.settings, self.now)
            if memory.scope.repo and memory.scope.paths and not is_kept:
                by_repo[memory.scope.repo].append(memory)
        found = []
        for repo, scoped in by_repo.items():
            if paths := await self.list_paths(repo):
                lost = await asyncio.to_thread(_matching_nothing, scoped, paths)
                found += [(memory.id, doubts.no_such_paths(memory, repo)) for memory in lost]
        return found

    async def _overlaps(self, stored: _Stored, memories: Sequence[Memory]) -> _Found:
        pairs, model = [], self.services.model
        for *pair, closeness in await self.services.twins.pairs(memories, stored.files):
            # The private one of a pair carries the item, so that it is shown only where both may be.
            older, newer = sorted(pair, key=lambda memory: (bool(memory.scope.conversation), memory.number))
            is_settled = self._is_settled(stored.details[newer.id], stored.details[older.id])
            if not (is_settled or older.overrides(newer) or newer.overrides(older)):
                relation = relations.relation_of(older.text, newer.text)
                if _is_worth_asking(stored, older, newer, relation):
                    pairs.append((older, newer, closeness, relation))
        unclear = [(older.text, newer.text) for older, newer, _, relation in pairs if relation == "unclear"]
        answers = await relations.judge(model, unclear) if model and unclear else []
        judged, found = dict(zip(unclear, answers, strict=False)), []
        for older, newer, closeness, relation in pairs:
            if (verdict := judged.get((older.text, newer.text), relation)) != "different":
                sentence, weight = _TWIN_DOUBTS[verdict]
                evidence = sentence.format(older.id) + " That is the model's reading." * (verdict != relation)
                doubt = Doubt("overlap", evidence, weight + min(closeness, 0.99), older, verdict)
                found.append((newer.id, doubt))
        return found

    def _is_settled(self, details: MemoryDetails, twin: MemoryDetails) -> bool:
        """Whether the memory that carries the pair was kept since both had their present words.

        A Keep that answered some other question about it does not count.
        """
        edits = (event.at for each in (details, twin) for event in each.history if event.action == "edited")
        changed = max([*edits, details.memory.created_at, twin.memory.created_at])
        keeps = [event.at for event in details.history if event.action == "confirmed"]
        for before, kept in zip([None, *keeps], keeps, strict=False):
            asked = self.asked.get(details.memory.id, ())
            beside = {other for at, other in asked if at <= kept and (before is None or at > before)}
            if kept >= changed and (not beside or twin.memory.id in beside):
                return True
        return False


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


async def sample_oldest(
    services: Services, viewer: Viewer, audited: Sequence[Codebase], now: datetime
) -> None:
    """Have the model read the code against a few of the rules that have gone longest unconfirmed."""
    if not (services.model and audited):
        return
    stored, settings = await services.ledger.read(_Stored, viewer), services.settings

    def turn(rule: Memory, code: Codebase) -> tuple[bool, bool, datetime]:
        row = stored.samples.get(rule.id, {}).get(code.name)
        is_stale = doubts.is_stale(rule, settings, now, in_file=rule.id in stored.files)
        return bool(row and doubts.is_recent(row, now)), not is_stale, rule.confirmed_at

    due = [
        (each.memory, code)
        for each in stored.details.values()
        for code in audited
        if samples.is_readable(each.memory, code.repo)
        and (now - each.memory.confirmed_at).days >= settings.stale_days // 3
        and not (doubts.is_snoozed(each, now) or doubts.was_kept_lately(each, settings, now))
    ]
    chosen = sorted(due, key=lambda pair: turn(*pair))[:_RULES_READ]
    for code in audited:
        if rules := [rule for rule, where in chosen if where is code]:
            budget = min(await budget_of(services), _TOKENS_FOR_A_RULE * len(rules))
            await samples.take(Reader(services, code.repo, "audit", budget, "background"), code, rules)


def note_shown(db: Session, items: Sequence[Item], now: datetime) -> None:
    numbers = [memory.number for item in items for memory in item.memories]
    db.exec(update(MemoryRow).where(among(MemoryRow.id, numbers)).values(digested_at=now))
