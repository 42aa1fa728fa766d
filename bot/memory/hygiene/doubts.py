"""The reasons to look at a memory again that its own record gives."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from datetime import datetime

from bot.memory.details import MemoryDetails
from bot.memory.hygiene.relations import Relation
from bot.memory.records import Memory
from bot.memory.words import count, day

_REJECTIONS = 2
_QUIET_REVIEWS = 20
_HIDDEN = 10


@dataclass(frozen=True, slots=True)
class Doubt:
    code: str
    evidence: str
    """A sentence. It may quote the memory's names and paths, and nothing else of its text."""
    weight: float
    """From 0, for age alone, to about 7."""
    twin: Memory | None = None
    relation: Relation | None = None
    group: Hashable = None
    """Doubts with the same code and group can be answered together."""


@dataclass(frozen=True, slots=True)
class Ageing:
    days: int
    incidents: bool


def growing(amount: float, threshold: float) -> float:
    """From 0 towards 1, so that more evidence ranks higher within one reason but never jumps to the next."""
    return amount / (amount + max(threshold, 1))


def last_kept(details: MemoryDetails, *or_actions: str) -> datetime | None:
    return max(
        (event.at for event in details.history if event.action in ("confirmed", *or_actions)), default=None
    )


def has_ended(memory: Memory, now: datetime) -> bool:
    return memory.until is not None and memory.until <= now


def from_record(details: MemoryDetails, ageing: Ageing, now: datetime, *, in_file: bool) -> Iterator[Doubt]:
    memory, use, since = details.memory, details.use, day(details.memory.confirmed_at)
    if memory.until and has_ended(memory, now):
        evidence = f"It ended on {day(memory.until)} and no longer applies. Keep brings it back for good."
        yield Doubt("ended", evidence, 6)
        return
    if use.times_rejected >= _REJECTIONS:
        evidence = f"{use.times_rejected} findings that cite it were rejected since {since}."
        yield Doubt("rejected", evidence, 6 + growing(use.times_rejected, _REJECTIONS))
    if use.paths_gone:
        evidence = f"Its paths may be gone: {use.paths_gone}."
        yield Doubt("paths_gone", evidence, 4, group=(memory.scope.repo, use.paths_gone))
    if memory.type == "mute" and use.times_hidden >= _HIDDEN:
        evidence = f"This mute has hidden {use.times_hidden:,} findings since {since}."
        yield Doubt("hides_many", evidence, 2 + growing(use.times_hidden, _HIDDEN))
    if memory.check and use.quiet_reviews >= _QUIET_REVIEWS:
        evidence = (
            f"Its check has not fired in {use.quiet_reviews:,} reviews of its scope, "
            "so the code may be fixed everywhere."
        )
        yield Doubt("check_quiet", evidence, 1 + growing(use.quiet_reviews, _QUIET_REVIEWS))
    age = (now - memory.confirmed_at).days
    ages = not (memory.pinned or in_file) and (ageing.incidents or memory.type != "incident")
    if ages and age >= ageing.days:
        evidence = f"Not confirmed by a person for {count(age, 'day')} (since {since})."
        yield Doubt(
            "stale", evidence, growing(age, ageing.days), group=(since, memory.author, memory.scope.repo)
        )
