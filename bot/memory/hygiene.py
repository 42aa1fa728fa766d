"""Which memories a person should look at again, and why."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session, col, update

from bot.memory.details import MemoryDetails, all_details
from bot.memory.records import Memory, Viewer, path_spec
from bot.memory.search.twins import Twins
from bot.memory.words import count, day
from bot.store.ledger import Ledger
from bot.store.tables import MemoryRow

ListPaths = Callable[[str], Awaitable[Sequence[str] | None]]

MOST_ITEMS = 10
_REJECTIONS = 2
_QUIET_REVIEWS = 20
_HIDDEN = 10


@dataclass(frozen=True, slots=True)
class Doubt:
    code: str
    evidence: str
    weight: float
    twin: Memory | None = None


@dataclass(frozen=True, slots=True)
class Item:
    memory: Memory
    doubts: tuple[Doubt, ...]
    """The weightiest first."""

    @property
    def reason(self) -> str:
        return " ".join(doubt.evidence for doubt in self.doubts)

    @property
    def twin(self) -> Memory | None:
        return next((doubt.twin for doubt in self.doubts if doubt.twin), None)


@dataclass(frozen=True, slots=True)
class Ageing:
    days: int
    incidents: bool


def _growing(amount: float, threshold: float) -> float:
    """From 0 towards 1, so that more evidence ranks higher within one reason but never jumps to the next."""
    return amount / (amount + max(threshold, 1))


def doubts(file: MemoryDetails, ageing: Ageing, now: datetime) -> Iterator[Doubt]:
    memory, use = file.memory, file.use
    if use.times_rejected >= _REJECTIONS:
        evidence = (
            f"{use.times_rejected} findings that cite it were rejected since {day(memory.confirmed_at)}."
        )
        yield Doubt("rejected", evidence, 5 + _growing(use.times_rejected, _REJECTIONS))
    if use.paths_gone:
        yield Doubt("paths_gone", f"Its paths may be gone: {use.paths_gone}.", 4)
    if memory.type == "mute" and use.times_hidden >= _HIDDEN:
        evidence = f"This mute has hidden {use.times_hidden:,} findings since {day(memory.confirmed_at)}."
        yield Doubt("hides_many", evidence, 2 + _growing(use.times_hidden, _HIDDEN))
    if memory.check and use.quiet_reviews >= _QUIET_REVIEWS:
        evidence = (
            f"Its check has not fired in {use.quiet_reviews:,} reviews of its scope, "
            "so the code may be fixed everywhere."
        )
        yield Doubt("check_quiet", evidence, 1 + _growing(use.quiet_reviews, _QUIET_REVIEWS))
    age = (now - memory.confirmed_at).days
    if age >= ageing.days and not memory.pinned and (ageing.incidents or memory.type != "incident"):
        evidence = f"Not confirmed by a person for {count(age, 'day')} (since {day(memory.confirmed_at)})."
        yield Doubt("stale", evidence, _growing(age, ageing.days))


def _kept_since(file: MemoryDetails, moment: datetime) -> bool:
    return any(event.action == "confirmed" and event.at >= moment for event in file.history)


def _last_worded(file: MemoryDetails) -> datetime:
    return max([file.memory.created_at, *(event.at for event in file.history if event.action == "edited")])


@dataclass(frozen=True, slots=True)
class Hygiene:
    ledger: Ledger
    twins: Twins
    ageing: Ageing

    async def digest(
        self, viewer: Viewer, now: datetime, list_paths: ListPaths, *, only_private: bool = False
    ) -> list[Item]:
        """The most doubtful first. Items that an earlier digest showed in vain queue behind new ones."""
        files = {
            file.memory.id: file
            for file in await self.ledger.read(all_details, viewer)
            if file.memory.type != "decision" and not file.memory.disabled
        }
        found: dict[str, list[Doubt]] = defaultdict(list)
        for key, file in files.items():
            found[key] += doubts(file, self.ageing, now)
        for key, doubt in [*await self._missing_paths(files, now, list_paths), *await self._overlaps(files)]:
            if all(other.code != doubt.code for other in found[key]):
                found[key].append(doubt)

        def due(file: MemoryDetails) -> bool:
            snoozed = file.use.snoozed_until is not None and file.use.snoozed_until > now
            return not snoozed and (bool(file.memory.scope.conversation) or not only_private)

        items = [
            Item(files[key].memory, tuple(sorted(reasons, key=lambda doubt: -doubt.weight)))
            for key, reasons in found.items()
            if reasons and due(files[key])
        ]

        def turn(item: Item) -> tuple[float, float, int]:
            shown = files[item.memory.id].use.digested_at
            return shown.timestamp() if shown else 0, -item.doubts[0].weight, -len(item.doubts)

        return sorted(items, key=turn)[:MOST_ITEMS]

    async def _missing_paths(
        self, files: dict[str, MemoryDetails], now: datetime, list_paths: ListPaths
    ) -> list[tuple[str, Doubt]]:
        by_repo: dict[str, list[Memory]] = defaultdict(list)
        for file in files.values():
            scope = file.memory.scope
            if scope.repo and scope.paths and not _kept_since(file, now - timedelta(days=self.ageing.days)):
                by_repo[scope.repo].append(file.memory)
        missing = []
        for repo, memories in by_repo.items():
            if paths := await list_paths(repo):
                for memory in await asyncio.to_thread(_matching_nothing, memories, paths):
                    evidence = f"No file in {repo} matches {', '.join(memory.scope.paths)} any more."
                    missing.append((memory.id, Doubt("paths_gone", evidence, 4.5)))
        return missing

    async def _overlaps(self, files: dict[str, MemoryDetails]) -> list[tuple[str, Doubt]]:
        overlaps = []
        pairs = await self.twins.pairs([file.memory for file in files.values() if file.memory.guides])
        for *pair, closeness in sorted(pairs, key=lambda pair: -pair[2]):
            # The private one of a pair carries the item, so that it is shown only where both may be.
            older, newer = sorted(pair, key=lambda memory: (bool(memory.scope.conversation), memory.number))
            changed = max(_last_worded(files[older.id]), _last_worded(files[newer.id]))
            settled = any(_kept_since(files[memory.id], changed) for memory in (older, newer))
            if not (settled or older.overrides(newer) or newer.overrides(older)):
                evidence = f"It covers the same ground as {older.id}, so it may repeat or contradict it."
                overlaps.append((newer.id, Doubt("overlap", evidence, 3 + min(closeness, 0.99), older)))
        return overlaps


def _matching_nothing(memories: Sequence[Memory], paths: Sequence[str]) -> list[Memory]:
    return [memory for memory in memories if not any(map(path_spec(memory.scope.paths).match_file, paths))]


def mark_shown(db: Session, items: Sequence[Item], now: datetime) -> None:
    numbers = [item.memory.number for item in items]
    db.exec(update(MemoryRow).where(col(MemoryRow.id).in_(numbers)).values(digested_at=now))
