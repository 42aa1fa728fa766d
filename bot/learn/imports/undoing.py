"""The record of each recent import, and taking one back as a whole."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Row, bindparam
from sqlmodel import Session, col, delete, func, insert, select, update

from bot.errors import NotAllowed, Refused
from bot.learn.imports import following
from bot.learn.imports.changes import Plan
from bot.memory.actors import Actor, id_of
from bot.memory.forgetting import Forgotten, drop_copies, take_back
from bot.memory.records import Scope
from bot.memory.rows import wording_hash
from bot.memory.words import count
from bot.store import state
from bot.store.ledger import signal
from bot.store.tables import FindingRow, HistoryRow, MemoryRow, StateRow

# Changing thousands of memories in a few statements, since every other writer waits meanwhile.


Values = dict[str, Any]
_IDS_AT_ONCE = 5000


def _chunks(numbers: Sequence[int]) -> Iterator[Sequence[int]]:
    return (numbers[start : start + _IDS_AT_ONCE] for start in range(0, len(numbers), _IDS_AT_ONCE))


def fetch(db: Session, numbers: Sequence[int]) -> dict[int, Row[Any]]:
    db.flush()
    queries = (select(MemoryRow).where(col(MemoryRow.id).in_(chunk)) for chunk in _chunks(numbers))
    return {row.id: row for query in queries for row in db.connection().execute(query).all()}


def load(db: Session, numbers: Sequence[int]) -> dict[int, Values]:
    return {number: row._asdict() for number, row in fetch(db, numbers).items()}


def add(db: Session, rows: Sequence[Values]) -> None:
    if rows:
        db.connection().execute(insert(MemoryRow), _touched(db, rows))


def change(db: Session, rows: Sequence[Values]) -> None:
    """Each holds an id and the same columns to set."""
    if rows:
        values = _touched(db, rows)
        for row in values:
            row["number"] = row.pop("id")
        db.connection().execute(update(MemoryRow).where(col(MemoryRow.id) == bindparam("number")), values)


def _touched(db: Session, rows: Sequence[Values]) -> list[Values]:
    """Raises their revision, so that every process's catalog reloads them."""
    revision = (db.exec(select(func.max(MemoryRow.revision))).one() or 0) + 1
    signal(db, "memory")
    return [row | {"revision": revision} for row in rows]


def log(db: Session, events: Sequence[Values]) -> None:
    if events:
        db.connection().execute(
            insert(HistoryRow), [{"before": None, "after": None} | each for each in events]
        )


def take_back_all(db: Session, rows: Sequence[Values], person: str, now: datetime) -> None:
    """Erases them in bulk. One that a finding cites needs the slower `take_back`, which cleans that too."""
    if not rows:
        return
    cited = {memory_id for ids in db.exec(select(FindingRow.memory_ids)) for memory_id in ids}
    for row in rows:
        if f"M{row['id']}" in cited:
            take_back(db, db.get_one(MemoryRow, row["id"]), person, now)
    rest = [row for row in rows if f"M{row['id']}" not in cited]
    blank = MemoryRow(type="", text="", author="", created_at=now, confirmed_at=now, forgotten_by=person)
    columns = blank.model_dump(exclude={"indexed_version"})
    change(db, [columns | {"id": row["id"], "version": row["version"] + 1} for row in rest])
    for chunk in _chunks([row["id"] for row in rest]):
        db.exec(delete(HistoryRow).where(col(HistoryRow.memory_id).in_(chunk)))
    signal(db, "erased")


# Receipts.

MOVED = "moved with its file"
_KEPT = 50
_MOMENTS = ("created_at", "confirmed_at", "snoozed_until", "digested_at")
_PLACE = ("paths", "language", "source", "import_key", "import_hash")
_CONTENT = ("hashes", "rationale", "repo", "paths", "language", "conversation", "check", "pinned", "disabled")


class Receipt(BaseModel):
    number: int = 0
    person: str
    at: datetime
    summary: str
    repo: str | None = None
    """Set when a whole repository was learned or synced."""
    conversation: str | None = None
    syncing: bool = False
    began_following: bool = False
    added: list[int] = []
    fingerprints: dict[int, str] = {}
    """How the import left each memory. One that differs now holds someone's later work."""
    edited: list[Values] = []
    """Each memory's former place. Its former text is in its history, where forgetting reaches it."""
    removed: list[Values] = []
    states: dict[str, following.FileState | None] = {}


@dataclass(frozen=True, slots=True)
class Undone:
    removed: int
    restored: int
    kept: tuple[str, ...]
    """The memories that someone has changed since, which stay as they are."""

    def summary(self) -> str:
        parts = [f"{count(self.removed, 'memory', 'memories')} removed"]
        parts += [f"{self.restored:,} put back as before"] * bool(self.restored)
        parts += [f"{len(self.kept):,} kept because changed since"] * bool(self.kept)
        return ", ".join(parts)


def receipt_of(plan: Plan, removed: Sequence[Values], person: str, now: datetime) -> Receipt:
    rows = (plan.before[memory.number]._mapping for memory, _ in plan.edit)
    edited = [{name: row[name] for name in ("id", *_PLACE)} for row in rows]
    copies = [{name: value for name, value in row.items() if value} for row in removed]
    return Receipt(person=person, at=now, summary=plan.summary(), edited=edited, removed=copies)


def keep_receipt(db: Session, receipt: Receipt, saved: Collection[Row[Any]]) -> int:
    receipt.number = int(state.get(db, "imports").get("last", 0)) + 1
    receipt.fingerprints = {row.id: _fingerprint(db, row._mapping) for row in saved}
    db.exec(delete(StateRow).where(col(StateRow.key) == f"import:{receipt.number - _KEPT}"))
    drop_copies(db, {row.hashes[-1] for row in saved})
    state.put(db, "imports", {"last": receipt.number})
    _save(db, receipt)
    return receipt.number


def recent_imports(db: Session) -> list[Receipt]:
    """Those that can be undone, the latest first. The caller must check who may see each."""
    last = state.get(db, "imports").get("last", 0)
    return [receipt for number in range(last, max(0, last - _KEPT), -1) if (receipt := _receipt(db, number))]


def undo(db: Session, number: int, actor: Actor, now: datetime) -> Undone:
    actor.require("import")
    receipt = _receipt(db, number)
    if not receipt:
        raise Refused(
            f"Import {number} was undone already, or is not among the last {_KEPT}. Nothing changed."
        )
    if id_of(receipt.person) != actor.id and "forget" not in actor.rights:
        raise NotAllowed(
            "Only whoever imported it, and the people that an admin named, may undo it. Ask them."
        )
    rows = load(db, [*receipt.added, *(place["id"] for place in receipt.edited)])
    live = {key: row for key, row in rows.items() if not row["forgotten_by"]}
    places = {(row.get("repo"), row.get("conversation")) for row in (*live.values(), *receipt.removed)}
    for repo, conversation in places:
        actor.require_scope(Scope(repo, conversation=conversation))
    changed = {key for key, row in live.items() if _fingerprint(db, row) != receipt.fingerprints[key]}
    untouched = {key: row for key, row in live.items() if key not in changed}

    restored = _revert(db, receipt, untouched) + _revive(db, receipt.removed, actor.signature, now)
    added = [untouched[key] for key in receipt.added if key in untouched]
    take_back_all(db, added, actor.signature, now)
    following.save_file_states(db, receipt.states)
    if receipt.began_following:
        following.set_learned(db, Scope(receipt.repo, conversation=receipt.conversation), False)
    else:
        following.pass_over(db, [(row["import_key"], row["import_hash"]) for row in added if receipt.repo])
    db.exec(delete(StateRow).where(col(StateRow.key) == f"import:{number}"))
    return Undone(len(added), restored, tuple(f"M{key}" for key in sorted(changed)))


def _revert(db: Session, receipt: Receipt, rows: dict[int, Values]) -> int:
    """The import's own history goes with it, so that an earlier import can be undone next."""
    places = {place["id"]: place for place in receipt.edited if place["id"] in rows}
    own = select(HistoryRow).where(HistoryRow.at == receipt.at, col(HistoryRow.action).in_(("edited", MOVED)))
    events = {
        each.memory_id: each for each in db.exec(own.order_by(col(HistoryRow.id))) if each.memory_id in places
    }
    changes = []
    for key, event in events.items():
        row = rows[key]
        words = {name: row[name] for name in ("text", "hashes", "cues")}
        if event.before:
            words = {"text": event.before, "hashes": row["hashes"][:-1], "cues": None}
        changes.append(places[key] | words | {"version": row["version"] + 1})
        db.delete(event)
    change(db, changes)
    return len(changes)


def _revive(db: Session, copies: Sequence[Values], person: str, now: datetime) -> int:
    gone = Forgotten(db)
    wanted = [row for row in copies if not gone.bars_import(row["text"], row.get("conversation"))]
    erased = load(db, [row["id"] for row in wanted])
    blank = MemoryRow(type="", text="", author="", created_at=now, confirmed_at=now).model_dump()
    rows: list[Values] = [
        blank | row | {name: datetime.fromisoformat(row[name]) for name in _MOMENTS if name in row}
        for row in wanted
    ]
    for row in rows:
        del row["indexed_version"]
    change(db, [row | {"version": erased[row["id"]]["version"] + 1} for row in rows])
    log(db, [{"memory_id": row["id"], "action": "imported", "person": person, "at": now} for row in rows])
    return len(rows)


def _fingerprint(db: Session, row: Mapping[Any, Any]) -> str:
    return wording_hash(db, repr([row[name] for name in _CONTENT]))[:12]


def _receipt(db: Session, number: int) -> Receipt | None:
    row = db.get(StateRow, f"import:{number}")
    return Receipt.model_validate(row.value) if row else None


def _save(db: Session, receipt: Receipt) -> None:
    state.put(db, f"import:{receipt.number}", receipt.model_dump(mode="json"))
    numbers = {*state.get(db, "imports-with-copies").get("numbers", [])} - {receipt.number}
    numbers |= {receipt.number} if receipt.removed else set()
    state.put(db, "imports-with-copies", {"numbers": sorted(numbers)[-_KEPT:]})
