"""Reading a question: the facts that it narrows by, and the topic that is left once those are taken out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from bot.diffs.languages import canonical_language
from bot.errors import Refused
from bot.memory.filters import Filters
from bot.memory.periods import find_period
from bot.memory.questions import facts, phrasing
from bot.memory.records import GUIDING, Memory
from bot.memory.search.words import STOP_WORDS, stem

_TOKEN = re.compile(r"<@\w+>|[\w*./+#-]+")
_TO_THE_BOT = re.compile(r"\b(?:(?:did|have) you|you['’]ve)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Asked:
    filters: Filters
    listing: bool = False
    topic: str = ""
    """Its bare words. Empty for a listing, and for a question about nothing."""
    sentence: str = ""
    """The question, without the part that the filters answer."""
    or_list: bool = False
    """The topic may be only an unknown way of asking. If it finds nothing, the filters are the answer."""
    decisions: bool = False
    """Whether it asks what was decided, so that a bare verdict can answer it."""


def read_question(question: str, seen: Sequence[Memory], today: date, asker: str | None) -> Asked:
    """Authors, repositories, folders and tickets are known by what is in `seen`."""
    filters, text = facts.take_reference(Filters(active=True), question, seen)
    if found := find_period(text, today):
        period, place = found
        rest = f"{text[: place.start]} {text[place.stop :]}"
        dated = _read(rest, replace(filters, period=period), seen, asker)
        if _dates_the_memory(dated, rest, text[place]):
            return dated
    return _read(text, filters, seen, asker)


def _dates_the_memory(asked: Asked, rest: str, period: str) -> bool:
    """In "can we deploy on Friday?" and "what's for lunch today?", the day is part of the topic."""
    said = set(re.findall(r"\w+", rest.lower()))
    if asked.listing:
        return bool(said & (phrasing.ASKING | phrasing.TYPES.keys()) or asked.filters.author)
    if phrasing.ADVICE.match(rest.lower()) or period.lower().startswith(("on ", "for ")):
        return False
    if "from" in said and not asked.filters.author:
        # "What did we learn from the outage in March?" dates the outage.
        return False
    return bool(said & phrasing.TEACHING or asked.filters.author or _TO_THE_BOT.search(rest))


def _read(text: str, filters: Filters, seen: Sequence[Memory], asker: str | None) -> Asked:
    plain = phrasing.FILLER.sub("", text)
    tokens = [token for found in _TOKEN.findall(plain) if re.search(r"\w", token := found.rstrip("."))]
    filters, tokens = facts.take_places(filters, tokens, seen)
    filters, tokens = facts.take_author(filters, tokens, seen, asker)
    words = [token.lower() for token in tokens if not token.startswith("<@")]
    subject_at = next((at for at, word in enumerate(words) if word in phrasing.SUBJECT_MARKS), len(words))
    filters, opening = _take_order(filters, words[:subject_at])
    subject = words[subject_at:]
    advice = bool(phrasing.ADVICE.match(" ".join(words)))
    decisions = not phrasing.DECIDING.isdisjoint(words)
    if (not advice or filters.order) and (listed := _as_listing(filters, opening, subject)):
        if decisions and not listed.types and (listed.author or listed.period != Filters().period):
            listed = replace(listed, types=(*GUIDING, "decision"))
        return Asked(listed, listing=True)
    asked = _as_topic(filters, text, opening, subject)
    pointed = filters.author or filters.path or filters.period != Filters().period
    or_list = bool(filters.reference or (pointed and not advice and not (subject and asked.topic)))
    return replace(asked, or_list=or_list, decisions=decisions)


def _frames(words: Sequence[str]) -> bool:
    return all(word in STOP_WORDS or word in phrasing.ASKING or word in phrasing.TYPES for word in words)


def _take_order(filters: Filters, opening: list[str]) -> tuple[Filters, list[str]]:
    """Only if nothing else is said: "which rule says never use print?" is not about use."""
    said = set(opening)
    uses = {word: phrasing.USES[stem(word)] for word in opening if stem(word) in phrasing.USES}
    use = min(uses.values(), key=lambda order: order == "cited", default=None)
    of_rules = bool(said & phrasing.RULES)
    order = next((phrasing.AGES[word] for word in opening if word in phrasing.AGES), None)
    if said & phrasing.LITTLE and of_rules and (use in ("cited", "recalled") or "unused" in said):
        order = "unused"
    elif said & phrasing.MUCH and use and (of_rules or "use" not in said):
        order = "hidden" if "mutes" in said else use
    degree = phrasing.MUCH | phrasing.LITTLE | phrasing.OF_USE | phrasing.AGES.keys()
    ordered = replace(filters, order=order, types=("mute",) if order == "hidden" else filters.types)
    rest = [word for word in opening if word not in degree and not (ordered.by_use and word in uses)]
    return (ordered, rest) if order and _frames(rest) else (filters, opening)


def _as_listing(filters: Filters, opening: list[str], subject: list[str]) -> Filters | None:
    """None if any word names a topic."""
    words = opening + subject
    said = set(words)
    for place, word in enumerate(words):
        in_subject, neighbours = place > len(opening), set(words[max(place - 1, 0) : place + 2]) - {word}
        # To a programmer, "exceptions" and "memory" are topics as well.
        framed = (
            in_subject or "for" in words[:place][-1:] or neighbours & phrasing.FRAMING - {"team", "please"}
        )
        if word in ("exception", "exceptions", "memory") and framed:
            return None
        if word in phrasing.TYPES:
            filters = replace(filters, types=filters.types + phrasing.TYPES[word])
        elif not filters.language and (language := _language(word, neighbours)):
            filters = replace(filters, language=language)
        elif (
            word in STOP_WORDS
            or len(word) == 1
            or (word in phrasing.OF_FINDINGS and said & set(phrasing.TYPES))
        ):
            continue
        elif word not in (phrasing.NO_SUBJECT if in_subject else phrasing.ASKING):
            return None
    # "Who is first?" has an order, and "do we use Go?" a language, but neither asks for a list.
    narrowed = replace(filters, order=filters.order if filters.by_use else None) != Filters(active=True)
    return filters if filters.types or said & phrasing.MEMORY or (narrowed and "use" not in said) else None


def _as_topic(filters: Filters, text: str, opening: list[str], subject: list[str]) -> Asked:
    words = opening + subject
    # Elsewhere a type's name is part of the topic, as in "may I catch an exception?".
    naming = [word for word in words if word == "incidents" or word in phrasing.MUTED]
    framing = STOP_WORDS | phrasing.FRAMING | set(naming)
    if filters != Filters(active=True) or (set(words) & phrasing.PROVENANCE and set(words) & phrasing.RULES):
        # "Who added the rule about" would pull the search towards rules about authors and adding.
        framing |= phrasing.PROVENANCE
        words = subject[1:] if subject[1:] and _frames(opening) else words
        text = " ".join(word for word in words if word not in phrasing.PROVENANCE)
    if naming:
        filters = replace(filters, types=phrasing.TYPES[naming[0]])
    return Asked(filters, topic=" ".join(word for word in words if word not in framing), sentence=text)


def _language(word: str, neighbours: set[str]) -> str | None:
    if word in phrasing.NOT_A_LANGUAGE or (word == "go" and not neighbours & phrasing.BESIDE_GO):
        return None
    try:
        language = canonical_language(word)
    except Refused:
        return None
    return language if word == language or word in phrasing.LANGUAGE_NICKNAMES else None
