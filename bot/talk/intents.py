"""What a message asks for, and what a person may pick in reply."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from bot.kinds import MemoryType, Reason
from bot.memory.drafts import Draft
from bot.memory.records import Scope

Action = Literal[
    "rule", "reject", "accept", "forget", "disable", "change", "keep",  # These write, so a person confirms.
    "question", "explain", "again", "show", "help",
    "confirm", "decline",  # The answer to a waiting offer.
    "undo",  # Of the speaker's own verdict, edit or rule.
    "chat",  # Nothing for the bot to do.
]  # fmt: skip
WRITES: tuple[Action, ...] = ("rule", "reject", "accept", "forget", "disable", "change", "keep")
ON_FINDINGS: tuple[Action, ...] = ("reject", "accept", "explain")


class Intent(BaseModel):
    """It is stored, so new fields need defaults. Code has verified every part."""

    action: Action
    others: list[Action] = []
    """What else it could mean, where nothing could tell. Ask."""
    explicit: bool = False
    """It began with one of the bot's own verbs, such as "remember" or "reject"."""
    text: str = ""
    """The person's words, without that verb: a rule, a note, a new wording or a question."""
    review: str | None = None
    findings: list[str] = []
    """Those that could be meant, likeliest first."""
    memories: list[str] = []
    scopes: list[Scope] = []
    """Where a rule could apply, likeliest first."""
    paths: tuple[str, ...] | None = None
    """Where a rejection's note applies. None is the finding's folder, and empty the whole repository."""
    reason: Reason = "other"
    type: MemoryType = "convention"
    rationale: str | None = None
    until: datetime | None = None
    tidier: str | None = None
    """The model's wording. It is saved only if a person picks it."""
    said_by: str | None = None
    source: str | None = None
    source_url: str | None = None

    @property
    def actions(self) -> list[Action]:
        return [self.action, *self.others]

    @property
    def about(self) -> list[str]:
        """The ids that it is surely about."""
        return [ids[0] for ids in (self.findings, self.memories) if len(ids) == 1]

    @property
    def is_clear(self) -> bool:
        """Whether there is one thing to do, to one finding or memory."""
        targets = self.findings if self.action in ON_FINDINGS else self.memories
        return not self.others and (self.action == "rule" or len(targets) <= 1)

    def draft(self, scope: int = 0, *, tidier: bool = False) -> Draft:
        return Draft(
            (tidier and self.tidier) or self.text,
            self.type,
            self.scopes[scope] if scope < len(self.scopes) else Scope(),
            self.rationale,
            self.source,
            self.source_url,
            said_by=self.said_by,
            until=self.until,
        )


class Pick(BaseModel):
    """A person's choice among what was offered. The defaults are the likeliest reading."""

    action: Action | None = None
    target: str | None = None
    """A finding's or a memory's id."""
    scope: int = 0
    """For a rule, the place in `Intent.scopes`."""
    variant: Literal["", "tidier", "everywhere", "once"] = ""
    """A rejection applies to the whole repository with "everywhere", and keeps no note with "once"."""
