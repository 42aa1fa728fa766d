"""A repository's past review comments: reading them, keeping them, and which can make a point."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from pydantic import BaseModel
from sqlmodel import Session

from bot.errors import Refused, Unavailable
from bot.forges.forge import Forge
from bot.forges.types import CommentPage, PostedComment
from bot.learn.guidelines.rule_words import states_a_rule
from bot.memory.forgetting import REVIEW_COMMENTS, Forgotten
from bot.memory.search.words import terms
from bot.services import Services
from bot.store import state

# Which review comments can make a point, told from their structure.


_LONGEST = 600
_NOT_PROSE = re.compile(r"(?ms)^ *(`{3,}|~{3,}).*?(?:^ *\1|\Z)|<!--.*?-->|^ *>[^\n]*|!\[[^\]]*\]\([^)]*\)")
_SUGGESTION = re.compile(r"(?m)^ *`{3,}suggestion")
# A tool that posts with a person's token signs its comments with a hidden marker, as Precedent does.
_MARKER = re.compile(r"<!--.*?-->", re.S)
_SENTENCE_END = re.compile(r"(?<=[.!?？])(?<!e\.g\.)(?<!i\.e\.)\s+")


class Remark(BaseModel):
    """A person's comment that opened a thread on a diff. It is stored, so new fields need defaults."""

    id: str
    pull: str
    author: str
    text: str
    """Redacted, and without quoted replies or blocks of code."""
    url: str
    at: datetime
    path: str | None = None
    acted_on: bool = False
    suggests: bool = False
    """Whether it came with replacement code."""
    proposal: int | None = None
    passed_over: bool = False
    """Whether the model found no rule in the group that it was in."""

    @property
    def is_question(self) -> bool:
        return not any(len(terms(each)) > 1 for each in self._statements) and "?" in self.text

    @property
    def asks_for_change(self) -> bool:
        return self.suggests or any(map(states_a_rule, self._statements))

    @property
    def is_cut(self) -> bool:
        return len(self.text) >= _LONGEST

    @property
    def _statements(self) -> list[str]:
        sentences = _SENTENCE_END.split(re.sub(r"`[^`]*`", "code", self.text))
        return [each for each in sentences if not re.search(r"[?？]\W*$", each)]


def remark_of(comment: PostedComment) -> Remark | None:
    """None for a bot, a reply, and a comment with too few words to say anything."""
    if comment.author.is_bot or comment.reply_to or _MARKER.search(comment.body[:20_000]):
        return None
    text = " ".join(_NOT_PROSE.sub(" ", comment.body[:20_000]).replace("\0", " ").split())
    if len(terms(prose(text))) < 2:
        return None
    return Remark(
        id=comment.id,
        pull=comment.link.ref,
        author=comment.author.login or "someone",
        text=text[:_LONGEST].encode(errors="replace").decode(),
        url=comment.url,
        at=comment.created_at,
        path=comment.path,
        acted_on=bool(comment.acted_on),
        suggests=bool(_SUGGESTION.search(comment.body)),
    )


def prose(text: str) -> str:
    """Without the addresses and mentions, which make unrelated comments look alike."""
    return re.sub(r"https?://\S+|(?<![\w`])@[\w-]+", " ", text)


# The comments that were read from a repository, and how far the reading got.


_KEPT = 1000


class Reading(BaseModel):
    """One pass from the newest comment backwards."""

    cursor: str | None = None
    read: int = 0
    newest: datetime | None = None


class CommentHistory(BaseModel):
    remarks: list[Remark] = []
    """Newest first."""
    erased: set[str] = set()
    """The ids of those that quoted a forgotten memory. They are never kept again."""
    unfinished: Reading | None = None
    read_until: datetime | None = None
    """The newest comment of the last pass that was finished."""
    pending: bool = False
    """Whether some of it may still give a proposal."""

    def add_page(self, page: CommentPage, wanted: int, *, only_new: bool) -> None:
        reading = self.unfinished or Reading()
        comments = page.comments[: max(wanted - reading.read, 0)]
        known = {remark.id: remark for remark in self.remarks}
        for remark in filter(None, map(remark_of, comments)):
            if old := known.get(remark.id):
                remark.proposal, remark.passed_over = old.proposal, old.passed_over
            if remark != old and remark.id not in self.erased:
                known[remark.id], self.pending = remark, True
        self.remarks = sorted(known.values(), key=lambda each: each.at, reverse=True)[: max(wanted, _KEPT)]

        moments = [comment.created_at for comment in comments]
        newest = max([*moments, *filter(None, [reading.newest])], default=None)
        caught_up = only_new and self.read_until and moments and max(moments) <= self.read_until
        self.unfinished = Reading(cursor=page.cursor, read=reading.read + len(comments), newest=newest)
        if caught_up or page.cursor is None or self.unfinished.read >= wanted:
            self.unfinished, self.read_until = None, newest or self.read_until

    def erase(self, unwanted: Callable[[Remark], bool]) -> None:
        self.erased |= {remark.id for remark in self.remarks if unwanted(remark)}
        self.remarks = [remark for remark in self.remarks if remark.id not in self.erased]


def load(db: Session, repo: str) -> CommentHistory:
    return CommentHistory.model_validate(state.get(db, REVIEW_COMMENTS + repo))


def change(db: Session, repo: str, how: Callable[[CommentHistory], None]) -> CommentHistory:
    history, gone = load(db, repo), Forgotten(db)
    how(history)
    history.erase(lambda remark: gone.bars_lesson(remark.text, repo, None))
    state.put(db, REVIEW_COMMENTS + repo, history.model_dump(mode="json", exclude_defaults=True))
    return history


# Reading a repository's past review comments from its forge, a page at a time.


Report = Callable[[str], Awaitable[None]]

_REACH_SECONDS = 5
_MOST_PAGES = 100


async def unreported(_: str) -> None:
    """For work that nobody is watching."""


def throttled(report: Report, seconds: float) -> Report:
    due = 0.0

    async def sometimes(text: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + seconds
            await report(text)

    return sometimes


@dataclass(slots=True)
class PastComments:
    """With `dry_run`, changes are made to a copy, and the ledger stays as it is."""

    services: Services
    repo: str
    dry_run: bool = False
    history: CommentHistory = field(default_factory=CommentHistory)

    async def change(self, how: Callable[[CommentHistory], None]) -> None:
        if self.dry_run:
            how(self.history)
        else:
            self.history = await self.services.ledger.write(change, self.repo, how)

    async def read(self, forge_name: str | None, wanted: int, report: Report, *, only_new: bool) -> None:
        """Each page is kept as it comes, so a run that fails here is carried on by the next."""
        self.history = await self.services.ledger.read(load, self.repo)
        forge = await self._forge(forge_name)
        for _ in range(_MOST_PAGES):
            reading = self.history.unfinished
            await report(f"Reading review comments: {reading.read if reading else 0:,} so far.")
            try:
                page = await forge.review_comments(self.repo, reading.cursor if reading else None)
            except Refused:
                # The place may be what the forge refuses, so the next run starts from the top.
                if reading:
                    await self.change(_start_over)
                raise
            await self.change(partial(CommentHistory.add_page, page=page, wanted=wanted, only_new=only_new))
            if not self.history.unfinished:
                return
        await self.change(_start_over)

    async def _forge(self, name: str | None) -> Forge:
        forges = self.services.forges
        able = forges.candidates(self.repo, name)
        if not able:
            raise Refused(f"{self.repo} is not the name of a repository on a forge. Write it as owner/name.")
        for forge in able:
            await _require_reachable(forge)
        return able[0] if len(able) == 1 else forges[(await forges.locate(self.repo)).forge]


def _start_over(comments: CommentHistory) -> None:
    comments.unfinished = None


async def _require_reachable(forge: Forge) -> None:
    """One try, so that working offline does not wait through the retries. A refusal shows that it is up."""
    try:
        with suppress(Refused):
            await asyncio.wait_for(forge.check_token(), _REACH_SECONDS)
    except TimeoutError:
        raise Unavailable(f"{forge.api.service.name} did not answer. Try again later.") from None
