"""What a message asks for, and what a person may pick in reply."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from bot.kinds import MemoryType, Reason, Severity
from bot.memory.drafts import Draft
from bot.memory.records import Scope
from bot.review.verdicts import Reach

Action = Literal[
    "rule", "reject", "accept", "forget", "disable", "enable", "change", "widen", "keep",  # These write.
    "rules", "discussion",  # The model drafts rules from the message, or from its thread.
    "question", "explain", "missed", "check", "again", "fixed", "show", "help",
    "confirm", "decline",  # The answer to a waiting offer.
    "undo",  # Of the speaker's own verdict, edit or rule.
    "unclear",  # No model could say what it means, so the person is asked.
    "chat",  # Nothing for the bot to do.
]  # fmt: skip
WRITES: tuple[Action, ...] = (
    "rule",
    "reject",
    "accept",
    "forget",
    "disable",
    "enable",
    "change",
    "widen",
    "keep",
)
VERDICTS: tuple[Action, ...] = ("reject", "accept")


class Intent(BaseModel):
    """It is stored, so new fields need defaults. Code has verified every part."""

    action: Action
    others: list[Action] = []
    """What an unclear message could mean. For a "yes", the one of those that it picks."""
    explicit: bool = False
    """It is one of the bot's own commands, such as "remember:" or "reject"."""
    guessed: bool = False
    """Neither a command nor a model said what it means."""
    offer: int | None = None
    """The offer that it answers, or takes the place of."""
    text: str = ""
    """The person's words, without that verb: a rule, a note, a new wording or a question."""
    review: str | None = None
    findings: list[str] = []
    """Those that could be meant, likeliest first."""
    memories: list[str] = []
    """Those that could be meant. For a rule, the stored one that is close to it."""
    scopes: list[Scope] = []
    """Where a rule would apply. An offer of an earlier release may have several."""
    paths: tuple[str, ...] | None = None
    """Where a rejection's note applies. Empty is the whole repository, and None leaves it to `reach`."""
    reach: Reach = "place"
    shown: dict[str, str] = {}
    """For each of `memories`, the version that the offer showed."""
    reason: Reason = "other"
    type: MemoryType = "convention"
    rationale: str | None = None
    until: datetime | None = None
    severity: Severity | None = None
    drafted: bool = False
    """The model worded the rule."""
    tidier: str | None = None
    """The model's wording, on an offer of an earlier release."""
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
        targets = self.findings if self.action in VERDICTS else self.memories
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
            severity=self.severity,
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
