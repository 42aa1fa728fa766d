"""Which memories each audience may read, and the last check of whatever is sent to it.

`ScreenedForge` is the only kind of forge that the services hand out, and Slack's gateway passes each message
through `screen_for_channel`. So no text needs to ask for this check, and none can go round it.
"""

import inspect
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, String, cast
from sqlmodel import Session, col, select

from bot.errors import Refused
from bot.forges.forge import Forge
from bot.forges.links import Link
from bot.forges.types import Comment, HostedRepo
from bot.memory import policy
from bot.memory.actors import id_of
from bot.memory.quoting import blanked, quotations
from bot.memory.records import GUIDING, Memory
from bot.memory.rows import wording_hash
from bot.services import Services
from bot.store.pull_tables import WatchRow
from bot.store.tables import FindingRow, HistoryRow, JobRow, MemoryRow, ReviewRow

Wordings = Mapping[str, Sequence[str]]
"""Texts, by the id of their memory."""

_FEWEST_WORDS = 3
"""A shorter note, such as "false positive", is anyone's words."""
_MOST_FINDINGS = 2000
FORGE_TEXTS = ("body", "description", "comments", "content", "message", "title")
"""The parameters of a `Forge` method that people will read."""


@dataclass(frozen=True, slots=True)
class Clearance:
    visible: Mapping[str, Memory]
    hidden: Wordings
    """With earlier wordings. A visible memory is here too, if only its present text may be shown."""
    is_public: bool = True


@dataclass(frozen=True, slots=True)
class _Place:
    """What a pull request or a channel has had from its own reviews."""

    known: list[str]
    """Its code, its titles and the built-in checks' words, which are no secret there."""
    taught: dict[str, list[str]]
    """The words of each of its findings that became a memory, by that memory."""
    findings: str


@dataclass(frozen=True, slots=True)
class Screen:
    """Takes each quotation of a hidden memory out of a text."""

    hidden: Wordings
    known: Sequence[str]
    taught: Wordings

    def __call__(self, text: str) -> str:
        spans = []
        for key, wordings in self.hidden.items():
            known = [*self.known, *self.taught.get(key, ())]
            spans += quotations(text, wordings, known, fewest_words=_FEWEST_WORDS)
        return blanked(text, spans)

    def comment(self, comment: Comment) -> Comment:
        # A fix with a hole in it must not be one press away from a commit.
        fix = comment.replacement
        return replace(
            comment, body=self(comment.body), replacement=None if fix and self(fix) != fix else fix
        )


class ScreenedForge:
    """A forge whose every write is screened for the readers of its pull request."""

    def __init__(self, services: Services, forge: Forge) -> None:
        self._services, self._forge = services, forge

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._forge, name)
        writes = inspect.ismethod(member) and inspect.signature(member).parameters.keys() & FORGE_TEXTS
        return partial(self._write, member) if writes else member

    async def _write(self, method: Callable[..., Awaitable[Any]], *args: Any, **kwargs: Any) -> Any:
        given = inspect.signature(method).bind(*args, **kwargs).arguments
        comments: Sequence[Comment] = given.get("comments", ())
        texts = {name: given[name] for name in FORGE_TEXTS if isinstance(given.get(name), str)}
        parts = [*texts.values(), *(f"{c.body}\n{c.replacement or ''}" for c in comments)]
        if screen := await _screen_for_pull(self._services, given.get("link"), "\n".join(parts)):
            given |= {name: screen(text) for name, text in texts.items()}
            given |= {"comments": [*map(screen.comment, comments)]} if comments else {}
        return await method(**given)


async def for_pull(services: Services, link: Link | None) -> Clearance:
    """Asked afresh each time, since a repository can be made public at any moment."""
    memories = await services.catalog.memories()
    wordings = await services.ledger.read(_wordings, memories.values())
    watch = await services.ledger.read(lambda db: db.get(WatchRow, link.repo)) if link else None
    if not (link and watch and watch.forge == link.forge):
        # Nobody chose to share memory with this repository.
        return Clearance({}, wordings)
    repo = await services.forges[link.forge].repository(link.repo)
    shared = [m for m in memories.values() if m.scope.covers_review(repo.name, None)]
    if repo.private:
        visible = {memory.id: memory for memory in shared}
        return Clearance(visible, {key: said for key, said in wordings.items() if key not in visible}, False)
    own = [memory for memory in shared if memory.scope.repo]
    origins = await services.ledger.read(_origins, own, repo)
    paths = await _paths(services, repo) if any(origins.values()) else set()
    # A rationale or an earlier wording can have been typed anywhere, so it has no origin to go by.
    visible = {m.id: replace(m, rationale=None) for m in own if origins.get(m.id, "") in {None, *paths}}
    shown = {(key, memory.text) for key, memory in visible.items()}
    return Clearance(
        visible, {key: [text for text in said if (key, text) not in shown] for key, said in wordings.items()}
    )


async def screen_for_channel(
    services: Services, channel: str, is_private: Callable[[], Awaitable[bool]], text: str
) -> Screen | None:
    """None if the text, which is all that a message says, quotes nothing that is hidden there."""
    memories = await services.catalog.memories()
    private = any(m.scope.conversation == channel for m in memories.values()) and await is_private()
    viewer = await services.ledger.read(policy.viewer_in, channel, private)
    unseen = [memory for memory in memories.values() if not viewer.sees(memory)]
    if not (quoted := unseen and _quoted_in(text, await services.ledger.read(_wordings, unseen))):
        return None
    here = col(ReviewRow.channel) == channel
    place, supplied = await services.ledger.read(lambda db: (_place(db, here), _supplied(db, here, quoted)))
    # Two channels often teach or import the same rule. A gap in the second would give the first away,
    # so a memory is taken out only where it has been.
    reached = supplied | _quoted_in(place.findings, quoted).keys()
    hidden = {
        key: said
        for key, said in quoted.items()
        if key in reached or memories[key].scope.conversation == channel
    }
    return Screen(hidden, [*place.known, *_texts(filter(viewer.sees, memories.values()))], place.taught)


async def _screen_for_pull(services: Services, link: Link | None, text: str) -> Screen | None:
    """None if the text quotes no memory at all, which spares asking the forge who can read it."""
    memories = await services.catalog.memories()
    if not (memories and _quoted_in(text, await services.ledger.read(_wordings, memories.values()))):
        return None
    readers = await for_pull(services, link)
    place = await services.ledger.read(_place, col(ReviewRow.label) == (link.label if link else ""))
    said = await services.ledger.read(_being_answered, link) if link else []
    known = [*place.known, *said, *_texts(readers.visible.values())]
    return Screen(_quoted_in(text, readers.hidden), known, place.taught)


def _quoted_in(text: str, wordings: Wordings) -> Wordings:
    return {key: said for key, said in wordings.items() if quotations(text, said, fewest_words=_FEWEST_WORDS)}


def _texts(memories: Iterable[Memory]) -> list[str]:
    return [text for memory in memories for text in (memory.text, memory.rationale) if text]


def _wordings(db: Session, memories: Iterable[Memory]) -> Wordings:
    """All that people have written in each. The bot writes a decision, a mute and a rejection's rationale."""
    rejections = set(
        db.exec(
            select(MemoryRow.id).where(col(MemoryRow.finding_id).is_not(None), MemoryRow.type == "exception")
        )
    )
    found = {
        m.id: [m.text if m.type in GUIDING else None, None if m.number in rejections else m.rationale]
        for m in memories
    }
    changes = col(HistoryRow.action).in_(["edited", "changed the rationale"])
    for number, before, after in db.exec(
        select(HistoryRow.memory_id, HistoryRow.before, HistoryRow.after).where(changes)
    ):
        found.get(f"M{number}", []).extend([before, after])
    return {key: [*dict.fromkeys(filter(None, said))] for key, said in found.items()}


def _place(db: Session, reviews: ColumnElement[bool]) -> _Place:
    query = select(FindingRow, ReviewRow.title).where(FindingRow.review_id == ReviewRow.id, reviews)
    known: set[str | None] = set()
    words: dict[int, list[str]] = {}
    for finding, title in db.exec(query.order_by(col(FindingRow.id).desc()).limit(_MOST_FINDINGS)):
        is_built_in = finding.origin == "check" and not re.fullmatch(r"M\d+", finding.rule or "")
        known |= {title, finding.path, finding.quote, finding.message if is_built_in else None}
        texts = (finding.message, finding.suggestion, finding.lesson, finding.replacement)
        words.setdefault(finding.number, []).extend(filter(None, texts))
    born = select(MemoryRow.id, MemoryRow.finding_id).where(col(MemoryRow.finding_id).in_(words))
    taught = {f"M{number}": words[finding or 0] for number, finding in db.exec(born)}
    return _Place([*filter(None, known)], taught, "\n".join(text for said in words.values() for text in said))


def _supplied(db: Session, reviews: ColumnElement[bool], keys: Iterable[str]) -> set[str]:
    """Those of these memories that one of the reviews was given."""
    report, query = cast(ReviewRow.report, String), select(ReviewRow.id).where(reviews).limit(1)
    return {key for key in keys if db.exec(query.where(report.contains(f'"{key}"'))).first()}


def _being_answered(db: Session, link: Link) -> list[str]:
    """The comments there that jobs are answering. A person's own words can be read back to them."""
    waiting = db.exec(select(JobRow.payload).where(JobRow.kind == "pull", ~col(JobRow.done)))
    comments = (payload["comment"] for payload in waiting if payload and "comment" in payload)
    return [comment["body"] for comment in comments if Link(**comment["link"]).label == link.label]


async def _paths(services: Services, repo: HostedRepo) -> set[str]:
    try:
        return set(await services.forges[repo.forge].list_paths(repo.name) or ())
    except Refused:
        return set()


def _origins(db: Session, memories: Sequence[Memory], repo: HostedRepo) -> dict[str, str | None]:
    """Those whose words are the repository's own: with the file's path, or None for a comment."""
    numbers = [memory.number for memory in memories]
    edits = select(HistoryRow).where(col(HistoryRow.memory_id).in_(numbers), HistoryRow.action == "edited")
    reworded = {edit.memory_id for edit in db.exec(edits) if not _is_from(edit.person, repo)}
    origins: dict[str, str | None] = {}
    for row in db.exec(select(MemoryRow).where(col(MemoryRow.id).in_(numbers))):
        inside = f"{repo.name}||{repo.name}/"
        if row.import_key and row.import_key.startswith(inside):
            if row.import_hash == wording_hash(db, row.text):
                origins[f"M{row.id}"] = row.import_key.removeprefix(inside).replace("|", "")
        elif row.id not in reworded and not row.import_key and _is_comment(row, repo):
            origins[f"M{row.id}"] = None
    return origins


def _is_from(person: str, repo: HostedRepo) -> bool:
    return id_of(person).startswith(f"{repo.forge}:")


def _is_comment(row: MemoryRow, repo: HostedRepo) -> bool:
    if row.finding_id:
        # A verdict's source is the pull request, wherever its note was typed.
        where = rf"F\d+ in {re.escape(repo.name)}[#!]\d+"
        return (
            row.type == "exception"
            and _is_from(row.author, repo)
            and bool(re.fullmatch(where, row.source or ""))
        )
    url = (row.source_url or "").lower()
    # Another reviewer's export links to a comment, but holds that reviewer's private notes.
    return (
        url.startswith(f"{repo.url.lower()}/")
        and "#" in url
        and not (row.source or "").startswith("CodeRabbit")
    )
