"""Narrowing a list of memories by stored facts. Questions, `memory list`, Slack and Home all use these."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import lru_cache
from itertools import takewhile
from typing import Literal, TypeVar, get_args

from bot.diffs.languages import canonical_language, holds, language_of
from bot.errors import Refused
from bot.memory.actors import id_of, name_of
from bot.memory.drafts import clean_paths, clean_repo
from bot.memory.hindsight.documents import content
from bot.memory.periods import Period, parse_day
from bot.memory.records import GUIDING, TYPES, Memory, MemoryType, Viewer
from bot.memory.search.overlap import paths_overlap
from bot.memory.search.words import terms
from bot.memory.usage import Tallies, UseCounts
from bot.memory.words import byline

# The area that an overview files a memory under. It has no bearing on what answers a question.


OTHER = "other"

_SUBJECTS = {
    "security": "security secure auth authentication authorization secret credential password injection "
    "sanitize permission vulnerability encrypt",
    "payments": "payment money refund invoice billing charge currency idempotency",
    "testing": "test assert mock fixture coverage flaky",
    "errors": "error exception failure retry timeout null validate",
    "logging": "log logger metric tracing observability monitoring",
    "data": "database sql query migration schema transaction table cache",
    "concurrency": "concurrency concurrent thread lock async race goroutine",
    "performance": "performance optimize allocation expensive efficient latency",
    "api": "api endpoint http request response webhook compatibility",
    "configuration": "config configuration setting environment flag",
    "delivery": "ci deploy release docker container workflow dependency commit branch version",
    "docs": "documentation docstring comment readme docs typo",
    "naming": "name rename identifier",
    "style": "style formatting readability duplication refactor simplify import indentation lint",
}
_SUBJECT_OF = {term: subject for subject, words in _SUBJECTS.items() for term in terms(words)}


def area_of(memory: Memory) -> str:
    """Its folder if it has one, or else its subject, or else its language."""
    for glob in memory.scope.paths:
        *parts, last = glob.strip("/").removeprefix("**/").split("/")
        folders = list(takewhile(lambda part: not set(part) & set("*?[!."), [*parts, last]))
        if folders:
            return "/".join(folders[:2])[:60] + "/"
    return _subject(f"{memory.kind or ''} {memory.text}") or memory.scope.language or OTHER


@lru_cache(maxsize=16384)
def _subject(text: str) -> str | None:
    votes = Counter(_SUBJECT_OF[term] for term in terms(text) if term in _SUBJECT_OF)
    return votes.most_common(1)[0][0] if votes else None


Order = Literal["newest", "oldest", "cited", "recalled", "rejected", "hidden", "unused"]
ORDERS: dict[Order, str] = {
    "newest": "newest first",
    "oldest": "oldest first",
    "cited": "most cited",
    "recalled": "most recalled",
    "rejected": "most rejected",
    "hidden": "hiding the most findings",
    "unused": "never cited",
}
TEAM = "team"
"""Stands for no repository in `Filters.only`."""

_KEYS = ("type", "repo", "only", "path", "language", "area", "author", "since", "before", "ref", "pr", "sort")
_TERM = re.compile(
    rf"(?<!\S)(?:(?:--|—)({'|'.join(_KEYS)})[= ]|({'|'.join(_KEYS)}):)(?:[\"“]([^\"”]*)[\"”]|(\S+))"
    r"|(?<!\S)(?:--|—|is:)(active)(?!\S)",
    re.IGNORECASE,
)
_NO_QUOTES = str.maketrans("", "", '"”')
_PULL = r"(?:[#!]|\b(?:pr|mr|pull request|merge request)[ -]?#?|/(?:pull|merge_requests)/)"
_TICKET = r"\b(?:[a-z]{2,10}-|(?:incident|ticket|issue|bug) #?)"
_Choice = TypeVar("_Choice", bound=str)


@dataclass(frozen=True, slots=True)
class Filters:
    types: tuple[MemoryType, ...] = ()
    repo: str | None = None
    """What applies there, so team-wide memories too."""
    only: str | None = None
    """What belongs to this repository, or to `TEAM`."""
    path: str | None = None
    language: str | None = None
    area: str | None = None
    author: str | None = None
    """A name, part of one, an id or a signature."""
    period: Period = Period()  # noqa: RUF009
    reference: str | None = None
    """`#412` for a pull request, `INC-482`, `ticket 482` for that number with any prefix, or `F6`."""
    order: Order | None = None
    """An order by use also leaves out what has no such use."""
    search: str = ""
    active: bool = False
    """Only what is in force, and no mutes or decisions unless a type or a reference asks for them."""

    @property
    def by_use(self) -> bool:
        return self.order not in (None, "newest", "oldest")

    def describe(self) -> str | None:
        """None if nothing was narrowed."""
        types = () if set(self.types) >= set(GUIDING) else dict.fromkeys(self.types)
        parts = [
            " and ".join(f"{name}s" for name in types),
            self.repo,
            self.only and ("team-wide only" if self.only == TEAM else f"{self.only} only"),
            self.path,
            self.language,
            self.area,
            self.author and f"taught by {name_of(self.author)}",
            _period_words(self.period),
            self.reference and f"{'pull request' if self.reference[0] == '#' else 'naming'} {self.reference}",
            self.search and f'with "{self.search}"',
            self.order and ORDERS[self.order],
        ]
        return ", ".join(part for part in parts if part) or None

    def options(self) -> dict[str, str]:
        """As `from_options` reads them, but for `search` and `active`."""
        values = {
            "type": ",".join(self.types),
            **{key: getattr(self, key) for key in ("repo", "only", "path", "language", "area", "author")},
            "since": self.period.since,
            "before": self.period.before,
            "ref": self.reference,
            "sort": self.order,
        }
        return {key: str(value) for key, value in values.items() if value}

    def query(self) -> str:
        """As `from_query` reads it."""
        terms = [f'{key}:"{value.translate(_NO_QUOTES)}"' for key, value in self.options().items()]
        return " ".join([*terms, *["is:active"] * self.active, self.search]).strip()


def from_options(options: Mapping[str, str | None], today: date, asker: str) -> Filters:
    """Reads what a person typed, by the keys of `Filters.options`, and `pr`."""
    given = {key: value.strip() for key, value in options.items() if value and value.strip()}
    since, before = (parse_day(given[key], today) if key in given else None for key in ("since", "before"))
    if since and before and since >= before:
        raise Refused(f"No day is both since {since} and before {before}. Change one of the dates.")
    types = [name.removesuffix("s") for name in given.get("type", "").lower().split(",") if name]
    filters = Filters(
        types=tuple(_one_of(name, TYPES, "type") for name in types),
        repo=clean_repo(given.get("repo")),
        only=clean_repo(given.get("only")),
        path=next(iter(clean_paths([given.get("path", "")])), None),
        language=canonical_language(given["language"]) if "language" in given else None,
        area=given.get("area"),
        author=asker if given.get("author", "").lower() == "me" else given.get("author"),
        period=Period(since, before),
        reference=given.get("ref"),
        order=_one_of(given["sort"].lower(), get_args(Order), "sort") if "sort" in given else None,
    )
    if "pr" not in given:
        return filters
    if not (pull := re.fullmatch(r"(?:([\w./-]+)?[#!])?(\d+)", given["pr"])):
        raise Refused("That is not a pull request. Write its number, such as 412 or acme/pay#412.")
    return replace(filters, reference=f"#{pull[2]}", repo=clean_repo(pull[1]) or filters.repo)


def from_query(text: str, today: date, asker: str) -> Filters:
    """Reads `author:grace since:2w retry`, or `--author grace`. Other words must all be in a memory."""
    options = {(term[1] or term[2] or term[5]).lower(): term[3] or term[4] for term in _TERM.finditer(text)}
    search = " ".join(_TERM.sub(" ", text).split())
    return replace(from_options(options, today, asker), search=search, active="active" in options)


def _one_of(name: str, choices: Iterable[_Choice], what: str) -> _Choice:
    if chosen := [choice for choice in choices if choice == name]:
        return chosen[0]
    raise Refused(f"There is no {what} {name[:40]!r}. Choose from: {', '.join(choices)}.")


def _period_words(period: Period) -> str | None:
    last = period.before - timedelta(days=1) if period.before and period.since else period.before
    start, end = (f"{day.day} {day:%b %Y}" if day else None for day in (period.since, last))
    if start and end:
        return f"added on {start}" if start == end else f"added {start} to {end}"
    return f"added since {start}" if start else end and f"added before {end}"


def select(
    memories: Iterable[Memory], viewer: Viewer, filters: Filters, used: Tallies | None = None
) -> list[Memory]:
    """By id, unless the filters give an order or a path. `used` is needed if they go by use."""
    chosen = [memory for memory in memories if viewer.sees(memory) and _fits(memory, filters)]
    # What is particular to a path comes before what applies everywhere.
    chosen.sort(key=lambda memory: (bool(filters.path and not memory.scope.paths), memory.number))
    order, counts = filters.order, used or {}
    if order is None:
        return chosen
    if not filters.by_use:
        return sorted(
            chosen, key=lambda memory: (memory.created_at, memory.number), reverse=order == "newest"
        )
    if order == "unused":
        return [memory for memory in chosen if memory.guides and not counts.get(memory.id, UseCounts()).cited]
    times = {memory.id: getattr(counts.get(memory.id, UseCounts()), order) for memory in chosen}
    return sorted((memory for memory in chosen if times[memory.id]), key=lambda memory: -times[memory.id])


def _fits(memory: Memory, filters: Filters) -> bool:
    return (
        (not filters.active or _is_active(memory, filters))
        and (not filters.types or memory.type in filters.types)
        and (not filters.repo or memory.scope.repo in (None, filters.repo))
        and filters.only in (None, memory.scope.repo or TEAM)
        and filters.period.covers(memory.created_at.date())
        and (not filters.author or any(is_person(filters.author, each) for each in people(memory)))
        and (not filters.reference or names(memory, filters.reference))
        and (not filters.path or _applies_at(memory, filters.path))
        and (not filters.language or _concerns(memory, filters.language))
        and (not filters.area or area_of(memory).lower().strip("/") == filters.area.lower().strip("/"))
        and (not filters.search or _holds(memory, filters.search))
    )


def _is_active(memory: Memory, filters: Filters) -> bool:
    # A mute with no repository is not team-wide: it applies only to reviews with none.
    if memory.type == "mute" and filters.repo and not memory.scope.repo:
        return False
    return memory.in_force if filters.types or filters.reference else memory.guides


def people(memory: Memory) -> tuple[str, ...]:
    return (memory.author, memory.said_by) if memory.said_by else (memory.author,)


def is_person(wanted: str, signature: str) -> bool:
    """`wanted` is a signature, a Slack mention, an id, or some whole words of a name."""
    if mention := re.fullmatch(r"<@(\w+)(?:\|.*)?>", wanted):
        return mention[1] == id_of(signature)
    if id_of(wanted) != wanted or wanted == id_of(signature):
        return id_of(wanted) == id_of(signature)
    parts = set(name_parts(wanted))
    return bool(parts) and parts <= set(name_parts(name_of(signature)))


def name_parts(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def names(memory: Memory, reference: str) -> bool:
    """Whether its text, its reason or its source has the id."""
    if numbered := re.fullmatch(r"(#|ticket )?(\d+)", reference):
        pattern = {"#": _PULL, "ticket ": _TICKET}.get(numbered[1], f"(?:{_PULL}|{_TICKET})") + numbered[2]
    elif ticket := re.fullmatch(r"([A-Za-z]{2,})[ -]?(\d+)", reference):
        pattern = rf"\b{ticket[1]}[ -]?{ticket[2]}"
    else:
        pattern = rf"(?<!\w){re.escape(reference)}"
    text = f"{content(memory)}\n{memory.source or ''}\n{memory.source_url or ''}"
    return re.search(rf"{pattern}(?!\w)", text, re.IGNORECASE) is not None


def _holds(memory: Memory, search: str) -> bool:
    text = f"{memory.id} {content(memory)} {memory.source or ''} {byline(memory)}".lower()
    # An id is matched whole, or M1 would also find M10.
    return all(
        re.search(rf"\b{word}\b", text) if re.fullmatch(r"m\d+", word) else word in text
        for word in search.lower().split()
    )


def _applies_at(memory: Memory, path: str) -> bool:
    language = language_of(path)
    if language and not holds(language, memory.scope.language):
        return False
    return paths_overlap(memory.scope.paths, (path if "*" in path else f"/{path.lstrip('/')}",))


def _concerns(memory: Memory, language: str) -> bool:
    if own := memory.scope.language or (memory.check and memory.check.language):
        return own == language
    name = {"cpp": "c++", "csharp": "c#", "fsharp": "f#"}.get(language, language)
    # "Go", "C" and "R" are languages only with their capital.
    pattern = re.escape(name.capitalize()) if len(name) <= 2 else f"(?i:{re.escape(name)})"
    return re.search(rf"(?<!\w){pattern}(?![\w+#])", content(memory)) is not None
