"""Bringing the ledger in line with an imported file: a plan to preview, then one transaction."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from difflib import SequenceMatcher

from sqlmodel import Session, col, select

from bot.errors import Refused
from bot.memory import editing
from bot.memory.actors import Actor
from bot.memory.forgetting import Forgotten, take_back
from bot.memory.imports.files import Entry, ImportFile
from bot.memory.listing import markdown_rule
from bot.memory.records import Memory, Scope
from bot.memory.rows import to_memory, touch, wording, wording_hash
from bot.memory.words import count
from bot.store.tables import HistoryRow, MemoryRow

_STILL_THE_SAME_RULE = 0.6


@dataclass(slots=True)
class Plan:
    add: list[Entry] = field(default_factory=list)
    edit: list[tuple[Memory, Entry]] = field(default_factory=list)
    remove: list[Memory] = field(default_factory=list)
    unchanged: int = 0
    forgotten: int = 0
    saved: list[Memory] = field(default_factory=list)
    """What was added or edited, once the plan is applied."""

    @property
    def changes(self) -> int:
        return len(self.add) + len(self.edit) + len(self.remove)

    def summary(self) -> str:
        parts = [
            count(len(self.add), "new memory", "new memories"),
            self.edit and f"{len(self.edit):,} edited",
            self.remove and f"{len(self.remove):,} removed",
            self.unchanged and f"{self.unchanged:,} already stored",
            self.forgotten and f"{self.forgotten:,} left out because forgotten earlier",
        ]
        return ", ".join(part for part in parts if isinstance(part, str))

    def preview(self) -> list[str]:
        return [
            *(f"Remove {memory.id}: {memory.text}" for memory in self.remove),
            *(f"Edit {memory.id} ({entry.draft.source}): {entry.draft.text}" for memory, entry in self.edit),
            *(f"Add ({_about(entry)}): {entry.draft.text}" for entry in self.add),
        ]


def _about(entry: Entry) -> str:
    scope = entry.draft.scope
    return ", ".join(
        filter(None, [entry.draft.source, scope.repo or "whole team", *scope.paths, scope.language])
    )


def plan(db: Session, file: ImportFile, actor: Actor) -> Plan:
    actor.require("import")
    for scope in {entry.draft.scope for entry in file.entries}:
        actor.require_scope(scope)
    stored: dict[tuple[str, str, Scope], list[int]] = defaultdict(list)
    followed: dict[str | None, Memory] = {}
    tended: set[str] = set()
    exported: set[str] = set()
    for row in db.connection().execute(select(MemoryRow).where(col(MemoryRow.forgotten_by).is_(None))):
        memory = to_memory(row)
        if file.key and actor.viewer.sees(memory):
            exported.add(wording(markdown_rule(memory)))
        if file.key and row.import_key == file.key:
            followed[row.import_hash] = memory
            if row.pinned or row.check or wording_hash(db, row.text) != row.import_hash:
                tended.add(memory.id)
            continue
        for mark in set(row.hashes):
            stored[mark, memory.type, memory.scope].append(row.id)
    if not (file.entries or followed):
        raise Refused(
            "No rules were found in that file. Write each rule as a bullet or a sentence of its own."
        )

    result, gone, seen = Plan(), Forgotten(db), set()
    for entry in file.entries:
        draft, mark = entry.draft, wording_hash(db, entry.draft.text)
        # An export may hold two memories that read alike. Their ids tell them apart.
        identity = (mark, draft.type, draft.scope, _number(entry))
        known = followed.pop(mark, None)
        if known and known.scope.paths != draft.scope.paths and known.version == 1:
            result.edit.append((known, entry))
        elif known or identity in seen or stored[identity[:3]] or wording(draft.text) in exported:
            result.unchanged += 1
        elif gone.bars_import(draft.text, draft.scope.conversation):
            result.forgotten += 1
        else:
            result.add.append(entry)
        seen.add(identity)
    # What a person has reworded, pinned or given a check here is no longer the file's to change.
    _follow_edits(result, [memory for memory in followed.values() if memory.id not in tended])
    for memory in result.remove:
        actor.require_forget(memory)
    return result


def _follow_edits(result: Plan, vanished: Sequence[Memory]) -> None:
    """A rule that left the file was edited if a new one reads much like it, and otherwise removed."""
    for memory in vanished:
        before = SequenceMatcher(autojunk=False, b=memory.text.lower().split())
        best, likeness = None, _STILL_THE_SAME_RULE
        for entry in result.add:
            before.set_seq1(entry.draft.text.lower().split())
            if before.quick_ratio() >= likeness and before.ratio() >= likeness:
                best, likeness = entry, before.ratio()
        if best:
            result.add.remove(best)
            result.edit.append((memory, best))
        else:
            result.remove.append(memory)


def apply(db: Session, file: ImportFile, actor: Actor, now: datetime, *, restore: bool) -> Plan:
    """With `restore`, a row's own id, author, dates and history are trusted and kept."""
    result = plan(db, file, actor)
    rows = []
    for memory in result.remove:
        take_back(db, db.get_one(MemoryRow, memory.number), actor.signature, now)
    for memory, entry in result.edit:
        row = db.get_one(MemoryRow, memory.number)
        editing.reword(db, row, entry.draft.text, actor.signature, now)
        row.paths, row.source = list(entry.draft.scope.paths), entry.draft.source
        row.import_hash = wording_hash(db, entry.draft.text)
        row.version += 1
        rows.append(row)

    numbers = _numbers(editing.next_number(db), result.add, restore)
    renamed = {entry.record.id: f"M{number}" for entry, number in zip(result.add, numbers, strict=True)}
    history = []
    for entry, number in zip(result.add, numbers, strict=True):
        record = entry.record
        row = editing.new_row(db, number, entry.draft, actor.signature, now)
        row.pinned, row.disabled = record.pinned, record.disabled
        if row.rule and re.fullmatch(r"M\d+", row.rule):
            row.rule = renamed.get(row.rule)
        events = []
        if restore:
            row.sqlmodel_update(record.use.model_dump())
            row.author, row.created_at = record.author or row.author, record.created_at or now
            row.confirmed_at, row.import_key = record.confirmed_at or row.created_at, record.import_key
            events = [HistoryRow(memory_id=number, **event.model_dump()) for event in record.history]
            earlier = [event.before for event in events if event.action == "edited" and event.before]
            row.hashes = [*(wording_hash(db, text) for text in earlier), *row.hashes]
        row.import_key = file.key or row.import_key
        row.import_hash = row.hashes[-1] if row.import_key else None
        history += events or [HistoryRow(memory_id=number, action="imported", person=actor.signature, at=now)]
        rows.append(row)
    touch(db, *rows)
    db.add_all([*rows, *history])
    result.saved = [to_memory(row) for row in rows]
    return result


def _number(entry: Entry) -> int | None:
    found = re.fullmatch(r"M([1-9][0-9]{0,7})", str(entry.record.id))
    return int(found[1]) if found else None


def _numbers(first_free: int, entries: Sequence[Entry], restore: bool) -> list[int]:
    """A new install keeps an export's ids, which people and Slack messages still quote."""
    wanted = [number for entry in entries if (number := _number(entry))]
    if restore and first_free == 1 and len(set(wanted)) == len(entries):
        return wanted
    return list(range(first_free, first_free + len(entries)))
