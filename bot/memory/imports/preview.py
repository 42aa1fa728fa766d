"""A plan as groups of rules to choose from, the same in the terminal and in Slack."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

from bot.memory.imports.changes import Plan
from bot.memory.imports.entries import Entry, Selection
from bot.memory.records import Scope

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
        return ", ".join(filter(None, [*self.scope.paths, self.scope.language]))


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
