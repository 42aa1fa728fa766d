"""Reading a question: the facts that it narrows by, and the topic that is left once those are taken out."""

import re
from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass, replace
from datetime import date

from bot.diffs.languages import canonical_language, language_of
from bot.errors import Refused
from bot.memory.actors import id_of, name_of
from bot.memory.filters import Filters, Order, is_person, name_parts, names, people
from bot.memory.periods import find_period
from bot.memory.records import GUIDING, Memory, MemoryType
from bot.memory.search.words import STOP_WORDS, stem

# The words that people ask with, as opposed to those that they ask about.


def _set(words: str) -> Set[str]:
    return frozenset(words.split())


MEMORY = _set("""
    convention conventions rule rules guideline guidelines guidance standard standards policy policies
    practice practices norms lesson lessons learn learned learnt learning learnings know known knowledge
    remember remembered memory memories memorized memorised recall taught teach told stored saved recorded
    retained picked decide decided agreed everything list precedents enforce enforcing enforced habits
    principles guide donts
""")
"""One of these, with nothing but `ASKING` words around it, asks for the whole list."""

DECIDING = _set("decide decided decision decisions verdict verdicts accept accepted reject rejected")
TEACHING = _set("""
    learn learned learnt teach taught add added save saved decide decided agree agreed remember remembered
    record recorded say said tell told wrote introduce introduced created picked changed
""")
"""What is done to a memory. With one of these, a name is its author and a date is its age."""
PROVENANCE = _set("who whose why when reason source author added wrote introduced came come idea behind")
RULES = _set("rule rules convention conventions memory memories guideline guidelines ones mutes policies")

ASKING = (
    MEMORY
    | TEACHING
    | PROVENANCE
    | _set("""
    show tell give get got gotten see display dump share summarize summarise summary overview recap rundown
    remind describe explain enumerate please pls kindly thanks thank hey hi hello bot precedent team teams far
    now currently current today already yet lately recently recent point moment full whole complete entire
    total many much things thing stuff kind kinds sort sorts code coding codebase review reviews reviewing
    reviewer engineering project repo repos repository repositories place exist existing active apply applies
    applied follow follows following use used using keep kept hold like want need let lets whats know aware
    best house style general made make set established gathered collected accumulated captured noted
    discovered found figured came come across regarding concerning related around actually exactly really
    quick quickly look looking check say says said think new past previous feedback inside right go walk
    curious wondering mind head brain agree write written work working way ways patterns insights wisdom since
    last week month year started joining joined overall altogether together always usually generally main top
    important available built managed able various different specific
""")
)

SUBJECT_MARKS = _set("about on regarding concerning around")
NO_SUBJECT = _set("""
    team code codebase coding project repo repository far now everything style review reviews please
    conventions rules write work list way
""")
"""After "about", these still leave the question as wide as it was."""

FRAMING = _set("""
    convention conventions rule rules guideline guidelines guidance standard standards policy policies
    practice practices learn learned learnt know remember taught decided decide agreed tell please hey hi
    precedent team ok okay fine allowed need use whats regarding concerning stance approach opinion
""")
"""What frames a topic without being part of it."""

FILLER = re.compile(
    r"(?<=\bdon)['’](?=ts\b)|\bdo['’]?s "
    r"(?:and|&)|['’](?:s|ve|re|ll|d|m|t)\b|\b(?:to date|over time|on file|on record)\b"
    r"|^print (?=out|all|the|your)|\b(?:folder|directory)\W*$",
    re.IGNORECASE,
)
ADVICE = re.compile(
    r"^(?:how (?!many|much)|where |when |why |(?:can|may|should|must) (?:i|we) (?!see|get|have|view|know))"
)
"""An opening that asks what to do, whatever words follow."""

TYPES: dict[str, tuple[MemoryType, ...]] = {
    **dict.fromkeys(
        _set("""
            mute muted mutes muting silence silenced silencing suppress suppressed suppressing hide hidden
            hiding ignored ignoring
        """),
        ("mute",),
    ),
    **dict.fromkeys(_set("incident incidents"), ("incident",)),
    **dict.fromkeys(_set("exception exceptions exemption exemptions"), ("exception",)),
    **dict.fromkeys(_set("preference preferences prefer"), ("preference",)),
    **dict.fromkeys(_set("decision decisions verdict verdicts"), ("decision",)),
    **dict.fromkeys(_set("reject rejected rejection rejections"), ("exception", "decision")),
}
MUTED = _set("mute muted mutes silenced suppressed")

USES: dict[str, Order] = {
    **dict.fromkeys(("reject", "dismiss", "overrul", "overridden", "ignor", "disput"), "rejected"),
    **dict.fromkeys(
        ("cite", "citat", "use", "violat", "break", "broken", "fire", "trigger", "flag"), "cited"
    ),
    "recal": "recalled",
    "hide": "hidden",
}
"""By stem."""
MUCH = _set("most often frequently top commonly lot keep keeps")
LITTLE = _set("never least rarely unused nobody not no")
AGES: dict[str, Order] = {
    **dict.fromkeys(_set("newest latest last recent recently lately"), "newest"),
    **dict.fromkeys(_set("oldest earliest first"), "oldest"),
}
OF_USE = _set("gets getting being people findings times up")

OF_FINDINGS = _set("finding findings comments categories types warnings suggestions")

PLACE_MARKS = _set("about for in under inside to on of from repo repository")
COMMON_FOLDERS = _set("""
    src lib app apps pkg cmd internal packages services test tests docs scripts bin config api web server
    client frontend backend tools db .github
""")
NOT_A_PLACE = re.compile(
    r"./.|ci/cd|ui/ux|tcp/ip|and/or|(?:async|try|if|read|input|get|date|ssl|tls|http)/.*"
)

LANGUAGE_NICKNAMES = _set("js ts py golang c++ c# bash node nodejs")
"""Other extensions are ordinary words too: log, lock, key, less."""
NOT_A_LANGUAGE = _set("make batch text json ini toml xml csv diff")
BESIDE_GO = MEMORY | _set("about for in on our")


# Finding pull requests, tickets, places and people in a question. Each function takes out what it finds.


_PULL = re.compile(
    r"https?://[^/\s]+/(?P<linked>[\w./-]+?)(?:/-)?/(?:pull|merge_requests)/(?P<page>\d+)\S*"
    r"|(?:\b(?:pr|mr|pull request|merge request|pull)(?: number)?[ -]?(?=[#!\d])[#!]?"
    r"|(?<![\w./-])(?P<repo>[\w.-]+(?:/[\w.-]+)+)?[#!])(?P<number>\d+)\b(?! (?:lines|files))",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"\b(?:incident|ticket|issue|bug) (?:number )?#?(\d+)\b", re.IGNORECASE)
_ID = re.compile(r"(?<![\w/.-])([a-z]{1,10})([ -]?)(\d+)(?![\w/-])", re.IGNORECASE)
_YES_OR_NO = re.compile(r"\W*(?:is|are|can|may|should|must|do)\b", re.IGNORECASE)
_BEFORE_A_DOER = ("did", "has", "have", "had", "does")


def take_reference(filters: Filters, text: str, seen: Sequence[Memory]) -> tuple[Filters, str]:
    def without(found: re.Match[str]) -> str:
        return f"{text[: found.start()]} {text[found.end() :]}"

    numbered = _NUMBERED.search(text)
    if numbered and ("#" not in numbered[0] or not any(names(m, f"#{numbered[1]}") for m in seen)):
        return replace(filters, reference=f"ticket {numbered[1]}"), without(numbered)
    if pull := _PULL.search(text):
        repo = (pull["linked"] or pull["repo"] or "").lower() or None
        return replace(filters, reference=f"#{pull['page'] or pull['number']}", repo=repo), without(pull)
    for found in _ID.finditer(text):
        if reference := _as_id(found, seen):
            return replace(filters, reference=reference), without(found)
    return filters, text


def _as_id(found: re.Match[str], seen: Sequence[Memory]) -> str | None:
    """SHA-1 and UTF-8 look like tickets, but a question about them asks for advice."""
    prefix, joint, number = found[1].upper(), found[2], found[3]
    if len(prefix) == 1:
        own = prefix in "FR" and not joint and any(found[0].upper() in (m.source or "").split() for m in seen)
        return found[0].upper() if own else None
    written = re.compile(rf"\b{prefix}-\d")
    in_use = any(written.search(f"{m.text} {m.rationale} {m.source} {m.source_url}") for m in seen)
    reference = f"{prefix}-{number}"
    if in_use and any(names(memory, reference) for memory in seen):
        return reference
    looks_it = joint == "-" and len(number) > 1 and (in_use or found[1].isupper())
    # Nothing names it, so it is a ticket only if the question comes to rest on it.
    is_object = not re.search(r"\w", found.string[found.end() :].partition(",")[0])
    return reference if looks_it and is_object and not _YES_OR_NO.match(found.string) else None


def take_author(
    filters: Filters, tokens: list[str], seen: Sequence[Memory], asker: str | None
) -> tuple[Filters, list[str]]:
    """A name is an author only where the sentence makes it one: a grace period is not Grace's."""
    known = {person for memory in seen for person in people(memory)}
    parts = {part for person in known for part in name_parts(name_of(person))}
    words = [token.lower() for token in tokens]
    start = 0
    while start < len(tokens):
        stop = start
        while stop < len(tokens) and _could_name(tokens[stop], stop, parts):
            stop += 1
        name = " ".join(tokens[start:stop])
        stored = sorted(person for person in known if is_person(name, person)) if name else []
        stop = max(stop, start + 1)
        before, after = words[:start], words[stop:]
        if stored and _stands_as_author(name, before, after):
            author = stored[0] if len({id_of(person) for person in stored}) == 1 and "<@" in name else name
        elif not (author := _stranger(tokens[start], before, after, asker) or ""):
            start = stop
            continue
        return replace(filters, author=author), [*tokens[:start], *tokens[stop:]]
    return filters, tokens


def _could_name(token: str, place: int, parts: Collection[str]) -> bool:
    if token.lower() in STOP_WORDS or token.lower() in ASKING:
        # Will and May have their capital.
        return place > 0 and token.istitle() and token.lower() in parts
    return token.startswith("<@") or all(part in parts for part in name_parts(token))


def _stands_as_author(name: str, before: list[str], after: list[str]) -> bool:
    last, following = "".join(before[-1:]), next((word for word in after if word not in STOP_WORDS), None)
    if name.startswith("<@") or following in MEMORY | TEACHING | TYPES.keys():
        return True
    plainly_a_name = name[0].isupper() or "you" in after or following is None or following in ASKING
    return plainly_a_name and last in ("by", "from", *_BEFORE_A_DOER)


def _stranger(token: str, before: list[str], after: list[str], asker: str | None) -> str | None:
    """The asker, or someone who has taught nothing and should not be answered for by others."""
    word, last, following = token.lower(), "".join(before[-1:]), "".join(after[:1])
    taught = following in TEACHING - {"learn", "learned", "learnt", "remember"}
    credited = last == "by" and bool(set(before) & (TEACHING | RULES))
    if word in ("i", "me", "my"):
        # "Can I add a table?" is not about the past.
        past = last in _BEFORE_A_DOER or following.endswith(("ed", "taught", "told"))
        mine = (word == "my" and following in RULES) or (word == "i" and taught and past)
        return asker if mine or (word == "me" and credited) else None
    is_name = token.startswith("<@") or (token.istitle() and word not in STOP_WORDS | ASKING)
    to_the_bot = following in ("teach", "taught") or after[1:2] == ["you"]
    return token if is_name and (credited or (last in _BEFORE_A_DOER and taught and to_the_bot)) else None


def take_places(filters: Filters, tokens: list[str], seen: Sequence[Memory]) -> tuple[Filters, list[str]]:
    repos = {memory.scope.repo for memory in seen if memory.scope.repo}
    folders = {glob.strip("/").split("/")[0] for memory in seen for glob in memory.scope.paths}
    rest = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        # "The pay repo" marks a place as "repo pay" does.
        mark = "repo" if after.lower() in ("repo", "repository") else before.lower()
        if placed := _with_place(filters, token, mark, repos, folders):
            filters = placed
        else:
            rest.append(token)
    return filters, rest


def _with_place(
    filters: Filters, token: str, before: str, repos: Collection[str], folders: Collection[str]
) -> Filters | None:
    """None unless the token is a repository or a path."""
    word, path = token.lower(), token.removeprefix("./")
    if word in repos:
        return replace(filters, repo=word)
    if "/" not in word:
        # Many a library is called something.js.
        is_file = before in ("in", "to") and "." in word and language_of(word) not in (None, "javascript")
        if is_file or word.startswith("*.") or (before in ("in", "under", "inside") and token in folders):
            return replace(filters, path=token)
        named = [repo for repo in repos if repo.endswith(f"/{word}")]
        return replace(filters, repo=named[0]) if before in ("in", "repo") and len(named) == 1 else None
    if NOT_A_PLACE.fullmatch(word) or word.startswith("//"):
        return None
    first, _, last = path.partition("/")
    could_be_repo = re.fullmatch(r"[\w.-]+/[\w.-]+", token) and not language_of(last)
    if first in folders or first in COMMON_FOLDERS or not could_be_repo:
        return replace(filters, path=path)
    known_owner = any(repo.startswith(f"{first.lower()}/") for repo in repos)
    return replace(filters, repo=word) if known_owner or before in PLACE_MARKS else None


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
    filters, text = take_reference(Filters(active=True), question, seen)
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
        return bool(said & (ASKING | TYPES.keys()) or asked.filters.author)
    if ADVICE.match(rest.lower()) or period.lower().startswith(("on ", "for ")):
        return False
    if "from" in said and not asked.filters.author:
        # "What did we learn from the outage in March?" dates the outage.
        return False
    return bool(said & TEACHING or asked.filters.author or _TO_THE_BOT.search(rest))


def _read(text: str, filters: Filters, seen: Sequence[Memory], asker: str | None) -> Asked:
    plain = FILLER.sub("", text)
    tokens = [token for found in _TOKEN.findall(plain) if re.search(r"\w", token := found.rstrip("."))]
    filters, tokens = take_places(filters, tokens, seen)
    filters, tokens = take_author(filters, tokens, seen, asker)
    words = [token.lower() for token in tokens if not token.startswith("<@")]
    subject_at = next((at for at, word in enumerate(words) if word in SUBJECT_MARKS), len(words))
    filters, opening = _take_order(filters, words[:subject_at])
    subject = words[subject_at:]
    advice = bool(ADVICE.match(" ".join(words)))
    decisions = not DECIDING.isdisjoint(words)
    if (not advice or filters.order) and (listed := _as_listing(filters, opening, subject)):
        if decisions and not listed.types and (listed.author or listed.period != Filters().period):
            listed = replace(listed, types=(*GUIDING, "decision"))
        return Asked(listed, listing=True)
    asked = _as_topic(filters, text, opening, subject)
    pointed = filters.author or filters.path or filters.period != Filters().period
    or_list = bool(filters.reference or (pointed and not advice and not (subject and asked.topic)))
    return replace(asked, or_list=or_list, decisions=decisions)


def _frames(words: Sequence[str]) -> bool:
    return all(word in STOP_WORDS or word in ASKING or word in TYPES for word in words)


def _take_order(filters: Filters, opening: list[str]) -> tuple[Filters, list[str]]:
    """Only if nothing else is said: "which rule says never use print?" is not about use."""
    said = set(opening)
    uses = {word: USES[stem(word)] for word in opening if stem(word) in USES}
    use = min(uses.values(), key=lambda order: order == "cited", default=None)
    of_rules = bool(said & RULES)
    order = next((AGES[word] for word in opening if word in AGES), None)
    if said & LITTLE and of_rules and (use in ("cited", "recalled") or "unused" in said):
        order = "unused"
    elif said & MUCH and use and (of_rules or "use" not in said):
        order = "hidden" if "mutes" in said else use
    degree = MUCH | LITTLE | OF_USE | AGES.keys()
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
        framed = in_subject or "for" in words[:place][-1:] or neighbours & FRAMING - {"team", "please"}
        if word in ("exception", "exceptions", "memory") and framed:
            return None
        if word in TYPES:
            filters = replace(filters, types=filters.types + TYPES[word])
        elif not filters.language and (language := _language(word, neighbours)):
            filters = replace(filters, language=language)
        elif word in STOP_WORDS or len(word) == 1 or (word in OF_FINDINGS and said & set(TYPES)):
            continue
        elif word not in (NO_SUBJECT if in_subject else ASKING):
            return None
    # "Who is first?" has an order, and "do we use Go?" a language, but neither asks for a list.
    narrowed = replace(filters, order=filters.order if filters.by_use else None) != Filters(active=True)
    return filters if filters.types or said & MEMORY or (narrowed and "use" not in said) else None


def _as_topic(filters: Filters, text: str, opening: list[str], subject: list[str]) -> Asked:
    words = opening + subject
    # Elsewhere a type's name is part of the topic, as in "may I catch an exception?".
    naming = [word for word in words if word == "incidents" or word in MUTED]
    framing = STOP_WORDS | FRAMING | set(naming)
    if filters != Filters(active=True) or (set(words) & PROVENANCE and set(words) & RULES):
        # "Who added the rule about" would pull the search towards rules about authors and adding.
        framing |= PROVENANCE
        words = subject[1:] if subject[1:] and _frames(opening) else words
        text = " ".join(word for word in words if word not in PROVENANCE)
    if naming:
        filters = replace(filters, types=TYPES[naming[0]])
    return Asked(filters, topic=" ".join(word for word in words if word not in framing), sentence=text)


def _language(word: str, neighbours: set[str]) -> str | None:
    if word in NOT_A_LANGUAGE or (word == "go" and not neighbours & BESIDE_GO):
        return None
    try:
        language = canonical_language(word)
    except Refused:
        return None
    return language if word == language or word in LANGUAGE_NICKNAMES else None
