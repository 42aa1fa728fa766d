"""Rules that a coding agent or past review comments suggest. None is memory until a person saves it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from pydantic import BaseModel
from sqlmodel import Session, col, func, select

from bot.app import memories
from bot.app.caller import Caller
from bot.errors import Refused
from bot.memory import editing
from bot.memory.actors import Actor
from bot.memory.drafts import Draft, clean
from bot.memory.forgetting import Forgotten
from bot.memory.records import Memory, Viewer
from bot.memory.rows import number_in, wording_hash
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


@dataclass(frozen=True, slots=True)
class Proposal:
    id: str
    suggestion: Suggestion
    proposer: str
    created_at: datetime


def _to_proposal(row: ProposalRow) -> Proposal:
    return Proposal(f"P{row.id}", Suggestion.model_validate(row.content), row.proposer, row.created_at)


async def propose(caller: Caller, suggestion: Suggestion, keys: Sequence[str] = ()) -> Proposal | None:
    """None if it was decided or forgotten before. `keys` name its evidence, which outlasts a rewording."""
    caller.actor.require("propose")
    draft = clean(suggestion.draft)
    caller.actor.require_repo(draft.scope.repo)
    if draft.scope.conversation:
        raise Refused("A proposal is shown to the whole team. Teach a private rule in its own conversation.")

    def add(db: Session) -> Proposal | None:
        marks = [wording_hash(db, f"{draft.scope.repo}|{key}") for key in (*keys, draft.text)]
        row = db.exec(select(ProposalRow).where(col(ProposalRow.key).in_(marks))).first()
        if (row and row.decided_by) or Forgotten(db).bars_lesson(draft.text, draft.scope.repo, None):
            return None
        if row is None and db.exec(select(func.count()).where(_WAITING)).one() >= _MOST_WAITING:
            raise Refused(
                f"{_MOST_WAITING} proposals are waiting. Decide on some with `precedent proposals`."
            )
        row = row or ProposalRow(
            key=marks[0], repo=draft.scope.repo, proposer=caller.actor.signature, created_at=caller.now
        )
        row.content = suggestion.model_copy(update={"draft": draft}).model_dump(mode="json")
        db.add(row)
        db.flush()
        return _to_proposal(row)

    return await caller.services.ledger.write(add)


async def waiting(services: Services, viewer: Viewer) -> list[Proposal]:
    query = select(ProposalRow).where(_WAITING).order_by(col(ProposalRow.id))
    rows = await services.ledger.read(lambda db: db.exec(query).all())
    return [_to_proposal(row) for row in rows if viewer.may_use(row.repo)]


def _decide(db: Session, proposal_id: str, actor: Actor) -> tuple[ProposalRow, Suggestion]:
    row = db.get(ProposalRow, number_in(proposal_id, "P") or 0)
    if row is None or row.decided_by or not actor.viewer.may_use(row.repo):
        raise Refused(f"No proposal {proposal_id[:20]} is waiting. Someone may have decided on it already.")
    suggestion = _to_proposal(row).suggestion
    row.content, row.decided_by = None, actor.signature
    return row, suggestion


async def save(caller: Caller, proposal_id: str, text: str | None = None) -> Memory:
    """`text` is the person's own wording, if they changed it."""

    def change(db: Session) -> str:
        row, suggestion = _decide(db, proposal_id, caller.actor)
        memory = editing.create(
            db, replace(suggestion.draft, text=text or suggestion.draft.text), caller.actor, caller.now
        )
        row.memory_id = memory.number
        return memory.id

    return (await memories.details(caller, await caller.write(f"save {proposal_id}", change))).memory


async def decline(caller: Caller, proposal_id: str) -> None:
    await caller.write(f"decline {proposal_id}", lambda db: _decide(db, proposal_id, caller.actor)[0].id)
