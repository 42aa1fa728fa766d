"""Making one memory of two that say the same."""

from dataclasses import replace
from datetime import datetime

from sqlmodel import Session, select

from bot.errors import Refused
from bot.kinds import rank
from bot.memory import editing
from bot.memory.actors import Actor
from bot.memory.drafts import clean_cues
from bot.memory.forgetting import take_back
from bot.memory.records import GUIDING, Memory, Scope
from bot.memory.rows import to_memory, touch
from bot.store.tables import MemoryRow


def obstacle(kept: Memory, dropped: Memory) -> str | None:
    """Why a merge would lose something, or show something private."""
    if kept.id == dropped.id:
        return "they are one memory"
    if kept.type not in GUIDING or dropped.type not in GUIDING:
        return "only rules can be merged"
    if (kept.type == "exception") != (dropped.type == "exception"):
        return "one is an exception and the other a rule"
    if kept.scope.conversation != dropped.scope.conversation:
        return "they are not shown to the same people"
    if dropped.in_force and (kept.disabled or (kept.until and kept.until != dropped.until)):
        return f"{kept.id} is disabled or has an end date"
    if any(a and b and a != b for a, b in ((kept.check, dropped.check), (kept.rule, dropped.rule))):
        return "they have different checks"
    if kept.code or dropped.code:
        return "one is an exception for a single piece of code"
    return None if _union(kept.scope, dropped.scope) else "no one scope covers just what they do"


def _union(one: Scope, other: Scope) -> Scope | None:
    for wide, narrow in ((one, other), (other, one)):
        has_paths = not wide.paths or wide.paths == narrow.paths
        if has_paths and wide.repo in (None, narrow.repo) and wide.language in (None, narrow.language):
            return wide
    paths = tuple(dict.fromkeys([*one.paths, *other.paths]))
    if replace(one, paths=()) == replace(other, paths=()) and not any(glob.startswith("!") for glob in paths):
        return replace(one, paths=paths)
    return None


def merge(db: Session, kept_id: str, dropped_id: str, actor: Actor, now: datetime) -> Memory:
    """The first keeps its words, and gains the other's scope, a higher severity, and whatever it lacks."""
    row, other = (editing.visible_row(db, each, actor) for each in (kept_id, dropped_id))
    kept, dropped = to_memory(row), to_memory(other)
    if why := obstacle(kept, dropped):
        raise Refused(f"{kept.id} and {dropped.id} cannot be merged: {why}. Keep both, or forget one.")
    actor.require_change(kept)
    actor.require_forget(dropped)
    scope = _union(kept.scope, dropped.scope) or kept.scope
    if scope != kept.scope:
        editing.rescope(db, kept.id, scope, actor, now)
    if dropped.check and not kept.check:
        editing.set_check(db, kept.id, dropped.check, actor, now)
    if severities := [each.severity for each in (kept, dropped) if each.severity]:
        editing.set_severity(db, kept.id, max(severities, key=rank), actor, now)
    if row.cues:
        row.cues = list(clean_cues([*row.cues, *dropped.cues]))
        row.cue_repos = dict([*kept.cue_repos, *dropped.cue_repos])
    row.rationale, row.rule, row.kind = (
        row.rationale or other.rationale,
        row.rule or other.rule,
        row.kind or other.kind,
    )
    row.pinned, row.version = row.pinned or other.pinned, row.version + 1
    # An incident's findings are more severe, and it does not age.
    row.type = "incident" if other.type == "incident" else row.type
    for exception in db.exec(select(MemoryRow).where(MemoryRow.rule == dropped.id)).all():
        exception.rule = kept.id
        touch(db, exception)
    take_back(db, other, actor.signature, now)
    editing.log(db, row, f"merged {dropped.id} into it", actor.signature, now)
    return editing.mark_confirmed(db, row, now)
