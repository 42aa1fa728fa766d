"""A memory, and where it applies."""

import re
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING, get_args

from bot.checks.types import Check
from bot.diffs.languages import holds
from bot.kinds import MemoryType as MemoryType
from bot.kinds import Severity
from bot.memory.globs import readings

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

TYPES: tuple[MemoryType, ...] = get_args(MemoryType)
RULES: tuple[MemoryType, ...] = ("convention", "incident", "preference")
"""The types that code can break."""
GUIDING: tuple[MemoryType, ...] = (*RULES, "exception")
"""The types that are supplied to a review and listed as conventions."""
EVERYWHERE = "**"


@lru_cache(maxsize=4096)
def path_spec(globs: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(reading for glob in globs for reading in readings(glob))


@dataclass(frozen=True, slots=True)
class Scope:
    repo: str | None = None
    """Lower case. None is the whole team."""
    paths: tuple[str, ...] = ()
    language: str | None = None
    conversation: str | None = None
    """The private channel or DM that it belongs to."""

    @property
    def included(self) -> tuple[str, ...]:
        """The paths that it is limited to. Empty for "everywhere but", which is `**` and exclusions."""
        globs = tuple(glob for glob in self.paths if not glob.startswith("!"))
        return () if self.excluded and globs == (EVERYWHERE,) else globs

    @property
    def excluded(self) -> tuple[str, ...]:
        return tuple(glob[1:] for glob in self.paths if glob.startswith("!"))

    def visible_in(self, conversation: str | None) -> bool:
        return self.conversation in (None, conversation)

    def covers_review(self, repo: str | None, conversation: str | None) -> bool:
        return self.repo in (None, repo) and self.visible_in(conversation)

    def covers_file(self, path: str | None, language: str | None) -> bool:
        if not holds(language, self.language):
            return False
        if path is None or not self.paths:
            return not self.included
        return path_spec(self.paths).match_file(path)


@dataclass(frozen=True, slots=True)
class Memory:
    id: str
    type: MemoryType
    text: str
    scope: Scope
    author: str
    created_at: datetime
    confirmed_at: datetime
    rationale: str | None = None
    source: str | None = None
    source_url: str | None = None
    kind: str | None = None
    """The kind of mistake that it is about. A mute hides this kind."""
    rule: str | None = None
    """The check that it was learned from: a built-in rule's id, or the id of the memory that has it."""
    check: Check | None = None
    imported: bool = False
    synthetic: bool = False
    pinned: bool = False
    disabled: bool = False
    version: int = 1
    indexed: bool = False
    """Whether Hindsight has confirmed this version."""
    said_by: str | None = None
    """Whose words they are, when the author saved someone else's."""
    until: datetime | None = None
    severity: Severity | None = None
    """What its findings get. None leaves it to the check or the model."""
    cues: tuple[str, ...] = ()
    """Words that a diff which it bears on would contain. They help to find it, and are never quoted."""
    cue_repos: tuple[tuple[str, str], ...] = ()
    """Each cue that was taken from code, with that code's repository."""
    code: str | None = None
    """For an exception that covers one piece of code and not its whole scope: that code's first line."""
    finding: int | None = None
    """The finding that it was learned from, unless it came from another ledger."""
    ended: bool = False
    """Whether `until` has passed. The catalog sets it."""

    @property
    def number(self) -> int:
        return int(self.id[1:])

    @property
    def in_force(self) -> bool:
        return not (self.disabled or self.ended)

    @property
    def guides(self) -> bool:
        return self.type in GUIDING and self.in_force

    def cues_for(self, repo: str) -> tuple[str, ...]:
        """Those that this repository's readers may see: none of the names in another's code."""
        foreign = {cue for cue, source in self.cue_repos if source != repo}
        return tuple(cue for cue in self.cues if cue not in foreign)

    def overrides(self, other: "Memory") -> bool:
        """An exception that was taught against a rule contradicts it on purpose."""
        is_exception = self.type == "exception" and other.type != "exception"
        return is_exception and self.rule is not None and self.rule in (other.id, other.rule)


@dataclass(frozen=True, slots=True)
class Viewer:
    """What the person asking may see."""

    conversation: str | None = None
    """The private conversation that they are in."""
    repos: tuple[str, ...] | None = None
    """The repositories allowed here, as names or globs such as `acme/*`. None allows all."""
    all_private: bool = False

    def may_use(self, repo: str | None) -> bool:
        return repo is None or self.repos is None or any(fnmatchcase(repo, glob) for glob in self.repos)

    def reaches(self, repo: str | None, conversation: str | None) -> bool:
        return (self.all_private or conversation in (None, self.conversation)) and self.may_use(repo)

    def sees(self, memory: Memory) -> bool:
        return self.reaches(memory.scope.repo, memory.scope.conversation)


def number_in(reference: str, letter: str) -> int | None:
    """12 for `M12`, `m12` or `12`."""
    found = re.fullmatch(rf"{letter}?([0-9]{{1,9}})", reference.strip(), re.IGNORECASE)
    return int(found[1]) if found else None
