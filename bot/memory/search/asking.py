"""Reading a question: what it narrows to, and what topic is left once the asking is taken out."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from bot.diffs.languages import canonical_language, language_of
from bot.errors import Refused
from bot.memory.records import MemoryType
from bot.memory.search import phrasing
from bot.memory.search.words import STOP_WORDS

_TOKEN = re.compile(r"[\w*./+#-]+")
_LONGEST_QUESTION = 1000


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
    plain = phrasing.FILLER.sub("", question[:_LONGEST_QUESTION])
    tokens = [token for found in _TOKEN.findall(plain) if re.search(r"\w", token := found.rstrip("."))]
    asked, rest = Asked(), list[str]()
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        # "The pay repo" marks a place as "repo pay" does.
        mark = "repo" if after.lower() in ("repo", "repository") else before.lower()
        if placed := _with_place(asked, token, mark, repos, folders):
            asked = placed
        else:
            rest.append(token.lower())
    if not phrasing.ADVICE.match(" ".join(rest)) and (listing := _as_listing(asked, rest)):
        return listing
    # Elsewhere a type's name is part of the topic, as in "may I catch an exception?".
    if naming := [word for word in rest if word in ("incidents", "muted", "mutes")]:
        asked = replace(asked, types=phrasing.TYPES[naming[0]])
    framing = STOP_WORDS | phrasing.FRAMING | set(naming)
    return replace(asked, topic=" ".join(word for word in rest if word not in framing))


def _as_listing(asked: Asked, rest: list[str]) -> Asked | None:
    """None if any word names a topic."""
    said = set(rest)
    subject_at = next((place for place, word in enumerate(rest) if word in phrasing.SUBJECT_MARKS), len(rest))
    for place, word in enumerate(rest):
        in_subject, neighbours = place > subject_at, set(rest[max(place - 1, 0) : place + 2]) - {word}
        # To a programmer, "exceptions" and "memory" are topics as well.
        framed = (
            in_subject or "for" in rest[:place][-1:] or neighbours & phrasing.FRAMING - {"team", "please"}
        )
        if word in ("exception", "exceptions", "memory") and framed:
            return None
        if word in phrasing.TYPES:
            asked = replace(asked, types=asked.types + phrasing.TYPES[word])
        elif not asked.language and (language := _language(word, neighbours)):
            asked = replace(asked, language=language)
        elif (
            word in STOP_WORDS
            or len(word) == 1
            or (word in phrasing.OF_FINDINGS and said & set(phrasing.TYPES))
        ):
            continue
        elif word not in (phrasing.NO_SUBJECT if in_subject else phrasing.ASKING):
            return None
    wanted = asked.types or said & phrasing.MEMORY or (asked != Asked() and "use" not in said)
    return replace(asked, listing=True) if wanted else None


def _language(word: str, neighbours: set[str]) -> str | None:
    if word in phrasing.NOT_A_LANGUAGE or (word == "go" and not neighbours & phrasing.BESIDE_GO):
        return None
    try:
        language = canonical_language(word)
    except Refused:
        return None
    return language if word == language or word in phrasing.LANGUAGE_NICKNAMES else None


def _with_place(
    asked: Asked, token: str, before: str, repos: Collection[str], folders: Collection[str]
) -> Asked | None:
    """None unless the token is a repository or a path."""
    word, path = token.lower(), token.removeprefix("./")
    if word in repos:
        return replace(asked, repo=word)
    if "/" not in word:
        if word.startswith("*.") or (before in ("in", "under", "inside") and token in folders):
            return replace(asked, path=token)
        named = [repo for repo in repos if repo.endswith(f"/{word}")]
        return replace(asked, repo=named[0]) if before in ("in", "repo") and len(named) == 1 else None
    if phrasing.NOT_A_PLACE.fullmatch(word):
        return None
    first, _, last = path.partition("/")
    could_be_repo = re.fullmatch(r"[\w.-]+/[\w.-]+", token) and not language_of(last)
    if first in folders or first in phrasing.COMMON_FOLDERS or not could_be_repo:
        return replace(asked, path=path)
    known_owner = any(repo.startswith(f"{first.lower()}/") for repo in repos)
    return replace(asked, repo=word) if known_owner or before in phrasing.PLACE_MARKS else None
