"""Reading a question: what it narrows to, and what topic is left once the asking is taken out."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from bot.diffs.languages import canonical_language, is_source, language_of
from bot.errors import Refused
from bot.memory.records import MemoryType
from bot.memory.search.words import STOP_WORDS

# A question made of these words alone asks for the whole list.
_MEMORY_WORDS = """
convention conventions rule rules guideline guidelines guidance standard standards policy policies practice
practices norms lesson lessons learn learned learnt learning learnings know known knowledge remember
remembered memory memories memorized memorised recall taught teach told stored saved recorded retained
picked decided agreed everything list precedents enforce enforcing enforced habits principles
"""
_ASKING_WORDS = """
show tell give get got see view display print dump share summarize summarise summary overview recap rundown
remind describe explain enumerate please pls kindly thanks thank hey hi hello bot precedent team teams far
now currently current today already yet lately recently recent date point moment time full whole complete
entire total many much things thing stuff kind kinds sort sorts code coding codebase review reviews
reviewing reviewer engineering project repo repos repository repositories folder directory file files place
exist existing active apply applies applied follow follows following use used using keep kept hold like want
need let lets whats know aware best house style general made make set established gathered collected
accumulated captured noted discovered found figured came come across regarding concerning related around
actually exactly really quick quickly look looking check say says said think new past previous feedback
inside right go through walk curious wondering mind head brain decide agree
"""
# What frames a topic without being part of it. Narrower, since "print" or "time" can be the topic.
_FRAMING_WORDS = """
convention conventions rule rules guideline guidelines guidance standard standards policy policies practice
practices learn learned learnt know remember taught decided decide agreed tell please hey hi precedent team
ok okay fine allowed need use whats regarding concerning stance approach opinion
"""
_MEMORY = frozenset(_MEMORY_WORDS.split())
_ASKING = _MEMORY | frozenset(_ASKING_WORDS.split())
_FRAMING = frozenset(_FRAMING_WORDS.split())
_SUBJECT_MARKS = ("about", "on", "regarding", "concerning", "around")
_NO_SUBJECT = frozenset(
    ("team", "code", "codebase", "coding", "project", "repo", "repository", "far", "file", "record", "now",
     "everything", "style", "review", "reviews", "folder", "directory", "please", "conventions", "rules"),
)  # fmt: skip

_TYPES: dict[str, tuple[MemoryType, ...]] = {
    r"mute[ds]?|muting|silenc(?:ed?|ing)|suppress(?:ed|ing)?|hid(?:den|ing)?|ignor(?:ed|ing)": ("mute",),
    r"incidents?": ("incident",),
    r"exceptions?|exemptions?": ("exception",),
    r"preferences?": ("preference",),
    r"decisions?|verdicts?": ("decision",),
    r"rejected|rejections?": ("exception", "decision"),
}
_OF_MUTES = ("findings", "finding", "comments", "categories", "types", "warnings")
_FOLDERS = frozenset(
    ("src", "lib", "app", "apps", "pkg", "cmd", "internal", "packages", "services", "test", "tests", "docs",
     "scripts", "bin", "config", "api", "web", "server", "client", "frontend", "backend", "tools",
     "db", ".github"),
)  # fmt: skip
_NOT_PLACES = re.compile(
    r"./.|ci/cd|ui/ux|tcp/ip|and/or|(?:async|try|if|read|input|get|date|ssl|tls|http)/.*"
)
_TOKEN = re.compile(r"[\w*./+#-]+")


@dataclass(frozen=True, slots=True)
class Asked:
    topic: str = ""
    """Empty for a listing, and for a question about nothing."""
    listing: bool = False
    repo: str | None = None
    path: str | None = None
    language: str | None = None
    types: tuple[MemoryType, ...] = ()


def read_question(question: str, repos: Collection[str], folders: Collection[str]) -> Asked:
    """`repos` and `folders` are those that the asker's memories name."""
    plain = re.sub(r"['’](?:s|ve|re|ll|d|m|t)\b", "", question[:1000], flags=re.IGNORECASE)
    tokens = [token for found in _TOKEN.findall(plain) if re.search(r"\w", token := found.rstrip("."))]
    asked, rest = Asked(), list[str]()
    for before, token in zip(["", *tokens], tokens, strict=False):
        if placed := _with_place(asked, token, before.lower(), repos, folders):
            asked = placed
        else:
            rest.append(token.lower())
    if listing := _as_listing(asked, rest):
        return listing
    # Elsewhere a type's name is part of the topic, as in "may I catch an exception?".
    if "incidents" in rest or {"muted", "mutes"} & set(rest):
        asked = replace(asked, types=("incident",) if "incidents" in rest else ("mute",))
    return replace(asked, topic=" ".join(word for word in rest if word not in STOP_WORDS | _FRAMING))


def _as_listing(asked: Asked, rest: list[str]) -> Asked | None:
    subject_at = next((place for place, word in enumerate(rest) if word in _SUBJECT_MARKS), len(rest))
    for place, word in enumerate(rest):
        is_subject = place > subject_at
        types = next((types for pattern, types in _TYPES.items() if re.fullmatch(pattern, word)), ())
        if types and not (types == ("exception",) and (is_subject or "use" in rest)):
            asked = replace(asked, types=asked.types + types)
        elif (language := _language(word, rest[place - 1 : place + 2] if place else rest[:2])) and (
            not asked.language
        ):
            asked = replace(asked, language=language)
        elif word in STOP_WORDS or len(word) == 1 or (word in _OF_MUTES and _mentions_mutes(rest)):
            continue
        elif word not in (_NO_SUBJECT if is_subject else _ASKING) or _names_a_topic(rest, place):
            return None
    wanted = asked.types or _MEMORY & set(rest) or (asked != Asked() and not {"use", "make"} & set(rest))
    return replace(asked, listing=True) if wanted else None


def _names_a_topic(rest: list[str], place: int) -> bool:
    """ "Date conventions" and "rules for print" have a topic, though each word of them can also just ask."""
    if rest[place] not in (
        "date",
        "time",
        "print",
        "memory",
        "files",
        "folder",
        "directory",
        "view",
        "feedback",
    ):
        return False
    return rest[max(place - 1, 0)] in ("for", "use", "our") or (
        rest[place] != "print" and bool(_FRAMING & set(rest[place + 1 : place + 2]))
    )


def _mentions_mutes(rest: list[str]) -> bool:
    return any(re.fullmatch(next(iter(_TYPES)), word) for word in rest)


def _language(word: str, around: list[str]) -> str | None:
    try:
        language = canonical_language(word)
    except Refused:
        return None
    if word == "go":
        return language if {"about", "for", "in", "on", "our", *_MEMORY} & set(around) else None
    # Most extensions are ordinary words too: log, lock, key, less.
    named = word == language or word in ("js", "ts", "py", "golang", "c++", "c#", "bash", "node", "nodejs")
    return (
        language
        if named and (is_source(language) or word in ("yaml", "markdown")) and word not in ("make", "batch")
        else None
    )


def _with_place(
    asked: Asked, token: str, before: str, repos: Collection[str], folders: Collection[str]
) -> Asked | None:
    word = token.lower()
    if word in repos:
        return replace(asked, repo=word)
    introduced = before in (
        "about",
        "for",
        "in",
        "under",
        "inside",
        "to",
        "on",
        "of",
        "from",
        "repo",
        "repository",
    )
    if "/" not in word:
        if before in ("in", "under", "inside") and token in folders:
            return replace(asked, path=token)
        named = [repo for repo in repos if repo.endswith(f"/{word}")]
        if before in ("in", "repo", "repository") and len(named) == 1:
            return replace(asked, repo=named[0])
        return replace(asked, path=token) if word.startswith("*.") else None
    if _NOT_PLACES.fullmatch(word):
        return None
    first, _, last = token.removeprefix("./").partition("/")
    if (
        first in folders
        or first in _FOLDERS
        or not re.fullmatch(r"[\w.-]+/[\w.-]+", token)
        or language_of(last)
    ):
        return replace(asked, path=token.removeprefix("./"))
    known_owner = any(repo.startswith(f"{first.lower()}/") for repo in repos)
    return replace(asked, repo=word) if known_owner or introduced else None
