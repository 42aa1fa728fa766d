"""Bringing the ledger in line with imported files: a plan to preview, then one transaction."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime

from sqlmodel import Session

from bot.learn.imports import following, undoing
from bot.learn.imports.changes import Plan as Plan
from bot.learn.imports.comparing import Comparison, exported_number
from bot.learn.imports.entries import Entry, ImportFile, ImportSet, Selection
from bot.memory import editing
from bot.memory.actors import Actor
from bot.memory.drafts import Draft
from bot.memory.json_export import Record, Use
from bot.memory.rows import to_memory, wording_hash

# A change in the file confirms the rule as a person's edit does, which clears the digest's evidence.
_CONFIRMED = Use().model_dump(exclude={"times_recalled", "times_cited"})
_FROM_DRAFT = ("type", "text", "rationale", "source", "source_url", "kind", "rule", "synthetic", "said_by",
               "until", "severity", "code")  # fmt: skip


def plan(
    db: Session, file: ImportFile | ImportSet, actor: Actor,
    *, selection: Selection | None = None, syncing: bool = False,
) -> Plan:  # fmt: skip
    """`syncing` is for a run that nobody previews: a statement that was passed over before stays out."""
    files = file if isinstance(file, ImportSet) else ImportSet([file])
    actor.require("import")
    scopes = {entry.draft.scope for each in files.files for entry in each.entries}
    for scope in scopes | ({files.repository} if files.repository else set()):
        actor.require_scope(scope)
    result = Comparison(db, files, actor, selection or Selection(), syncing).plan()
    for scope in {entry.draft.scope for entry in result.add} - scopes:
        actor.require_scope(scope)
    for memory in result.remove:
        actor.require_forget(memory)
    return result


def apply(
    db: Session, file: ImportFile | ImportSet, actor: Actor, now: datetime,
    *, restore: bool, selection: Selection | None = None, syncing: bool = False,
) -> Plan:  # fmt: skip
    """With `restore`, a row's own id, author, dates and history are trusted and kept."""
    result = plan(db, file, actor, selection=selection, syncing=syncing)
    removed = [result.before[memory.number]._asdict() for memory in result.remove]
    receipt = undoing.receipt_of(result, removed, actor.signature, now)
    undoing.take_back_all(db, removed, actor.signature, now)
    undoing.change(
        db, [{"id": each.number, "import_key": key, "source": at} for each, key, at in result.relink]
    )
    _edit(db, result, actor.signature, now)
    rows = _add(db, result, actor.signature, now, restore)

    receipt.added = [row["id"] for row in rows]
    numbers = [*(memory.number for memory, _ in result.edit), *receipt.added]
    saved = undoing.fetch(db, numbers)
    result.saved = [to_memory(saved[number]) for number in numbers]
    receipt.states = following.save_file_states(db, result.states)
    receipt.syncing = syncing
    if isinstance(file, ImportSet) and (scope := file.repository):
        receipt.repo, receipt.conversation = scope.repo, scope.conversation
        receipt.began_following = bool(scope.repo) and following.set_learned(db, scope, True)
    if result.changes:
        result.number = undoing.keep_receipt(db, receipt, saved.values())
    return result


def _edit(db: Session, result: Plan, person: str, now: datetime) -> None:
    changes, events = [], []
    for memory, entry in result.edit:
        draft, hashed = entry.draft, wording_hash(db, entry.draft.text)
        before, reworded = result.before[memory.number], draft.text != memory.text
        changes.append(_CONFIRMED | {
            "id": memory.number, "text": draft.text, "source": draft.source, "confirmed_at": now,
            "paths": list(draft.scope.paths), "language": draft.scope.language, "version": memory.version + 1,
            "import_key": entry.key, "import_hash": hashed,
            "hashes": before.hashes + [hashed] * reworded, "cues": None if reworded else before.cues,
        })  # fmt: skip
        event = {"action": "edited", "before": memory.text, "after": draft.text} if reworded else {}
        events.append(
            {"memory_id": memory.number, "action": undoing.MOVED, "person": person, "at": now} | event
        )
    undoing.change(db, changes)
    undoing.log(db, events)


def _add(db: Session, result: Plan, person: str, now: datetime, restore: bool) -> list[undoing.Values]:
    numbers = _numbers(editing.next_number(db), result.add, restore)
    renamed = {entry.record.id: f"M{number}" for entry, number in zip(result.add, numbers, strict=True)}
    # Plain values, since building a row object for each takes ten times as long.
    blank = editing.new_row(db, 0, Draft(""), person, now).model_dump()
    rows, history = [], []
    for entry, number in zip(result.add, numbers, strict=True):
        draft, record = entry.draft, entry.record
        row = blank | {name: getattr(draft, name) for name in _FROM_DRAFT}
        row |= {name: getattr(draft.scope, name) for name in ("repo", "language", "conversation")}
        row |= {
            "id": number, "paths": list(draft.scope.paths), "hashes": [wording_hash(db, draft.text)],
            "check": asdict(draft.check) if draft.check else None, "import_key": entry.key,
            "pinned": record.pinned, "disabled": record.disabled, "cues": list(draft.cues) or None,
        }  # fmt: skip
        if draft.rule and re.fullmatch(r"M\d+", draft.rule):
            row["rule"] = renamed.get(draft.rule)
        events = _restore(db, row, record) if restore and not entry.key else []
        row["import_hash"] = row["hashes"][-1] if row["import_key"] else None
        events = events or [{"action": "imported", "person": person, "at": now}]
        row["imported"] = events[0]["action"] == "imported"
        history += [event | {"memory_id": number} for event in events]
        rows.append(row)
    undoing.add(db, rows)
    undoing.log(db, history)
    return rows


def _restore(db: Session, row: undoing.Values, record: Record) -> list[undoing.Values]:
    """Gives the row its exported past, and returns its history."""
    created = record.created_at or row["created_at"]
    earlier = [event.before for event in record.history if event.action == "edited" and event.before]
    row |= record.use.model_dump() | {
        "author": record.author or row["author"],
        "created_at": created,
        "confirmed_at": record.confirmed_at or created,
        "import_key": record.import_key,
        "hashes": [*(wording_hash(db, text) for text in earlier), *row["hashes"]],
    }
    return [event.model_dump() for event in record.history]


def _numbers(first_free: int, entries: Sequence[Entry], restore: bool) -> list[int]:
    """A new install keeps an export's ids, which people and Slack messages still quote."""
    wanted = [number for entry in entries if (number := exported_number(entry))]
    if restore and first_free == 1 and len(set(wanted)) == len(entries):
        return wanted
    return list(range(first_free, first_free + len(entries)))
