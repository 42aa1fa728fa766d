"""What surrounds a message: the review, the thread so far, and any offer that waits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from sqlmodel import Session, col, select

from bot.caller import Caller
from bot.memory import config
from bot.memory.records import Memory
from bot.redact import redact
from bot.review.findings import Finding
from bot.review.report import Review
from bot.services import Services
from bot.store.tables import PostRow, ReviewRow
from bot.store.talk_erasing import expire_talk
from bot.store.talk_tables import KEPT, TurnRow
from bot.talk import offers

OFFERED, DONE = "Offered", "Done"
"""How the bot's turn starts when it has made an offer, and when it has written something."""
_TURNS = 8
_TURN_SIZE = 1200
_ASIDE_LASTS = timedelta(minutes=30)


@dataclass(frozen=True, slots=True)
class Turn:
    speaker: str | None
    """None is the bot."""
    text: str = ""
    about: Sequence[str] = ()
    aside: bool = False


@dataclass(frozen=True, slots=True)
class Situation:
    review: Review | None = None
    finding: str | None = None
    """The finding that the message was written under, on a surface that can tell."""
    turns: Sequence[Turn] = ()
    pending: offers.Offer | None = None
    """The speaker's latest offer in this thread, if it still waits."""
    repo: str | None = None
    repos: frozenset[str] = frozenset()
    memories: Mapping[str, Memory] = field(default_factory=dict)
    """All that the audience may see."""
    addressed: bool = True
    """False for a reply that does not name the bot, and so may be meant for someone else."""

    @property
    def findings(self) -> list[Finding]:
        """The first of each open group, worst first."""
        return [group[0] for group in self.review.groups()] if self.review else []

    @property
    def last_mentioned(self) -> Sequence[str]:
        """The ids that "that" can point to."""
        return next((turn.about for turn in reversed(self.turns) if turn.speaker is None), ())

    @property
    def last_done(self) -> Sequence[str]:
        """What a bare "undo" is about: not a memory that the bot has only shown."""
        turns = (turn for turn in reversed(self.turns) if turn.speaker is None)
        return next((turn.about for turn in turns if turn.text.startswith(DONE)), ())

    def find(self, finding_id: str) -> Finding | None:
        return next((f for f in self.review.findings if f.id == finding_id), None) if self.review else None


async def situation(
    caller: Caller, thread: str, review: Review | None = None, finding: str | None = None
) -> Situation:
    """`thread` is any name that is unique within the caller's channel."""
    query = select(TurnRow).where(
        TurnRow.thread == thread, TurnRow.channel == (caller.channel or ""), TurnRow.at > caller.now - KEPT
    )
    rows = await caller.services.ledger.read(
        lambda db: db.exec(query.order_by(col(TurnRow.id).desc()).limit(_TURNS)).all()
    )
    return Situation(
        review,
        finding,
        [
            Turn(row.speaker, row.text, row.about, row.aside)
            for row in reversed(rows)
            if not row.aside or row.at > caller.now - _ASIDE_LASTS
        ],
        await offers.pending(caller, thread),
        review.request.repo if review else (await config.of_channel(caller)).repo,
        frozenset(await known_repos(caller)),
        await caller.memories(),
    )


async def record(caller: Caller, thread: str, key: str, *turns: Turn) -> None:
    """Keep an exchange for a few days. `key` is its first message's id, so a repeat keeps nothing."""
    rows = [
        TurnRow(
            speaker=turn.speaker,
            text="" if turn.aside else redact(turn.text)[:_TURN_SIZE],
            about=list(turn.about),
            aside=turn.aside,
            key=key,
            channel=caller.channel or "",
            thread=thread,
            at=caller.now,
        )
        for turn in turns
    ]

    def add(db: Session) -> None:
        expire_talk(db, caller.now)
        if db.exec(select(TurnRow.id).where(TurnRow.key == key, TurnRow.thread == thread)).first() is None:
            db.add_all(rows)

    await caller.services.ledger.write(add)


async def known_repos(caller: Caller) -> set[str]:
    """Those that a review or a memory names, as far as the caller may see."""
    query = select(ReviewRow.repo, ReviewRow.conversation).distinct()
    reviewed = await caller.services.ledger.read(lambda db: db.exec(query).all())
    named = {repo for repo, conversation in reviewed if caller.viewer.reaches(repo, conversation)}
    named |= {memory.scope.repo for memory in (await caller.memories()).values()}
    return {repo for repo in named if repo}


async def post_keys(services: Services, channel: str, message: str) -> list[str]:
    """The keys under which the bot recorded this message. None, if it is someone else's."""
    query = select(PostRow.key).where(PostRow.ts == message, PostRow.channel == channel)
    return await services.ledger.read(lambda db: list(db.exec(query)))


async def is_own_thread(services: Services, channel: str, thread: str) -> bool:
    """Whether the bot started this thread, or reviewed something in it."""
    started = select(PostRow.key).where(PostRow.ts == thread, PostRow.channel == channel)
    reviewed = select(ReviewRow.id).where(ReviewRow.thread == thread, ReviewRow.channel == channel)
    # A thread that began with a message to the bot. One mention deep in people's thread does not make it so.
    asked = select(TurnRow.id).where(TurnRow.key == thread, TurnRow.channel == channel)
    return await services.ledger.read(
        lambda db: bool(db.exec(started).first() or db.exec(reviewed).first() or db.exec(asked).first())
    )
