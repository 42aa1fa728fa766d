"""What had become of findings when their pull requests were merged. It is evidence, and changes no memory."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session, col, select

from bot.review import fates
from bot.store.tables import MemoryRow

_FEWEST_FINDINGS = 4


@dataclass(frozen=True, slots=True)
class Outcome:
    outcome: str
    """fixed, dismissed or ignored"""
    repo: str | None
    conversation: str | None
    kind: str
    memory_ids: tuple[str, ...]
    at: datetime


def at_merges(db: Session, since: datetime | None = None) -> list[Outcome]:
    """A finding whose code left the change was neither acted on nor ignored, so it is not counted."""
    return [
        Outcome(fate.state, fate.repo, fate.conversation, fate.finding.kind, fate.finding.memory_ids, at)
        for fate in fates.having_had(db, "merged", since)
        if fate.state in ("fixed", "dismissed", "ignored") and (at := fate.merged_at)
    ]


def ignored_rules(db: Session) -> dict[str, str]:
    """By memory id, the evidence that most of a rule's findings are merged as they are.

    Only merges since a person last confirmed the rule count, so Keep clears it.
    """
    outcomes = at_merges(db)
    cited = {int(key[1:]) for each in outcomes for key in each.memory_ids}
    alive = select(MemoryRow).where(col(MemoryRow.id).in_(cited), col(MemoryRow.forgotten_by).is_(None))
    confirmed = {f"M{memory.id}": memory.confirmed_at for memory in db.exec(alive)}
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for each in outcomes:
        for key in (key for key in each.memory_ids if key in confirmed and each.at >= confirmed[key]):
            tallies[key][each.outcome] += 1
    return {
        key: f"{tally['ignored']} of its {tally.total()} findings were merged with no fix and no dismissal."
        for key, tally in tallies.items()
        if tally.total() >= _FEWEST_FINDINGS and tally["ignored"] > tally.total() / 2
    }
