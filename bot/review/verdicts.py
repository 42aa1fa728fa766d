"""A verdict, what it left in memory, and reading both back from the ledger."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, cast

from sqlmodel import Session, col, select

from bot.kinds import Reason
from bot.memory.globs import escape_glob
from bot.memory.records import Memory
from bot.memory.rows import live_row, to_memory
from bot.review.findings import Finding
from bot.store.queries import among
from bot.store.tables import VerdictRow

Reach = Literal["change", "code", "place"]
"""How far a rejection holds. `change`: on this change only, and it never counts towards a mute. `code`: on
that code, wherever it is reviewed in its repository. `place`: as `code`, and a note also excuses its `paths`.
"""

REASON_WORDS: dict[Reason, str] = {
    "false_positive": "false positive",
    "too_obvious": "too obvious",
    "performance_not_critical": "performance is not critical here",
    "not_relevant": "not relevant",
    "security_concern": "security concern",
    "other": "another reason",
}


STILL_RAISED = "This finding is serious, so no exception hides it: other code like it will still raise it."


@dataclass(frozen=True, slots=True)
class Verdict:
    verdict: Literal["accept", "reject"]
    reason: Reason | None = None
    note: str | None = None
    paths: tuple[str, ...] | None = None
    """Where what is retained applies. None is the default: an exception's folder, or everywhere."""
    until: datetime | None = None
    """When the exception that a note makes stops applying."""
    reach: Reach = "place"
    said_by: str | None = None
    """Whose words the note is, when someone else gives the verdict."""


@dataclass(frozen=True, slots=True)
class Effect:
    created: Memory | None = None
    confirmed: tuple[Memory, ...] = ()
    mute: Memory | None = None
    verdict: int | None = field(default=None, compare=False)
    """The id of the verdict's row. A new verdict gets a new one, so an Undo can name the one beside it."""

    @property
    def memories(self) -> list[Memory]:
        return [memory for memory in (self.created, *self.confirmed, self.mute) if memory]


@dataclass(frozen=True, slots=True)
class Standing:
    """A verdict that is in force."""

    person: str
    verdict: Verdict
    effect: Effect

    @property
    def id(self) -> int | None:
        return self.effect.verdict


def standing(db: Session, numbers: Sequence[int]) -> list[Standing]:
    query = select(VerdictRow).where(
        among(VerdictRow.finding, numbers), VerdictRow.finding == VerdictRow.click
    )
    return [
        Standing(click.person, verdict_of(click), effect_of(db, click))
        for click in db.exec(query.order_by(col(VerdictRow.id)))
    ]


def verdict_of(click: VerdictRow) -> Verdict:
    reason = next((known for known in REASON_WORDS if known == click.reason), None)
    verdict = Verdict("accept" if click.verdict == "accept" else "reject", reason, click.note)
    return replace(verdict, reach=cast(Reach, click.reach))


def effect_of(db: Session, click: VerdictRow) -> Effect:
    def load(key: int | str | None) -> Memory | None:
        row = live_row(db, str(key)) if key else None
        return to_memory(row) if row else None

    return Effect(
        load(click.created), tuple(filter(None, map(load, click.confirmed))), load(click.mute), click.id
    )


def default_paths(findings: Sequence[Finding]) -> tuple[str, ...]:
    """Each finding's folder. A file at the top stands for itself, since its folder is everything."""
    globs = []
    for path in (escape_glob(finding.path) for finding in findings if finding.path):
        folder = path.rpartition("/")[0]
        globs.append(f"{folder}/**" if folder else f"/{path}")
    return tuple(dict.fromkeys(globs))
