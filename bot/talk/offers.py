"""Offers: what the bot understood, kept until a person confirms it. Only then is anything written."""

import secrets
from dataclasses import dataclass, replace

from pydantic import BaseModel
from sqlmodel import Session, col, update

from bot.caller import Caller
from bot.errors import Conflict, Refused, Unavailable
from bot.memory import memories
from bot.memory.actors import id_of
from bot.memory.drafts import Draft, clean_note
from bot.review import feedback
from bot.review.verdicts import Verdict
from bot.store.talk_tables import KEPT, OfferRow, expire_talk
from bot.talk.intents import VERDICTS, WRITES, Action, Intent, Pick
from bot.upkeep import tending

_GONE = "That offer has been settled or has expired. Say it again if you still want it."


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


async def get(caller: Caller, offer_id: int) -> Offer:
    """Raises unless it still waits."""
    return await caller.services.ledger.read(lambda db: _to_offer(_row(db, caller, offer_id)))


async def waiting(caller: Caller, offer_id: int) -> Intent | None:
    try:
        return (await get(caller, offer_id)).intent
    except Refused:
        return None


async def close(caller: Caller, offer_id: int) -> bool:
    """For one that a newer offer replaces. Whether it was still waiting."""
    waits = col(OfferRow.id) == offer_id, col(OfferRow.intent).is_not(None)
    return await caller.write(
        "close", lambda db: bool(db.exec(update(OfferRow).where(*waits).values(intent=None)).rowcount)
    )


async def confirm(
    caller: Caller, offer_id: int, pick: Pick | None = None, *, edited: Intent | None = None
) -> Settlement:
    """Carry out an offer, once. Asked again, it returns what was done the first time.

    `edited` is the offer as the person rewrote it. A pick that writes nothing only closes the offer.
    """
    ledger, claim = caller.services.ledger, caller.job or secrets.token_hex(8)
    caller.actor.require("write")
    offer = await ledger.write(_claim, caller, offer_id, claim)
    if isinstance(offer, Settlement):
        return offer
    try:
        done = await _carry_out(caller, replace(offer, intent=edited or offer.intent), pick or Pick())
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
        raise Conflict("Someone else has just answered that offer, so I did nothing more.")
    offer, row.claimed_by = _to_offer(row), claim
    return offer


def _release(db: Session, offer_id: int, done: Settlement | None) -> None:
    if row := db.get(OfferRow, offer_id):
        row.claimed_by = None
        if done:
            row.intent, row.settlement = None, done.model_dump(mode="json")


async def _carry_out(caller: Caller, offer: Offer, pick: Pick) -> Settlement:
    intent = offer.intent
    action, target = pick.action or intent.action, pick.target
    if action == "unclear":
        raise Refused("I asked what you would like me to do, so a yes changes nothing. Choose one.")
    speaker = intent.said_by or offer.person
    said_by = None if id_of(speaker) == caller.actor.id else speaker
    if action == "rule":
        draft = intent.draft(pick.scope, tidier=pick.variant == "tidier")
        scope = replace(draft.scope, conversation=caller.viewer.conversation)
        draft = replace(draft, scope=scope, said_by=said_by)
        # Decided once, or a job that runs again would take the memory that it saved for an older one.
        twin = await _already_saved(caller, draft)
        if target := await caller.write(f"twin of {offer.id}", lambda _: twin):
            action = "keep"
            await tending.act(caller, "keep", target)
        else:
            target = (await memories.teach(caller, draft)).id
    elif action in WRITES:
        target = target or _only(intent.findings if action in VERDICTS else intent.memories)
        caller = caller.seeing(intent.shown.get(target, ""))
        if action in VERDICTS:
            await feedback.decide(caller, target, _verdict(action, intent, pick, said_by), whole_group=True)
        elif action == "widen":
            await memories.rescope(caller, target, intent.scopes[0])
        elif action == "change":
            await memories.edit(caller, target, intent.text, intent.rationale, None, spoken=True)
        else:
            await tending.act(caller, action, target)
    return Settlement(action=action, person=caller.actor.signature, target=target)


async def _already_saved(caller: Caller, draft: Draft) -> str | None:
    """A memory in force to which the draft would add nothing."""
    said = (draft.text.casefold().rstrip("."), draft.type, draft.scope, draft.until)
    for memory in (await caller.memories()).values():
        is_same = said == (memory.text.casefold().rstrip("."), memory.type, memory.scope, memory.until)
        adds = draft.rationale not in (None, memory.rationale) or draft.severity not in (
            None,
            memory.severity,
        )
        if is_same and memory.in_force and not adds:
            return memory.id
    return None


def _only(ids: list[str]) -> str:
    if len(ids) != 1:
        raise Refused(f"I cannot tell which you mean. Name one, such as {ids[0] if ids else 'F6 or M12'}.")
    return ids[0]


def _verdict(action: Action, intent: Intent, pick: Pick, said_by: str | None) -> Verdict:
    if action == "accept":
        return Verdict("accept")
    if pick.variant == "once" or intent.reach == "change":
        return Verdict("reject", intent.reason, reach="change")
    if not intent.text:
        return Verdict("reject", intent.reason)
    paths = () if pick.variant == "everywhere" else intent.paths
    return Verdict("reject", intent.reason, intent.text, paths, intent.until, intent.reach, said_by)
