"""The preview of a repository's rules: groups to choose from, and the choices that wait in a conversation."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel
from sqlmodel import Session

from bot.caller import Caller, Job
from bot.errors import Refused
from bot.learn import importing, learning, sources
from bot.learn.importing import Imported
from bot.learn.imports.changes import Plan
from bot.learn.imports.entries import Entry, Selection
from bot.learn.mining.comments import Report
from bot.learn.sources import Guidelines, with_reasons
from bot.memory.records import Scope
from bot.memory.words import path_words
from bot.review.repositories import default_branch
from bot.store import state

# A plan as groups of rules to choose from, the same in the terminal and in Slack.


Change = Literal["add", "edit", "remove"]


@dataclass(frozen=True, slots=True)
class Candidate:
    id: str
    text: str
    source: str
    scope: Scope
    change: Change = "add"
    memory_id: str | None = None
    left_out: str | None = None
    """Why it is not offered, though a person may still take it."""

    @property
    def label(self) -> str:
        return f"{self.change.capitalize()} {self.memory_id}: {self.text}" if self.memory_id else self.text

    @property
    def reach(self) -> str:
        return ", ".join(filter(None, [path_words(self.scope), self.scope.language]))


@dataclass(frozen=True, slots=True)
class FileGroup:
    name: str
    offered: list[Candidate]
    left_out: list[Candidate]
    declined: bool
    """Whether the whole file was left out at an earlier import."""

    @property
    def id(self) -> str:
        return hashlib.sha256(self.name.encode(errors="replace")).hexdigest()[:10]

    @property
    def reach(self) -> str:
        """Where most of its rules apply. Empty is everywhere."""
        counts = Counter(each.reach for each in self.offered or self.left_out)
        return counts.most_common(1)[0][0] if counts else ""

    def reasons(self) -> str:
        counts = Counter(each.left_out for each in self.left_out)
        return "; ".join(f"{reason}: {number:,}" for reason, number in counts.most_common())

    def is_kept(self, selection: Selection) -> bool:
        return self.name in selection.take if self.declined else self.name not in selection.leave_out

    def holds(self, rule: Candidate, selection: Selection) -> bool:
        chosen = rule.id in selection.take if rule.left_out else rule.id not in selection.leave_out
        return chosen and self.is_kept(selection)

    def choose(self, selection: Selection, wanted: bool, rule: Candidate | None = None) -> Selection:
        """With no `rule`, for the whole file. One rule of a file that was left out comes back alone."""
        leave_out, take = set(selection.leave_out), set(selection.take)
        if rule is None or (wanted and not self.is_kept(selection)):
            (leave_out.discard if wanted else leave_out.add)(self.name)
            (take.add if wanted and self.declined else take.discard)(self.name)
        for each in [rule] if rule else self.offered:
            if each.left_out:
                (take.add if wanted else take.discard)(each.id)
            else:
                (leave_out.discard if wanted else leave_out.add)(each.id)
        return Selection(frozenset(leave_out), frozenset(take))


def file_groups(plan: Plan) -> list[FileGroup]:
    """`plan` is one made with no selection, so that what a person leaves out stays in view."""
    files: dict[str, list[Candidate]] = defaultdict(list)
    for entry in plan.add:
        files[entry.file].append(_candidate(entry))
    for memory, entry in plan.edit:
        files[entry.file].append(_candidate(entry, memory.id))
    for memory in plan.remove:
        source = memory.source or ""
        removal = Candidate(memory.id, memory.text, source, memory.scope, "remove", memory.id)
        files[source.rpartition(":")[0]].append(removal)
    for entry in plan.left_out:
        files[entry.file].append(_candidate(entry))
    declined = {state.name for state in plan.states.values() if state and state.declined}
    return [
        FileGroup(
            name,
            [each for each in rules if not each.left_out],
            [each for each in rules if each.left_out],
            name in declined,
        )
        for name, rules in files.items()
    ]


def _candidate(entry: Entry, memory_id: str | None = None) -> Candidate:
    draft = entry.draft
    change: Change = "edit" if memory_id else "add"
    return Candidate(entry.id, draft.text, draft.source or "", draft.scope, change, memory_id, entry.left_out)


# A preview of a repository's rules that waits in a conversation. Only ids and choices are stored.


_KEPT = 20
_EXPIRED = "That preview is too old. Run `/review learn` again."


class LearnRequest(BaseModel):
    """The payload of a `learn` job."""

    scope: Scope
    forge: str | None
    comments: int
    person: str
    is_admin: bool
    channel: str
    thread: str | None


class _Stored(BaseModel):
    scope: Scope
    forge: str
    sha: str | None
    reasons: dict[str, str | None] = {}
    """Where the model's choice differs from the reader's, by entry."""
    notes: list[str] = []
    selection: Selection = Selection()
    imported: Imported | None = None
    cancelled: bool = False


@dataclass(frozen=True, slots=True)
class Preview:
    id: str
    found: Guidelines
    groups: list[FileGroup]
    selection: Selection
    plan: Plan
    """What saving would do now."""


def id_of(job_key: str) -> str:
    return hashlib.sha256(job_key.encode()).hexdigest()[:12]


async def request(caller: Caller, name: str, comments: int, thread: str | None) -> LearnRequest:
    """Checks what can be checked at once. `queue` starts the work."""
    scope, forge = await sources.locate(caller, name)
    actor = caller.actor
    return LearnRequest(
        scope=scope, forge=forge, comments=comments, person=actor.signature,
        is_admin="admin" in actor.rights, channel=caller.channel or "", thread=thread,
    )  # fmt: skip


async def queue(caller: Caller, key: str, wanted: LearnRequest) -> None:
    await caller.defer(Job(key, "learn", wanted.scope.repo or "", wanted.model_dump(mode="json")))


def _load(db: Session, preview_id: str) -> _Stored | None:
    stored = dict(state.get(db, "learn-previews").get("latest", [])).get(preview_id)
    return _Stored.model_validate(stored) if stored else None


def _store(db: Session, preview_id: str, stored: _Stored) -> None:
    latest = dict(state.get(db, "learn-previews").get("latest", []))
    latest[preview_id] = stored.model_dump(mode="json")
    state.put(db, "learn-previews", {"latest": [list(each) for each in latest.items()][-_KEPT:]})


def _waiting(db: Session, caller: Caller, preview_id: str) -> _Stored:
    caller.actor.require("import")
    if not (stored := _load(db, preview_id)):
        raise Refused(_EXPIRED)
    caller.actor.require_scope(stored.scope)
    if stored.imported or stored.cancelled:
        raise Refused("Someone has saved or cancelled that preview. Run `/review learn` for a new one.")
    return stored


async def prepare(caller: Caller, preview_id: str, wanted: LearnRequest, report: Report) -> Preview | None:
    """None if a person has dealt with it already. The model is asked once, however often the job runs."""
    if stored := await caller.services.ledger.read(_load, preview_id):
        return None if stored.imported or stored.cancelled else await show(caller, preview_id)
    await report("Reading its default branch.")
    tree, forge = await default_branch(caller.services, caller.viewer, wanted.scope.repo or "", wanted.forge)
    read = await sources.in_tree(tree, wanted.scope, forge)
    found = await learning.judged(caller, read, report)
    before, after = (
        {entry.id: entry.left_out for file in each.files.files for entry in (*file.entries, *file.left_out)}
        for each in (read, found)
    )
    reasons = {key: why for key, why in after.items() if why != before[key]}
    stored = _Stored(scope=wanted.scope, forge=forge, sha=found.sha, reasons=reasons, notes=found.files.notes)
    await caller.services.ledger.write(_store, preview_id, stored)
    return await _preview(caller, preview_id, found, Selection())


async def _reread(caller: Caller, stored: _Stored) -> Guidelines:
    """From the mirror, at the commit that was previewed, so that what is saved is what was shown."""
    tree = await sources.at_commit(caller, stored.scope.repo or "", stored.forge, stored.sha or "")
    found = await sources.in_tree(tree, stored.scope, stored.forge)
    return replace(found, files=with_reasons(found.files, stored.reasons)).noting(*stored.notes)


async def _preview(caller: Caller, preview_id: str, found: Guidelines, selection: Selection) -> Preview:
    whole = await importing.plan(caller, found.files)
    plan = whole if selection == Selection() else await importing.plan(caller, found.files, selection)
    return Preview(preview_id, found, file_groups(whole), selection, plan)


async def show(caller: Caller, preview_id: str) -> Preview:
    stored = await caller.services.ledger.read(_waiting, caller, preview_id)
    return await _preview(caller, preview_id, await _reread(caller, stored), stored.selection)


async def _change(caller: Caller, preview_id: str, how: Callable[[Session, _Stored], None]) -> _Stored:
    def change(db: Session) -> object:
        stored = _waiting(db, caller, preview_id)
        how(db, stored)
        _store(db, preview_id, stored)
        return stored.model_dump(mode="json")

    return _Stored.model_validate(await caller.write("preview", change, "import"))


async def choose(caller: Caller, preview_id: str, group_id: str, rule_id: str, wanted: bool) -> Preview:
    """An empty `rule_id` is the whole file."""
    preview = await show(caller, preview_id)
    group = next((each for each in preview.groups if each.id == group_id), None)
    rules = {rule.id: rule for rule in (*group.offered, *group.left_out)} if group else {}
    if not group or (rule_id and rule_id not in rules):
        return preview

    def change(_: Session, stored: _Stored) -> None:
        stored.selection = group.choose(stored.selection, wanted, rules.get(rule_id))

    selection = (await _change(caller, preview_id, change)).selection
    return replace(
        preview, selection=selection, plan=await importing.plan(caller, preview.found.files, selection)
    )


async def save(caller: Caller, preview_id: str) -> tuple[Scope, Imported]:
    if not (stored := await caller.services.ledger.read(_load, preview_id)):
        raise Refused(_EXPIRED)
    found = await _reread(caller, stored)

    def change(db: Session, latest: _Stored) -> None:
        latest.imported = learning.apply(db, caller, found, latest.selection)

    imported = (await _change(caller, preview_id, change)).imported
    assert imported is not None
    return stored.scope, imported


async def cancel(caller: Caller, preview_id: str) -> None:
    await _change(caller, preview_id, lambda _, stored: setattr(stored, "cancelled", True))
