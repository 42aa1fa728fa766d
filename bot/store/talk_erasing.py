"""Removing people's words from stored conversations."""

import re
from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Session, col, delete, select, update

from bot.store.ledger import signal
from bot.store.talk_tables import KEPT, OfferRow, TurnRow


def expire_talk(db: Session, now: datetime) -> None:
    for table in (TurnRow, OfferRow):
        if db.exec(delete(table).where(col(table.at) < now - KEPT)).rowcount:
            signal(db, "erased")


def erase_talk(db: Session, memory_id: str, wordings: Sequence[str]) -> None:
    """For a memory that is being forgotten."""
    # Any turn may paraphrase it, and a thread can do without its context.
    db.exec(update(TurnRow).where(col(TurnRow.text) != "").values(text=""))
    stored = [words for wording in wordings if (words := _words(wording))]
    for offer in db.exec(select(OfferRow).where(col(OfferRow.intent).is_not(None))):
        intent = offer.intent or {}
        said = _words(" ".join(value for value in intent.values() if isinstance(value, str)))
        if memory_id in intent.get("memories", ()) or any(2 * len(w & said) > len(w) for w in stored):
            offer.intent = None


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
