"""Rules that a coding agent or past review comments suggest. None is memory until a person saves it."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypedDict, Unpack

from pydantic import BaseModel
from sqlmodel import Session, col, func, select

from bot.caller import Caller
from bot.errors import Refused
from bot.memory import editing, memories
from bot.memory.actors import Actor
from bot.memory.drafts import Draft, clean
from bot.memory.forgetting import Forgotten
from bot.memory.records import Memory, Viewer, number_in
from bot.memory.rows import wording, wording_hash
from bot.redact import redact
from bot.services import Services
from bot.store.tables import ProposalRow

_MOST_WAITING = 200
_WAITING = col(ProposalRow.decided_by).is_(None)


class Quote(BaseModel):
    author: str
    text: str
    url: str | None = None


class Suggestion(BaseModel):
    """It is stored, so new fields need defaults."""

    draft: Draft
    support: str = ""
    """Such as "asked for 7 times, by 3 people"."""
    quotes: list[Quote] = []
    by_model: bool = False
    """Whether a model worded it from the quotes."""


class StoredEvidence(TypedDict):
    support: str
    quotes: list[Quote]


@dataclass(frozen=True, slots=True)
class Proposal:
    id: str
    suggestion: Suggestion
    proposer: str
    created_at: datetime

    @property
    def number(self) -> int | None:
        return number_in(self.id, "P")


def _to_proposal(row: ProposalRow) -> Proposal:
    return Proposal(f"P{row.id}", Suggestion.model_validate(row.content), row.proposer, row.created_at)


async def propose(caller: Caller, suggestion: Suggestion, *, dry_run: bool = False) -> Proposal | None:
    """None if these words were decided on or forgotten before. If they are waiting, that proposal."""
    caller.actor.require("propose")
    draft = clean(suggestion.draft)
    caller.actor.require_repo(draft.scope.repo)
    if draft.scope.conversation:
        raise Refused("A proposal is shown to the whole team. Teach a private rule in its own conversation.")
    quotes = [quote.model_copy(update={"text": redact(quote.text)}) for quote in suggestion.quotes]
    cleaned = {"draft": draft, "quotes": quotes, "support": redact(suggestion.support)}
    suggestion = suggestion.model_copy(update=cleaned)

    def add(db: Session) -> Proposal | None:
        key = wording_hash(db, f"{draft.scope.repo}|{draft.text}")
        row = db.exec(select(ProposalRow).where(ProposalRow.key == key)).first()
        if (row and row.decided_by) or Forgotten(db).bars_lesson(draft.text, draft.scope.repo, None):
            return None
        if row:
            return _to_proposal(row)
        if dry_run:
            return Proposal("", suggestion, caller.actor.signature, caller.now)
        if db.exec(select(func.count()).where(_WAITING)).one() >= _MOST_WAITING:
            raise Refused(
                f"{_MOST_WAITING} proposals are waiting. Decide on some with `precedent proposals`."
            )
        row = ProposalRow(
            key=key, repo=draft.scope.repo, proposer=caller.actor.signature, created_at=caller.now
        )
        row.content = suggestion.model_dump(mode="json")
        db.add(row)
        db.flush()
        return _to_proposal(row)

    return await caller.services.ledger.write(add)


async def set_evidence(
    services: Services, number: int, **evidence: Unpack[StoredEvidence]
) -> Proposal | None:
    def change(db: Session) -> Proposal | None:
        row = db.get(ProposalRow, number)
        if row is None or row.decided_by:
            return None
        row.content = _to_proposal(row).suggestion.model_copy(update=evidence).model_dump(mode="json")
        return _to_proposal(row)

    return await services.ledger.write(change)


async def waiting(services: Services, viewer: Viewer) -> list[Proposal]:
    query = select(ProposalRow).where(_WAITING).order_by(col(ProposalRow.id))
    rows = await services.ledger.read(lambda db: db.exec(query).all())
    return [_to_proposal(row) for row in rows if viewer.may_use(row.repo)]


def _waiting_row(db: Session, proposal_id: str, viewer: Viewer) -> ProposalRow:
    row = db.get(ProposalRow, number_in(proposal_id, "P") or 0)
    if row is None or row.decided_by or not viewer.may_use(row.repo):
        raise Refused(f"No proposal {proposal_id[:20]} is waiting. Someone may have decided on it already.")
    return row


async def one(caller: Caller, proposal_id: str) -> Proposal:
    ledger = caller.services.ledger
    return await ledger.read(lambda db: _to_proposal(_waiting_row(db, proposal_id, caller.viewer)))


def _decide(db: Session, proposal_id: str, actor: Actor) -> tuple[ProposalRow, Suggestion]:
    row = _waiting_row(db, proposal_id, actor.viewer)
    suggestion = _to_proposal(row).suggestion
    actor.require_scope(suggestion.draft.scope)
    row.content, row.decided_by = None, actor.signature
    return row, suggestion


async def save(caller: Caller, proposal_id: str, text: str | None = None) -> Memory:
    """`text` is the person's own wording, if they changed it. A rule that is stored is not stored twice."""
    stored = {(wording(m.text), m.scope): m for m in (await caller.memories()).values() if m.guides}

    def change(db: Session) -> str:
        row, suggestion = _decide(db, proposal_id, caller.actor)
        draft = suggestion.draft if text is None else replace(suggestion.draft, text=text)
        if suggestion.support and draft.source:
            draft = replace(draft, source=f"{draft.source} ({suggestion.support})")
        same = stored.get((wording(draft.text), draft.scope))
        memory = same or editing.create(db, draft, caller.actor, caller.now)
        row.memory_id = memory.number
        return memory.id

    return (await memories.details(caller, await caller.write(f"save {proposal_id}", change))).memory


async def decline(caller: Caller, proposal_id: str) -> None:
    await caller.write(f"decline {proposal_id}", lambda db: _decide(db, proposal_id, caller.actor)[0].id)
