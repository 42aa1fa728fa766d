"""A memory with its history and use."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlmodel import Session, col, select

from bot.memory.actors import Actor
from bot.memory.json_export import Event, Use, memory_json
from bot.memory.records import Viewer
from bot.memory.rows import live_row, missing, to_memory
from bot.memory.words import count, day
from bot.store.tables import HistoryRow, MemoryRow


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
