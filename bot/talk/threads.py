"""A message, the place where it was said, and what the thread held before it."""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any, Literal

from sqlmodel import Session, col, select

from bot.caller import Caller
from bot.errors import PrecedentError, Refused
from bot.forges.links import Link
from bot.forges.markdown import has_marker
from bot.forges.types import PostedComment
from bot.memory import config
from bot.memory.actors import id_of, name_of
from bot.memory.records import Memory
from bot.redact import redact
from bot.review.findings import Finding
from bot.review.report import Review
from bot.services import Services
from bot.store import inbox
from bot.store.tables import JobRow, PostRow, ReviewRow
from bot.store.talk_tables import KEPT, TurnRow, expire_talk
from bot.talk import offers
from bot.watch.audience import Audience
from bot.watch.tracking import key_of

MOST_REPLIES = 25
"""In one thread in a day, so that two machines cannot keep each other talking."""
MOST_POINTED_AT = 8
"""After a longer list, "these rules" is a question about all that is stored."""
_MOST_ROWS = 300
_TURN_SIZE = 1200
_RECENT_TURNS, _LINE_SIZE = 12, 400
_MENTION = re.compile(r"(?<![\w`])@\w")


@dataclass(frozen=True, slots=True)
class Said:
    """What a person said, and where."""

    text: str
    thread: str
    """Any name that is unique within the caller's channel."""
    key: str = ""
    """The message's id, which an edit keeps."""
    addressed: bool = True
    """False for a reply that does not name the bot, and so may be meant for someone else."""
    under_bot: bool = False
    """It is in the thread of one of the bot's comments, where a direct reply counts as naming it."""
    review: Review | None = None
    finding: str | None = None
    """The finding that it was written under, on a surface that can tell."""
    cards: Sequence[str] = ()
    """The memories whose message began the thread."""


@dataclass(frozen=True, slots=True)
class Turn:
    speaker: str | None
    """None is the bot."""
    text: str = ""
    about: Sequence[str] = ()
    effect: str | None = None
    offer: int | None = None
    key: str = ""
    """The id of the message, or of the one that the bot answered."""
    at: datetime | None = None
    url: str | None = None

    @property
    def line(self) -> str:
        if self.speaker:
            return f"{name_of(self.speaker)}: {self.text[:_LINE_SIZE] or '(said something)'}"
        did = "made an offer" if self.offer else "changed something" if self.effect == "wrote" else "answered"
        about = f" about {', '.join(self.about)}" if self.about else ""
        return f"You ({did}{about}): {self.text[:_LINE_SIZE]}".rstrip(": ")


class Venue:
    """What a conversation needs from its surface. The defaults suit one person at a terminal."""

    source: str | None = None
    """What a memory that is taught here names as its source."""
    is_shared = False
    """Whether other people, and other bots, can speak here."""
    repo: str | None = None
    """Set on a pull request, where there are no buttons and only this repository's memory can change."""
    readers: Audience | None = None
    """Who reads the replies, where that is more people than the caller may speak for."""

    async def history(self) -> list[Turn]:
        """The thread before the message. Raises, saying what is missing."""
        return []

    async def discussion(self, request: str) -> list[Turn]:
        """All that people said here, or where the request links to."""
        return [line for line in await self.history() if line.speaker]

    async def link(self, key: str) -> str | None:
        return None

    async def working(self) -> None:
        """Show that an answer is on its way."""


@dataclass(frozen=True, slots=True)
class Situation:
    review: Review | None = None
    finding: str | None = None
    turns: Sequence[Turn] = ()
    pending: offers.Offer | None = None
    """The offer that the bot has just made to the speaker, if nobody has spoken since."""
    repo: str | None = None
    repos: frozenset[str] = frozenset()
    memories: Mapping[str, Memory] = field(default_factory=dict)
    """All that the audience may see."""
    addressed: bool = True
    is_on_pull: bool = False

    @property
    def findings(self) -> list[Finding]:
        """The first of each open group, worst first."""
        return [group[0] for group in self.review.groups()] if self.review else []

    @property
    def last_mentioned(self) -> Sequence[str]:
        """The ids that "that" can point to."""
        return next((turn.about for turn in reversed(self.turns) if not turn.speaker and turn.about), ())

    @property
    def last_written(self) -> Sequence[str]:
        """What a bare "undo" is about: not a memory that the bot has only shown."""
        return next((turn.about for turn in reversed(self.turns) if turn.effect == "wrote"), ())

    @property
    def recent(self) -> list[str]:
        """The end of the thread, for the model."""
        opening = ["You posted the findings."] if self.review else []
        return [*opening, *(turn.line for turn in self.turns)][-_RECENT_TURNS:]

    def answer_to(self, key: str) -> Turn | None:
        """The bot's reply to this message before it was edited."""
        return next((t for t in reversed(self.turns) if key and t.key == key and not t.speaker), None)

    def is_needless_edit(self, said: Said) -> bool:
        """An edit is heard again only if it names the bot and has new words for it."""
        before = [turn for turn in self.turns if turn.speaker and said.key and turn.key == said.key]
        return bool(before) and (not said.addressed or before[-1].text == said.text[:_TURN_SIZE])

    def find(self, finding_id: str) -> Finding | None:
        return next((f for f in self.review.findings if f.id == finding_id), None) if self.review else None


async def situation(caller: Caller, said: Said, venue: Venue, before: int | None = None) -> Situation:
    """`before` is the message's own turn, so that a job which runs again sees what it saw at first."""
    query = select(TurnRow).where(
        TurnRow.thread == said.thread,
        TurnRow.channel == (caller.channel or ""),
        TurnRow.at > caller.now - KEPT,
    )
    query = query.where(TurnRow.id < before) if before else query
    rows = await caller.services.ledger.read(
        lambda db: db.exec(query.order_by(col(TurnRow.id).desc()).limit(_MOST_ROWS)).all()
    )
    turns = [Turn(None, about=said.cards, effect="wrote")] if said.cards else []
    turns += [Turn(r.speaker, r.text, r.about, r.effect, r.offer, r.key, r.at) for r in reversed(rows)]
    pending, is_bots_turn = None, not (turns and turns[-1].speaker)
    if turns and turns[-1].offer and _spoke_last(turns, caller.actor.id):
        with suppress(Refused):
            offer = await offers.get(caller, turns[-1].offer)
            pending = offer if id_of(offer.person) == caller.actor.id else None
    repo = said.review.request.repo if said.review else None
    return Situation(
        said.review,
        said.finding,
        turns,
        pending,
        repo or venue.repo or (None if said.review else (await config.of_channel(caller)).repo),
        frozenset(await known_repos(caller)),
        venue.readers.visible if venue.readers else await caller.memories(),
        said.addressed or (said.under_bot and is_bots_turn and not _MENTION.search(said.text)),
        venue.repo is not None,
    )


def _spoke_last(turns: Sequence[Turn], person_id: str) -> bool:
    """Whether nobody else got a word in between this person's message and the bot's reply."""
    speaker = next((turn.speaker for turn in reversed(turns) if turn.speaker), None)
    return speaker is None or id_of(speaker) == person_id


def replies_today(known: Situation, now: datetime) -> int:
    return sum(not t.speaker and bool(t.at and now - t.at < timedelta(days=1)) for t in known.turns)


async def with_history(known: Situation, venue: Venue, person_id: str) -> Situation:
    """Adds what people said to each other, which is never stored, where the surface can still tell."""
    try:
        lines = [replace(line, text=redact(line.text)) for line in await venue.history()]
    except PrecedentError:
        return known
    if not lines:
        return known
    # The bot's own posts are taken from the ledger, since the posted ones may quote a forgotten memory.
    replies, key = defaultdict[str, list[Turn]](list), ""
    posted = {line.key for line in lines}
    for turn in known.turns:
        if turn.speaker is None:
            replies[key].append(turn)
        elif turn.key in posted:
            key = turn.key
    turns = [*replies[""], *(turn for line in lines if line.speaker for turn in (line, *replies[line.key]))]
    is_unbroken = not lines[-1].speaker and _spoke_last(lines, person_id)
    return replace(known, turns=turns, pending=known.pending if is_unbroken else None)


def comment_key(comment: PostedComment) -> str:
    return f"comment:{key_of(comment.link)}:{comment.id}"


async def on_pull(services: Services, link: Link, before: PostedComment | None = None) -> list[Turn]:
    """What was said on a pull request, or only in one comment's thread before it."""
    comments = await services.forges[link.forge].comments(link)
    if before:
        earlier = takewhile(lambda each: each.id != before.id, comments)
        comments = [c for c in earlier if (c.thread == before.thread if before.path else not c.path)]
    return [
        Turn(None, key=comment_key(each))
        if has_marker(each.body)
        else Turn(
            f"{each.author.login} <{link.forge}:{each.author.login}>",
            each.body,
            key=comment_key(each),
            url=each.url,
        )
        for each in comments
        if has_marker(each.body) or not each.author.is_bot
    ]


async def record(caller: Caller, thread: str, turn: Turn, step: str) -> int:
    """Keep a turn for a few days, as context for the next. Returns its number."""

    def add(db: Session) -> int:
        expire_talk(db, caller.now)
        row = TurnRow(
            speaker=turn.speaker,
            text=redact(turn.text)[:_TURN_SIZE],
            about=list(turn.about),
            aside=not turn.text,
            effect=turn.effect,
            offer=turn.offer,
            key=turn.key,
            channel=caller.channel or "",
            thread=thread,
            at=caller.now,
        )
        db.add(row)
        db.flush()
        return row.id

    write = caller.services.ledger.write
    return await (write(inbox.once, caller.job, step, add) if caller.job else write(add))


async def once(caller: Caller, step: str, work: Callable[[], Awaitable[Any]]) -> Any:
    """What `work` gave the first time that this job got here. It must be plain JSON."""
    if not (job := caller.job):
        return await work()
    if step in (steps := await caller.services.ledger.read(lambda db: db.get_one(JobRow, job).steps)):
        return steps[step]
    result = await work()
    return await caller.services.ledger.write(inbox.once, job, step, lambda _: result)


async def amend(caller: Caller, turn: int, text: str = "", effect: Literal["hinted"] | None = None) -> None:
    """Complete a person's turn, once it is known whether they spoke to the bot."""
    values = {"text": redact(text)[:_TURN_SIZE], "aside": not text, "effect": effect}
    await caller.services.ledger.write(lambda db: db.get_one(TurnRow, turn).sqlmodel_update(values))


async def was_hinted(caller: Caller, thread: str | None) -> bool:
    """Whether the caller has lately been told to mention the bot, in this thread or else in the channel."""
    query = select(TurnRow.speaker).where(
        TurnRow.channel == (caller.channel or ""), TurnRow.effect == "hinted"
    )
    query = query.where(TurnRow.thread == thread) if thread else query
    told = await caller.services.ledger.read(lambda db: db.exec(query).all())
    return any(id_of(person or "") == caller.actor.id for person in told)


async def awaits_answer(services: Services, channel: str, thread: str, key: str) -> bool:
    """Whether the message follows an offer, so that it could be a "yes" that does not name the bot."""
    query = select(TurnRow.offer).where(
        TurnRow.thread == thread, TurnRow.channel == channel, TurnRow.key != key
    )
    latest = query.order_by(col(TurnRow.id).desc())
    return await services.ledger.read(lambda db: db.exec(latest).first() is not None)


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
    began = TurnRow.key == thread, TurnRow.channel == channel, col(TurnRow.speaker).is_not(None)
    asked = select(TurnRow.id).where(*began)
    return await services.ledger.read(
        lambda db: bool(db.exec(started).first() or db.exec(reviewed).first() or db.exec(asked).first())
    )
