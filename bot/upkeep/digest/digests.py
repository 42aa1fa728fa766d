"""The memories that need a look, and a record of each digest that was posted."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from pydantic import BaseModel
from sqlmodel import Session, col, select

from bot.errors import PrecedentError
from bot.learn import learning, proposals
from bot.learn.proposals import Proposal
from bot.memory import policy
from bot.memory.details import MemoryDetails, details_if_live
from bot.memory.records import Memory, Viewer
from bot.services import Services
from bot.store import state
from bot.store.tables import StateRow
from bot.upkeep import worth
from bot.upkeep.audit import audits
from bot.upkeep.audit.missing import named_in
from bot.upkeep.audit.sources import Codebase
from bot.upkeep.digest.doubts import Doubt
from bot.upkeep.digest.gathering import Asked, Gatherer, Item, note_shown, sample_oldest
from bot.upkeep.digest.relations import Relation
from bot.watch import outcomes, watching

_log = logging.getLogger(__name__)
_LAST_POSTED = "digest posted"
_EVERYONE = Viewer(all_private=True)

LocalPaths = Callable[[str], Sequence[str] | None]


@dataclass(frozen=True, slots=True)
class Additions:
    """What other features bring to a digest. It must hold only what the digest's viewer may see."""

    doubts: Mapping[str, Sequence[Doubt]] = field(default_factory=dict)
    """By memory id."""
    news: Sequence[str] = ()
    """Sentences. They are stored, so they must not quote a memory."""
    proposals: Sequence[Proposal] = ()


class _StoredItem(BaseModel):
    id: str
    reason: str
    twin: str | None = None
    relation: Relation | None = None
    similar: list[str] = []


class _StoredDigest(BaseModel):
    """Only ids and evidence are kept, and no text that may be forgotten. New fields need defaults."""

    at: datetime
    items: list[_StoredItem] = []
    news: list[str] = []
    proposals: list[str] = []
    page_starts: list[int] = []


@dataclass(frozen=True, slots=True)
class PostedItem:
    id: str
    reason: str
    twin_id: str | None
    relation: Relation | None
    details: MemoryDetails | None
    """None once it is forgotten."""
    twin: MemoryDetails | None
    similar: Sequence[MemoryDetails]
    posted_at: datetime


@dataclass(frozen=True, slots=True)
class PostedDigest:
    items: Sequence[PostedItem]
    news: Sequence[str]
    proposals: Sequence[Proposal]
    """Those that still wait."""
    page_starts: Sequence[int]
    """Where each of its messages begins. Empty until `keep_pages` is called."""


async def catch_up(
    services: Services,
    viewer: Viewer = _EVERYONE,
    local: Codebase | None = None,
    as_of: datetime | None = None,
) -> list[str]:
    """Before a digest: follow guideline files, read new review comments, and audit. Returns what failed."""
    problems = await learning.follow(services)
    watches = [each for each in await watching.rows(services) if viewer.reaches(each.repo, each.conversation)]
    # The whole team sees proposals, so a repository that is watched in private gives none.
    for repo in (watch.repo for watch in watches if watch.conversation is None):
        try:
            await learning.mine_new(services, repo)
        except PrecedentError as error:
            _log.warning("could not read the review comments of %s: %s", repo, error)
            problems.append(f"The review comments of {repo} were not read. {error}")
    # A learned repository may be public, and so readable with no forge set up.
    learned = await audits.learned(services, viewer) if viewer is _EVERYONE else []
    audited, failures = await audits.refresh(services, viewer, [*learned, *(w.repo for w in watches)], local)
    try:
        await sample_oldest(services, viewer, audited, as_of or services.clock.now())
    except PrecedentError as error:
        _log.warning("the model read no code for the digest: %s", error)
        failures.append(f"The model read no code for this digest. {error}")
    return problems + failures


async def additions(services: Services, viewer: Viewer, *, only_private: bool = False) -> Additions:
    if only_private:
        return Additions()
    last = (await services.ledger.read(state.get, _LAST_POSTED)).get("at")
    since = datetime.fromisoformat(last) if last else services.clock.now() - timedelta(days=30)
    ignored = await services.ledger.read(outcomes.ignored_rules)
    return Additions(
        {key: [Doubt("ignored", evidence, 5.5)] for key, evidence in ignored.items()},
        [*await _weekly_line(services, viewer), *await learning.news(services, viewer, since)],
        await proposals.waiting(services, viewer),
    )


async def _weekly_line(services: Services, viewer: Viewer) -> list[str]:
    if not (await services.ledger.read(policy.team)).weekly_report:
        return []
    week = await worth.of(services, viewer, since=services.clock.now() - timedelta(days=7))
    has_news = week.serious or week.minor or week.catches or week.tokens
    return [f"The last 7 days: {week.line}"] if has_news else []


async def note_posted(services: Services) -> None:
    """The next digest's news starts here."""
    await services.ledger.write(state.put, _LAST_POSTED, {"at": services.clock.now().isoformat()})


async def items(
    services: Services,
    viewer: Viewer,
    now: datetime,
    local: LocalPaths = lambda _: None,
    *,
    only_private: bool = False,
    more_doubts: Mapping[str, Sequence[Doubt]] | None = None,
) -> list[Item]:
    async def list_paths(repo: str) -> Sequence[str] | None:
        if paths := local(repo):
            return paths
        return await services.forges.list_paths(repo) if await audits.is_on_a_forge(services, repo) else None

    gatherer = Gatherer(services, viewer, now, list_paths, await services.ledger.read(_asked))
    return await gatherer.items(more_doubts or {}, only_private=only_private)


def _asked(db: Session) -> Asked:
    asked = defaultdict(list)
    for row in db.exec(select(StateRow).where(col(StateRow.key).startswith("digest:"))):
        digest = _StoredDigest.model_validate(row.value)
        for item in digest.items:
            for key in (item.id, *item.similar):
                asked[key].append((digest.at, item.twin))
    return asked


async def prepare(
    services: Services, name: str, viewer: Viewer, added: Additions, *, only_private: bool, scheduled: bool
) -> None:
    """Choose a digest's contents, once."""
    now, key = services.clock.now(), f"digest:{name}"
    if await services.ledger.read(state.get, key):
        return
    found = await items(services, viewer, now, only_private=only_private, more_doubts=added.doubts)
    waiting = [proposal.id for proposal in added.proposals]
    stored = _StoredDigest(at=now, items=[*map(_to_stored, found)], news=[*added.news], proposals=waiting)

    def record(db: Session) -> None:
        state.put(db, key, stored.model_dump(mode="json"))
        note_shown(db, found if scheduled else [], now)

    if found or added.news or waiting:
        await services.ledger.write(record)


def _quotations(memory: Memory) -> dict[str, str]:
    """What a reason may quote from the memory's text, and what is stored in its place."""
    return {f"`{named.text}`": f"`#{place}`" for place, named in enumerate(named_in(memory.text))}


def _to_stored(item: Item) -> _StoredItem:
    # A posted item shows one twin. Any other waits for the next digest.
    reason = " ".join(doubt.evidence for doubt in item.doubts if doubt.twin in (None, item.twin))
    for quoted, placeholder in _quotations(item.memory).items():
        reason = reason.replace(quoted, placeholder)
    twin, similar = item.twin.id if item.twin else None, [memory.id for memory in item.similar]
    return _StoredItem(id=item.memory.id, reason=reason, twin=twin, relation=item.relation, similar=similar)


def _to_posted(db: Session, item: _StoredItem, at: datetime, viewer: Viewer) -> PostedItem:
    details, twin = details_if_live(db, item.id, viewer), details_if_live(db, item.twin or "", viewer)
    similar = [each for key in item.similar if (each := details_if_live(db, key, viewer))]
    is_reworded = details and any(event.action == "edited" and event.at > at for event in details.history)
    reason = item.reason
    for quoted, placeholder in _quotations(details.memory).items() if details and not is_reworded else ():
        reason = reason.replace(placeholder, quoted)
    reason = re.sub(r"`#\d+`", "something", reason)
    return PostedItem(item.id, reason, item.twin, item.relation, details, twin, similar, at)


async def posted(services: Services, name: str, viewer: Viewer) -> PostedDigest | None:
    """None if it had nothing to say."""
    if not (record := await services.ledger.read(state.get, f"digest:{name}")):
        return None
    stored = _StoredDigest.model_validate(record)
    shown = await services.ledger.read(
        lambda db: [_to_posted(db, each, stored.at, viewer) for each in stored.items]
    )
    waiting = await proposals.waiting(services, viewer) if stored.proposals else []
    proposed = [each for each in waiting if each.id in stored.proposals]
    return PostedDigest(shown, stored.news, proposed, stored.page_starts)


async def keep_pages(services: Services, name: str, starts: Sequence[int]) -> None:
    """So that no item moves to another message when those above it are answered."""
    await services.ledger.write(state.update, f"digest:{name}", lambda kept: kept.update(page_starts=starts))
