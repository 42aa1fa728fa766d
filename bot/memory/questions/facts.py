"""Finding pull requests, tickets, places and people in a question. Each function takes out what it finds."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from bot.diffs.languages import language_of
from bot.memory.actors import id_of, name_of
from bot.memory.filters import Filters, is_person, name_parts, names, people
from bot.memory.questions import phrasing
from bot.memory.records import Memory
from bot.memory.search.words import STOP_WORDS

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
    if token.lower() in STOP_WORDS or token.lower() in phrasing.ASKING:
        # Will and May have their capital.
        return place > 0 and token.istitle() and token.lower() in parts
    return token.startswith("<@") or all(part in parts for part in name_parts(token))


def _stands_as_author(name: str, before: list[str], after: list[str]) -> bool:
    last, following = "".join(before[-1:]), next((word for word in after if word not in STOP_WORDS), None)
    if name.startswith("<@") or following in phrasing.MEMORY | phrasing.TEACHING | phrasing.TYPES.keys():
        return True
    plainly_a_name = name[0].isupper() or "you" in after or following is None or following in phrasing.ASKING
    return plainly_a_name and last in ("by", "from", *_BEFORE_A_DOER)


def _stranger(token: str, before: list[str], after: list[str], asker: str | None) -> str | None:
    """The asker, or someone who has taught nothing and should not be answered for by others."""
    word, last, following = token.lower(), "".join(before[-1:]), "".join(after[:1])
    taught = following in phrasing.TEACHING - {"learn", "learned", "learnt", "remember"}
    credited = last == "by" and bool(set(before) & (phrasing.TEACHING | phrasing.RULES))
    if word in ("i", "me", "my"):
        # "Can I add a table?" is not about the past.
        past = last in _BEFORE_A_DOER or following.endswith(("ed", "taught", "told"))
        mine = (word == "my" and following in phrasing.RULES) or (word == "i" and taught and past)
        return asker if mine or (word == "me" and credited) else None
    is_name = token.startswith("<@") or (token.istitle() and word not in STOP_WORDS | phrasing.ASKING)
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
    if phrasing.NOT_A_PLACE.fullmatch(word) or word.startswith("//"):
        return None
    first, _, last = path.partition("/")
    could_be_repo = re.fullmatch(r"[\w.-]+/[\w.-]+", token) and not language_of(last)
    if first in folders or first in phrasing.COMMON_FOLDERS or not could_be_repo:
        return replace(filters, path=path)
    known_owner = any(repo.startswith(f"{first.lower()}/") for repo in repos)
    return replace(filters, repo=word) if known_owner or before in phrasing.PLACE_MARKS else None
