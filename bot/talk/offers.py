"""Offers: what the bot understood, kept until a person confirms it. Only then is anything written."""

import secrets
from dataclasses import dataclass, replace

from pydantic import BaseModel
from sqlmodel import Session, col, select

from bot.caller import Caller
from bot.errors import Conflict, Refused, Unavailable
from bot.memory import memories
from bot.memory.actors import id_of
from bot.memory.drafts import Draft, clean_note
from bot.review import feedback
from bot.review.verdicts import Verdict
from bot.store.talk_erasing import expire_talk
from bot.store.talk_tables import KEPT, OfferRow
from bot.talk.intents import ON_FINDINGS, WRITES, Action, Intent, Pick

_GONE = "That proposal has been settled or has expired. Say it again if you still want it."


@dataclass(frozen=True, slots=True)
class Offer:
    id: int
    intent: Intent
    person: str
    """Whose message it answers."""


class Settlement(BaseModel):
    """What became of an offer. It is stored, so new fields need defaults."""

    action: Action
    person: str
    target: str | None = None
    """The finding that was decided, or the memory that was saved or corrected."""


async def make(caller: Caller, thread: str, intent: Intent, step: str = "offer") -> Offer:
    """Raises for words that could never be stored, such as a credential."""
    if set(intent.actions) & set(WRITES):
        clean_note(intent.text)

    def add(db: Session) -> int:
        expire_talk(db, caller.now)
        row = OfferRow(
            channel=caller.channel or "",
            thread=thread,
            person=caller.actor.signature,
            intent=intent.model_dump(mode="json"),
            at=caller.now,
        )
        db.add(row)
        db.flush()
        return row.id

    return Offer(await caller.write(step, add), intent, caller.actor.signature)


async def pending(caller: Caller, thread: str) -> Offer | None:
    """The caller's latest offer in this thread, if it still waits."""
    query = select(OfferRow).where(
        OfferRow.thread == thread, OfferRow.channel == (caller.channel or ""), OfferRow.at > caller.now - KEPT
    )
    rows = await caller.services.ledger.read(
        lambda db: db.exec(query.order_by(col(OfferRow.id).desc()).limit(50)).all()
    )
    row = next((row for row in rows if id_of(row.person) == caller.actor.id), None)
    return _to_offer(row) if row and row.intent else None


async def get(caller: Caller, offer_id: int) -> Offer:
    return await caller.services.ledger.read(lambda db: _to_offer(_row(db, caller, offer_id)))


async def confirm(
    caller: Caller, offer_id: int, pick: Pick | None = None, *, edited: Draft | None = None
) -> Settlement:
    """Carry out an offer, once. Asked again, it returns what was done the first time.

    `edited` is the rule as the person rewrote it. A pick that writes nothing only closes the offer.
    """
    ledger, claim = caller.services.ledger, caller.job or secrets.token_hex(8)
    caller.actor.require("write")
    offer = await ledger.write(_claim, caller, offer_id, claim)
    if isinstance(offer, Settlement):
        return offer
    try:
        done = await _carry_out(caller, offer, pick or Pick(), edited)
    except Unavailable:
        if caller.job:
            raise  # The job runs again, and takes up its claim.
        await ledger.write(_release, offer_id, None)
        raise
    except Exception:
        await ledger.write(_release, offer_id, None)
        raise
    await ledger.write(_release, offer_id, done)
    return done


async def decline(caller: Caller, offer_id: int) -> Settlement:
    return await confirm(caller, offer_id, Pick(action="decline"))


def _row(db: Session, caller: Caller, offer_id: int) -> OfferRow:
    row = db.get(OfferRow, offer_id)
    if row is None or row.channel != (caller.channel or "") or row.at < caller.now - KEPT:
        raise Refused(_GONE)
    return row


def _to_offer(row: OfferRow) -> Offer:
    if row.intent is None:
        raise Refused(_GONE)
    return Offer(row.id, Intent.model_validate(row.intent), row.person)


def _claim(db: Session, caller: Caller, offer_id: int, claim: str) -> Offer | Settlement:
    row = _row(db, caller, offer_id)
    if row.settlement:
        return Settlement.model_validate(row.settlement)
    if row.claimed_by not in (None, claim):
        raise Conflict("Someone else has just answered that proposal, so I did nothing more.")
    offer, row.claimed_by = _to_offer(row), claim
    return offer


def _release(db: Session, offer_id: int, done: Settlement | None) -> None:
    if row := db.get(OfferRow, offer_id):
        row.claimed_by = None
        if done:
            row.intent, row.settlement = None, done.model_dump(mode="json")


async def _carry_out(caller: Caller, offer: Offer, pick: Pick, edited: Draft | None) -> Settlement:
    intent = offer.intent
    action, target = pick.action or intent.action, pick.target
    if action == "rule":
        draft = edited or intent.draft(pick.scope, tidier=pick.variant == "tidier")
        speaker = intent.said_by or offer.person
        draft = replace(
            draft,
            scope=replace(draft.scope, conversation=caller.viewer.conversation),
            said_by=None if id_of(speaker) == caller.actor.id else speaker,
        )
        if target := await _already_saved(caller, draft):
            action = "keep"
            await memories.mark(caller, target, "keep")
        else:
            target = (await memories.teach(caller, draft)).id
    elif action in WRITES:
        target = target or _only(intent.findings if action in ON_FINDINGS else intent.memories)
        if action in ON_FINDINGS:
            await feedback.decide(caller, target, _verdict(action, intent, pick), whole_group=True)
        elif action == "change":
            await memories.edit(caller, target, intent.text, intent.rationale, None, spoken=True)
        else:
            await memories.mark(caller, target, action)
    return Settlement(action=action, person=caller.actor.signature, target=target)


async def _already_saved(caller: Caller, draft: Draft) -> str | None:
    """A memory in force to which the draft would add nothing."""
    said = (draft.text.casefold().rstrip("."), draft.type, draft.scope, draft.until)
    for memory in (await caller.memories()).values():
        is_same = said == (memory.text.casefold().rstrip("."), memory.type, memory.scope, memory.until)
        if is_same and memory.in_force and draft.rationale in (None, memory.rationale):
            return memory.id
    return None


def _only(ids: list[str]) -> str:
    if len(ids) != 1:
        raise Refused(f"I cannot tell which you mean. Name one, such as {ids[0] if ids else 'F6 or M12'}.")
    return ids[0]


def _verdict(action: Action, intent: Intent, pick: Pick) -> Verdict:
    if action == "accept":
        return Verdict("accept")
    if pick.variant == "once" or not intent.text:
        return Verdict("reject", intent.reason)
    paths = () if pick.variant == "everywhere" else intent.paths
    return Verdict("reject", intent.reason, intent.text, paths, intent.until)
