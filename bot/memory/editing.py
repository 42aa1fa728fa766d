"""Changes to memory. Each runs inside one ledger write, checks the actor's rights and keeps history."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import datetime, timedelta

from sqlmodel import Session, func, select

from bot.checks.types import Check
from bot.errors import NotAllowed, Refused
from bot.kinds import Severity
from bot.memory.actors import Actor, name_of
from bot.memory.drafts import Draft, clean, clean_note, clean_scope, clean_text
from bot.memory.records import Memory, Scope
from bot.memory.rows import live_row, missing, to_memory, touch, wording_hash
from bot.memory.words import day, scope_words
from bot.store import state
from bot.store.tables import HistoryRow, MemoryRow

SNOOZE_DAYS = 30
RESERVED_IDS = "committed ids"
"""The state document with the ids that the rules of committed memory files go by here."""


def visible_row(db: Session, memory_id: str, actor: Actor) -> MemoryRow:
    """A memory that the actor may not see is reported exactly like one that does not exist."""
    row = live_row(db, memory_id)
    if row is None or not actor.viewer.sees(to_memory(row)):
        raise missing(memory_id)
    return row


def log(
    db: Session, row: MemoryRow, action: str, person: str, now: datetime,
    before: str | None = None, after: str | None = None,
) -> None:  # fmt: skip
    db.add(HistoryRow(memory_id=row.id, action=action, person=person, at=now, before=before, after=after))


def next_number(db: Session) -> int:
    """Tombstones keep their rows, so no id is ever used twice."""
    return (
        max([db.exec(select(func.max(MemoryRow.id))).one() or 0, *state.get(db, RESERVED_IDS).values()]) + 1
    )


def new_row(db: Session, number: int, draft: Draft, author: str, now: datetime) -> MemoryRow:
    row = MemoryRow(
        id=number,
        type=draft.type,
        text=draft.text,
        rationale=draft.rationale,
        author=author,
        source=draft.source,
        source_url=draft.source_url,
        kind=draft.kind,
        rule=draft.rule,
        check=asdict(draft.check) if draft.check else None,
        finding_id=draft.finding,
        code=draft.code,
        said_by=draft.said_by,
        until=draft.until,
        severity=draft.severity,
        cues=list(draft.cues) or None,
        synthetic=draft.synthetic,
        created_at=now,
        confirmed_at=now,
        hashes=[wording_hash(db, draft.text)],
    )
    _place(row, draft.scope)
    return row


def insert(db: Session, drafts: Sequence[Draft], author: str, now: datetime) -> list[Memory]:
    """Save drafts that are already clean and permitted."""
    first = next_number(db)
    rows = [new_row(db, first + offset, draft, author, now) for offset, draft in enumerate(drafts)]
    touch(db, *rows)
    db.add_all(rows)
    for row in rows:
        log(db, row, "created", author, now)
    return [to_memory(row) for row in rows]


def create(db: Session, draft: Draft, actor: Actor, now: datetime) -> Memory:
    draft = clean(draft)
    actor.require_scope(draft.scope)
    if draft.type == "mute" and (same := _mutes_like(db, draft.kind, draft.scope)):
        same[0].until = draft.until
        set_disabled(db, f"M{same[0].id}", False, actor, now)
        return keep(db, f"M{same[0].id}", actor, now)
    return insert(db, [draft], actor.signature, now)[0]


def _mutes_like(db: Session, kind: str | None, scope: Scope) -> list[MemoryRow]:
    rows = db.exec(select(MemoryRow).where(MemoryRow.type == "mute", MemoryRow.kind == kind))
    return [row for row in rows if to_memory(row).scope == scope]


def mark_confirmed(db: Session, row: MemoryRow, now: datetime) -> Memory:
    row.confirmed_at = now
    row.times_rejected = row.times_hidden = row.quiet_reviews = 0
    row.snoozed_until = row.digested_at = row.paths_gone = None
    touch(db, row)
    return to_memory(row)


def keep(db: Session, memory_id: str, actor: Actor, now: datetime) -> Memory:
    row = visible_row(db, memory_id, actor)
    log(db, row, "confirmed", actor.signature, now)
    if row.until and row.until <= now:
        actor.require_change(to_memory(row))
        set_until(db, row, None, actor.signature, now)
    return mark_confirmed(db, row, now)


def reword(db: Session, row: MemoryRow, text: str, person: str, now: datetime) -> None:
    if text != row.text:
        log(db, row, "edited", person, now, row.text, text)
        row.text, row.hashes, row.cues = text, [*row.hashes, wording_hash(db, text)], None
        row.version += 1
    mark_confirmed(db, row, now)


def edit(
    db: Session, memory_id: str, text: str, actor: Actor, now: datetime,
    *, rationale: str | None = None,
) -> Memory:  # fmt: skip
    """A rationale of None is left as it is."""
    row = _changeable(db, memory_id, actor)
    if rationale is not None and (cleaned := clean_note(rationale)) != row.rationale:
        log(db, row, "changed the rationale", actor.signature, now, row.rationale, cleaned)
        row.rationale, row.cues = cleaned, None
        row.version += 1
    if (text := clean_text(text)) == row.text:
        log(db, row, "confirmed", actor.signature, now)
    before = to_memory(row)
    reword(db, row, text, actor.signature, now)
    if before.check and before.check.by_name:
        # Only now, since few edits need the reader of rules and every review imports this module.
        from bot.checks.by_name.derive import after_rewording

        return set_check(db, memory_id, after_rewording(before.check, before.text, text), actor, now)
    return to_memory(row)


def set_until(db: Session, row: MemoryRow, until: datetime | None, person: str, now: datetime) -> None:
    if until != row.until:
        log(
            db, row, f"changed the end date to {day(until)}" if until else "removed the end date", person, now
        )
        row.until, row.version = until, row.version + 1
        touch(db, row)


def set_severity(
    db: Session, memory_id: str, severity: Severity | None, actor: Actor, now: datetime
) -> Memory:
    row = _changeable(db, memory_id, actor)
    memory = to_memory(row)
    if severity != memory.severity:
        clean(Draft(memory.text, memory.type, kind=memory.kind, severity=severity))
        log(db, row, "changed the severity", actor.signature, now, memory.severity, severity)
        row.severity, row.version = severity, row.version + 1
    return mark_confirmed(db, row, now)


def rescope(db: Session, memory_id: str, scope: Scope, actor: Actor, now: datetime) -> Memory:
    row = _changeable(db, memory_id, actor)
    before = to_memory(row)
    scope = clean_scope(replace(scope, conversation=row.conversation))
    if scope.repo != before.scope.repo:
        actor.require_scope(scope)
    if before.check and scope.language not in (None, before.check.language):
        raise Refused(
            f"{before.id} has a {before.check.language} check. Keep that language, or remove the check."
        )
    if scope != before.scope:
        if scope.repo != row.repo:
            row.cues = None  # They may name the other repository's code.
        if scope.paths != before.scope.paths:
            row.code = None  # The person has picked a place for an exception that covered some code only.
        _place(row, scope)
        row.version += 1
        places = scope_words(before), scope_words(to_memory(row))
        log(db, row, "changed the scope", actor.signature, now, *places)
    return mark_confirmed(db, row, now)


def share(db: Session, memory_id: str, actor: Actor, now: datetime) -> Memory:
    row = visible_row(db, memory_id, actor)
    memory = to_memory(row)
    if row.conversation is None:
        return memory
    if not actor.wrote(memory):
        raise NotAllowed(
            f"Only {name_of(row.author)} can share {memory.id}, since they taught it in private. Ask them."
        )
    actor.require_scope(replace(memory.scope, conversation=None))
    # The author shares the rule as it stands: not its earlier wordings, nor the way to the conversation.
    for entry in db.exec(select(HistoryRow).where(HistoryRow.memory_id == row.id)):
        db.delete(entry)
    row.conversation, row.source, row.source_url = None, "a private conversation", None
    row.cues = None  # They may hold words from the other private rules that they were written with.
    if row.type == "exception" and row.finding_id:
        row.rationale = None  # It describes the private finding.
    row.version += 1
    log(db, row, "shared with the team", actor.signature, now)
    return mark_confirmed(db, row, now)


def set_check(db: Session, memory_id: str, check: Check | None, actor: Actor, now: datetime) -> Memory:
    row = _changeable(db, memory_id, actor)
    memory = to_memory(row)
    clean(Draft(memory.text, memory.type, kind=memory.kind, check=check))
    if check != memory.check:
        before = memory.check.pattern if memory.check else None
        log(db, row, "changed the check", actor.signature, now, before, check.pattern if check else None)
        row.check = asdict(check) if check else None
        row.version += 1
    return mark_confirmed(db, row, now)


def set_pinned(db: Session, memory_id: str, pinned: bool, actor: Actor, now: datetime) -> Memory:
    row = _changeable(db, memory_id, actor)
    if row.pinned != pinned:
        row.pinned = pinned
        log(db, row, "pinned" if pinned else "unpinned", actor.signature, now)
        touch(db, row)
    return to_memory(row)


def set_disabled(db: Session, memory_id: str, disabled: bool, actor: Actor, now: datetime) -> Memory:
    row = _changeable(db, memory_id, actor)
    # Disabling a rule does all that forgetting it would. Disabling a mute only shows more.
    if disabled and row.type != "mute":
        actor.require_forget(to_memory(row))
    # Imports and release 0.1 could store one mute twice, and the copy would go on hiding findings.
    rows = _mutes_like(db, row.kind, to_memory(row).scope) if disabled and row.type == "mute" else [row]
    for each in (each for each in rows if each.disabled != disabled):
        each.disabled = disabled
        each.version += 1
        log(db, each, "disabled" if disabled else "enabled", actor.signature, now)
        touch(db, each)
    return to_memory(row)


def snooze(db: Session, memory_id: str, actor: Actor, now: datetime) -> Memory:
    row = visible_row(db, memory_id, actor)
    row.snoozed_until = now + timedelta(days=SNOOZE_DAYS)
    log(db, row, "snoozed", actor.signature, now)
    return to_memory(row)


def set_source_url(db: Session, memory_id: str, url: str) -> None:
    """For a source that exists only once the memory does, such as its confirmation in Slack."""
    if row := live_row(db, memory_id):
        row.source_url = url
        touch(db, row)


def _changeable(db: Session, memory_id: str, actor: Actor) -> MemoryRow:
    row = visible_row(db, memory_id, actor)
    actor.require_change(to_memory(row))
    return row


def _place(row: MemoryRow, scope: Scope) -> None:
    row.repo, row.paths = scope.repo, list(scope.paths)
    row.language, row.conversation = scope.language, scope.conversation
