"""Finding what is new in a list that is sorted by time, with one conditional request when nothing is."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from email.utils import parsedate_to_datetime

from bot.errors import Refused, Unavailable
from bot.forges.api import Api, Json, has_more, id_at, objects, time_at
from bot.forges.limits import RateLimited
from bot.forges.transport import ApiCall, Response

# An entry can show up after newer ones have, and a GitLab note can leave its request's time a minute behind.
_OVERLAP = 120.0
_PAGE_SIZE = 30
_PARTS = 5
_MAX_PAGES = 200


@dataclass(slots=True)
class Watermark:
    """All times are the forge's own, so our clock may be wrong."""

    etag: str = ""
    newest: float | None = None
    seen: dict[str, tuple[float, str]] = field(default_factory=dict)
    """The time and state of each entry within the overlap."""
    since: float = 0
    """Nothing up to this time is new. An earlier release noted other states, so its `seen` cannot tell."""

    @property
    def floor(self) -> float:
        return (self.newest or 0) - _OVERLAP

    def is_new(self, key: str, when: float, state: object) -> bool:
        if when < self.floor or when <= self.since:
            return False
        earlier, digest = self.seen.get(key), hashlib.sha256(repr(state).encode()).hexdigest()[:12]
        self.seen[key] = (when, digest)
        return earlier is None or earlier[1] != digest

    def advance(self) -> None:
        self.newest = max([self.newest or 0, *(when for when, _ in self.seen.values())])
        self.seen = {key: entry for key, entry in self.seen.items() if entry[0] >= self.floor}


@dataclass(slots=True)
class Recent:
    entries: list[Json] = field(default_factory=list)
    """Newest first."""
    read_at: float = float("inf")
    was_redirected: bool = False
    grain: float = 1
    """The seconds within which a second update may leave an entry's time as it is."""

    def is_settled(self, entry: Json) -> bool:
        """Whether any further update would show."""
        return _updated(entry) < self.read_at - self.grain

    def new_to(self, mark: Watermark, state: Callable[[Json], object]) -> list[Json]:
        """Oldest first. The mark moves past them."""
        found = [e for e in self.entries if mark.is_new(id_at(e, "id"), _updated(e), state(e))]
        mark.advance()
        return found[::-1]


def load_marks(cursor: str | None, count: int) -> list[Watermark]:
    """A cursor from an earlier release may have fewer. The rest start now."""
    try:
        marks = [
            Watermark(**{"since": each.get("newest") or 0} | each) for each in json.loads(cursor or "[{}]")
        ]
    except (ValueError, TypeError, AttributeError):
        marks = []
    if not 0 < len(marks) <= count:
        raise _damaged()
    return marks + [Watermark() for _ in range(count - len(marks))]


def dump_marks(*marks: Watermark) -> str:
    return json.dumps([asdict(mark) for mark in marks], separators=(",", ":"))


async def recent(api: Api, path: str, what: str, *marks: Watermark, grain: float = 1) -> Recent:
    """What any of the marks may lack.

    `path` lists by `updated_at`, newest first, and never varies: an ETag is per URL.
    """
    etag, found = marks[0].etag if len({mark.etag for mark in marks}) == 1 else "", Recent(grain=grain)
    for number in range(1, _MAX_PAGES + 1):
        entries, more, reply = await _page(api, path, what, number, _PAGE_SIZE, etag if number == 1 else "")
        found.entries += entries
        found.was_redirected |= reply.was_redirected
        if number == 1 and reply.status != 304:
            with suppress(ValueError):
                found.read_at = parsedate_to_datetime(reply.headers.get("date", "")).timestamp()
            is_settled = all(map(found.is_settled, entries))
            for mark in marks:
                mark.etag = reply.headers.get("etag", "") if is_settled else ""
                mark.newest = max(map(_updated, entries), default=0) if mark.newest is None else mark.newest
        if not more or _updated(entries[-1]) < min(mark.floor for mark in marks):
            break
    return found


async def older_page(
    api: Api, path: str, what: str, cursor: str | None, size: int
) -> tuple[list[Json], str | None]:
    """The next page of a list that is newest first. Entries that new ones have pushed down are left out."""
    try:
        number, *last = json.loads(cursor) if cursor else (1, float("inf"), 0)
        number, (before, below) = int(number), map(float, last)
    except (ValueError, TypeError):
        raise _damaged() from None
    entries, more, _ = await _page(api, path, what, number, size)
    fresh = [entry for entry in entries if _age(entry) < (before, below)]
    following = json.dumps([number + 1, *min(map(_age, fresh), default=(before, below))])
    return fresh, following if more else None


async def _page(
    api: Api, path: str, what: str, number: int, size: int, etag: str = ""
) -> tuple[list[Json], bool, Response]:
    """Also whether more follow. In a large repository a page can time out, and is then read in parts."""
    can_split = size % _PARTS == 0
    call = ApiCall(f"{api.sized(path, size)}&page={number}", etag=etag, retries=not can_split)
    try:
        reply = await api.send(call)
        entries = [] if reply.status == 304 else objects(api.json(reply, what, list))
    except Unavailable as error:
        if isinstance(error, RateLimited) or not can_split:
            raise
        entries = []
        for part in range((number - 1) * _PARTS + 1, number * _PARTS + 1):
            some, more, reply = await _page(api, path, what, part, size // _PARTS)
            entries += some
            if not more:
                break
        # A part's ETag says nothing of the whole page.
        return entries, more, replace(reply, headers={})
    return entries, has_more(reply, len(entries), size), reply


def _updated(entry: Json) -> float:
    return time_at(entry, "updated_at").timestamp()


def _age(entry: Json) -> tuple[float, float]:
    return time_at(entry, "created_at").timestamp(), int(id_at(entry, "id") or 0)


def _damaged() -> Refused:
    return Refused(
        "The stored place in this repository's history is damaged. Start again from the beginning."
    )
