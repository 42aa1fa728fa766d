"""Offers and receipts as plain text, for any surface."""

from datetime import datetime

from bot.memory.records import Memory, Scope
from bot.memory.words import day, path_words, place_words, scope_words
from bot.review.verdicts import REASON_WORDS
from bot.talk.intents import Intent

DRAFTED = "The model's draft"


def _until(moment: datetime | None) -> str:
    return f", until {day(moment)}" if moment else ""


def reach_words(memory: Memory) -> str:
    return (
        scope_words(memory)
        + _until(memory.until)
        + (f", {memory.severity} severity" if memory.severity else "")
    )


def rule_details(intent: Intent) -> str:
    draft = intent.draft()
    parts = [draft.type, place_words(draft.scope) + _until(draft.until)]
    return " · ".join([*parts, f"{draft.severity} severity"] if draft.severity else parts)


def rejection_words(intent: Intent) -> str:
    """What rejecting would leave in memory."""
    reason = "" if intent.reason == "other" else f" ({REASON_WORDS[intent.reason]})"
    place = (
        "this code only"
        if intent.paths is None
        else path_words(Scope(paths=intent.paths)) or "the whole repository"
    )
    return f"Reject{reason} keeps the note as an exception for {place}{_until(intent.until)}."
