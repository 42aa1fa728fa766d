"""What an import will change, and how that reads in a preview."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Row

from bot.learn.imports.entries import Entry
from bot.learn.imports.following import FileState
from bot.memory.records import Memory
from bot.memory.words import count

DECLINED = "left out by choice"


@dataclass(slots=True)
class Plan:
    add: list[Entry] = field(default_factory=list)
    edit: list[tuple[Memory, Entry]] = field(default_factory=list)
    remove: list[Memory] = field(default_factory=list)
    unchanged: int = 0
    forgotten: int = 0
    left_out: list[Entry] = field(default_factory=list)
    """Each with its reason."""
    notes: list[str] = field(default_factory=list)
    unjudged: set[str] = field(default_factory=set)
    """The ids of the statements that no earlier import has seen."""
    saved: list[Memory] = field(default_factory=list)
    """What was added or edited, once the plan is applied."""
    number: int | None = None
    """What `undo` calls this import, once it is applied and if it changed anything."""

    relink: list[tuple[Memory, str | None, str | None]] = field(default_factory=list)
    """Memories that stay as they are but for their key and source."""
    before: dict[int, Row[Any]] = field(default_factory=dict, repr=False)
    """The rows of the edited and removed memories, as they stand."""
    states: dict[str, FileState | None] = field(default_factory=dict)

    @property
    def changes(self) -> int:
        return len(self.add) + len(self.edit) + len(self.remove)

    def summary(self) -> str:
        declined = sum(entry.left_out == DECLINED for entry in self.left_out)
        parts = [
            count(len(self.add), "new memory", "new memories"),
            self.edit and f"{len(self.edit):,} edited",
            self.remove and f"{len(self.remove):,} removed",
            self.unchanged and f"{self.unchanged:,} already stored",
            self.forgotten and f"{self.forgotten:,} left out because forgotten earlier",
            declined and f"{declined:,} {DECLINED}",
        ]
        return ", ".join(part for part in parts if isinstance(part, str))

    def preview(self) -> list[str]:
        return [line for lines in self.by_file().values() for line in lines]

    def by_file(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = defaultdict(list)
        for memory in self.remove:
            files[(memory.source or "").rpartition(":")[0]].append(f"Remove {memory.id}: {memory.text}")
        for memory, entry in self.edit:
            about = entry.draft.source if memory.scope == entry.draft.scope else _about(entry)
            files[entry.file].append(f"Edit {memory.id} ({about}): {entry.draft.text}")
        for entry in self.add:
            files[entry.file].append(f"Add ({_about(entry)}): {entry.draft.text}")
        return dict(files)


def _about(entry: Entry) -> str:
    scope = entry.draft.scope
    return ", ".join(
        filter(None, [entry.draft.source, scope.repo or "whole team", *scope.paths, scope.language])
    )
