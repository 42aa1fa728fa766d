"""A memory with its history and use, and its form in JSON. `export` writes it and `import` reads it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field
from sqlmodel import Session, col, select

from bot.checks.types import Check
from bot.kinds import Severity
from bot.memory.actors import Actor
from bot.memory.records import Memory, MemoryType, Viewer
from bot.memory.rows import live_row, missing, to_memory
from bot.memory.words import count, day
from bot.store.tables import HistoryRow, MemoryRow

_Moment = Annotated[
    datetime, AfterValidator(lambda moment: moment if moment.tzinfo else moment.replace(tzinfo=UTC))
]
_Count = Annotated[int, Field(ge=0, le=10**9)]


def _any_case(value: object) -> object:
    return (value.lower() or None) if isinstance(value, str) else value


class Event(BaseModel):
    action: str
    person: str
    at: _Moment
    before: str | None = None
    after: str | None = None


class Use(BaseModel):
    times_recalled: _Count = 0
    times_cited: _Count = 0
    times_rejected: _Count = 0
    times_hidden: _Count = 0
    quiet_reviews: _Count = 0
    paths_gone: str | None = None
    snoozed_until: _Moment | None = None
    digested_at: _Moment | None = None


class Record(BaseModel):
    """One line of an export. Only `text` is required, and unknown fields are ignored."""

    id: str | int | None = None
    type: MemoryType | None = None
    text: str
    rationale: str | None = None
    repo: str | None = None
    paths: list[str] | str | None = None
    language: str | None = None
    conversation: str | None = None
    author: str | None = None
    source: str | None = None
    source_url: str | None = None
    kind: str | None = None
    rule: str | None = None
    check: Check | None = None
    synthetic: bool = False
    pinned: bool = False
    disabled: bool = False
    created_at: _Moment | None = None
    confirmed_at: _Moment | None = None
    said_by: str | None = None
    until: _Moment | None = None
    severity: Annotated[Severity | None, BeforeValidator(_any_case)] = None
    cues: list[str] | None = None
    code: str | None = None
    import_key: str | None = None
    use: Use = Use()
    history: list[Event] = []


def _check_json(check: Check) -> dict[str, Any]:
    return (
        asdict(check)
        if check.by_name
        else {"language": check.language, "pattern": check.pattern, "unless": check.unless}
    )


def memory_json(memory: Memory) -> dict[str, Any]:
    plain = ("id", "type", "text", "rationale", "author", "source", "source_url", "kind", "rule", "synthetic",
             "pinned", "disabled", "version", "said_by", "severity", "code")  # fmt: skip
    return {
        **{name: getattr(memory, name) for name in plain},
        **asdict(memory.scope),
        "check": _check_json(memory.check) if memory.check else None,
        "cues": list(memory.cues),
        "until": memory.until and memory.until.isoformat(),
        "created_at": memory.created_at.isoformat(),
        "confirmed_at": memory.confirmed_at.isoformat(),
    }


class MemoryDetails:
    def __init__(self, row: MemoryRow, history: Sequence[HistoryRow]) -> None:
        self.memory = to_memory(row)
        self.use = Use.model_validate(row, from_attributes=True)
        self.history = [Event.model_validate(entry, from_attributes=True) for entry in history]
        self._import_key = row.import_key

    def as_json(self) -> dict[str, Any]:
        return memory_json(self.memory) | {
            "import_key": self._import_key,
            "use": self.use.model_dump(mode="json"),
            "history": [event.model_dump(mode="json") for event in self.history],
        }

    def use_words(self) -> str:
        use = self.use
        parts = [f"Recalled {count(use.times_recalled, 'time')}", f"cited {count(use.times_cited, 'time')}"]
        if self.memory.type in ("mute", "decision"):
            parts = []
        since = [
            f"{count(use.times_rejected, 'finding')} citing it rejected" if use.times_rejected else "",
            f"{count(use.times_hidden, 'finding')} hidden" if use.times_hidden else "",
        ]
        confirmed = f"last confirmed {day(self.memory.confirmed_at)}"
        words = " · ".join([*parts, confirmed, *(f"{part} since" for part in since if part)])
        return words[0].upper() + words[1:]


def details_if_live(db: Session, memory_id: str, viewer: Viewer) -> MemoryDetails | None:
    row = live_row(db, memory_id)
    if row is None or not viewer.reaches(row.repo, row.conversation):
        return None
    history = select(HistoryRow).where(HistoryRow.memory_id == row.id).order_by(col(HistoryRow.id))
    return MemoryDetails(row, db.exec(history).all())


def details_of(db: Session, memory_id: str, actor: Actor) -> MemoryDetails:
    if found := details_if_live(db, memory_id, actor.viewer):
        return found
    raise missing(memory_id)


def all_details(db: Session, viewer: Viewer) -> list[MemoryDetails]:
    history: dict[int, list[HistoryRow]] = defaultdict(list)
    for entry in db.exec(select(HistoryRow).order_by(col(HistoryRow.id))):
        history[entry.memory_id].append(entry)
    rows = db.exec(select(MemoryRow).where(col(MemoryRow.forgotten_by).is_(None)).order_by(col(MemoryRow.id)))
    return [MemoryDetails(row, history[row.id]) for row in rows if viewer.reaches(row.repo, row.conversation)]
