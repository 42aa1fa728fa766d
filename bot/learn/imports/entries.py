"""What an import holds before it is compared with the ledger."""

import hashlib
from dataclasses import dataclass, field, replace

from bot.memory.drafts import Draft
from bot.memory.json_export import Record
from bot.memory.markdown_export import ExportedRule
from bot.memory.records import Scope


@dataclass(frozen=True, slots=True)
class Entry:
    draft: Draft
    record: Record
    file: str = ""
    heading: str | None = None
    left_out: str | None = None
    """Why it is not offered as a rule."""
    exported: ExportedRule | None = None
    key: str | None = None
    """The file that it will follow. A plan sets this."""

    @property
    def id(self) -> str:
        """The same for as long as its file, heading and wording are, so that a button can carry it."""
        return hashlib.sha256(
            f"{self.file}|{self.heading}|{self.draft.text}".encode(errors="replace")
        ).hexdigest()[:10]


@dataclass(frozen=True, slots=True)
class ImportFile:
    entries: list[Entry]
    key: str | None = None
    """Set for guidelines, whose later versions this import follows."""
    name: str = ""
    left_out: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What could not be read, for the person importing."""
    former_keys: tuple[str, ...] = ()
    """What earlier releases called the same file."""

    def holding(self, entries: list[Entry]) -> "ImportFile":
        rules = [entry for entry in entries if not entry.left_out]
        return replace(self, entries=rules, left_out=[entry for entry in entries if entry.left_out])


@dataclass(frozen=True, slots=True)
class ImportSet:
    """Several files as one import."""

    files: list[ImportFile]
    repository: Scope | None = None
    """Set when these are all the guideline files of a repository, so that an absent one was deleted."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Why, by path."""
    unreadable: frozenset[str] = frozenset()
    """The keys of files that exist but could not be read. Their rules stay as they are."""
    notes: list[str] = field(default_factory=list)
    location: str = ""
    """Tells apart the folders that were learned with no repository's name."""


@dataclass(frozen=True, slots=True)
class Selection:
    """A person's choice, as file names and `Entry.id`s. To leave out a removal, give the memory's id."""

    leave_out: frozenset[str] = frozenset()
    take: frozenset[str] = frozenset()
    """What was left out, by the reader or by an earlier choice, and is wanted after all."""


def place_of(scope: Scope) -> str:
    """How the key of every file imported for this repository and conversation starts."""
    return f"{scope.repo or ''}|{scope.conversation or ''}|"


def file_key(scope: Scope, location: str, name: str) -> str:
    return f"{place_of(scope)}{location}|{name}"
