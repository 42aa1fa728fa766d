"""What came of a message or a press, for a surface to draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.memory.records import Memory
from bot.review.findings import Finding
from bot.review.report import Review
from bot.talk.explaining import Explanation
from bot.talk.offers import Offer, Settlement
from bot.talk.questions.answers import Answer
from bot.upkeep import misses


@dataclass(frozen=True, slots=True)
class Hint:
    """Only the speaker may see it. A surface that cannot do that says nothing."""

    text: str


@dataclass(frozen=True, slots=True)
class Notice:
    text: str


@dataclass(frozen=True, slots=True)
class Help:
    pass


@dataclass(frozen=True, slots=True)
class Offered:
    """One offer, or the model's draft of each rule in a discussion."""

    offers: Sequence[Offer]
    findings: Sequence[Finding] = ()
    memories: Mapping[str, Memory] = field(default_factory=dict)
    """Those that the offers name, as they were when it was made."""
    note: str = ""
    replaces: int | None = None
    """An earlier offer, which is now closed."""


@dataclass(frozen=True, slots=True)
class Settled:
    offer: int
    done: Settlement
    mutes_before: Mapping[str, Memory] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Undone:
    target: str
    """The finding whose verdict was taken back, or the memory."""
    mutes_before: Mapping[str, Memory] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Answered:
    answer: Answer


@dataclass(frozen=True, slots=True)
class Explained:
    explanation: Explanation
    offered: Offered | None = None
    """To reject the finding, when the model has conceded."""
    recall_of: Review | None = None
    """A bare "why?" also asks what this review recalled."""


@dataclass(frozen=True, slots=True)
class Missed:
    """Why the review did not flag a rule."""

    why: misses.Explanation


@dataclass(frozen=True, slots=True)
class ReviewAgain:
    review: Review | None
    """None on a pull request that has had no review yet."""


Outcome = Hint | Notice | Help | Offered | Settled | Undone | Answered | Explained | Missed | ReviewAgain
