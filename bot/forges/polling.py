"""Finding what is new in a list that is sorted by time, with one conditional request when nothing is."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field

from bot.errors import Refused
from bot.forges.api import Api, Json, has_more, id_at, objects, time_at
from bot.forges.transport import ApiCall

# An entry can show up after newer ones have, and a GitLab note can leave its request's time a minute behind.
_OVERLAP = 120.0
_PAGE_SIZE = 30
_MAX_PAGES = 200


@dataclass(slots=True)
class Watermark:
    """All times are the forge's own, so our clock may be wrong."""

    etag: str = ""
    newest: float | None = None
    seen: dict[str, tuple[float, str]] = field(default_factory=dict)
    """The time and state of each entry within the overlap."""

    @property
    def floor(self) -> float:
        return (self.newest or 0) - _OVERLAP

    def is_new(self, key: str, when: float, state: str = "") -> bool:
        if when < self.floor:
            return False
        earlier = self.seen.get(key)
        self.seen[key] = (when, state)
        return earlier is None or earlier[1] != state

    def advance(self) -> None:
        self.newest = max([self.newest or 0, *(when for when, _ in self.seen.values())])
        self.seen = {key: entry for key, entry in self.seen.items() if entry[0] >= self.floor}


def load_marks(cursor: str | None, count: int) -> list[Watermark]:
    if not cursor:
        return [Watermark() for _ in range(count)]
    try:
        marks = [Watermark(**fields) for fields in json.loads(cursor)]
    except (ValueError, TypeError):
        marks = []
    if len(marks) != count:
        raise _damaged()
    return marks


def dump_marks(*marks: Watermark) -> str:
    return json.dumps([asdict(mark) for mark in marks], separators=(",", ":"))


async def changed(
    api: Api, path: str, what: str, mark: Watermark, state: Callable[[Json], object] = lambda _: ""
) -> list[Json]:
    """Oldest first. `path` lists by `updated_at`, newest first, and never varies: an ETag is per URL."""
    found = []
    for number in range(1, _MAX_PAGES + 1):
        etag = mark.etag if number == 1 else ""
        reply = await api.send(ApiCall(f"{path}&per_page={_PAGE_SIZE}&page={number}", etag=etag))
        if reply.status == 304:
            return []
        entries = objects(api.json(reply, what, list))
        times = [time_at(entry, "updated_at").timestamp() for entry in entries]
        if number == 1:
            mark.etag = reply.headers.get("etag", "")
            mark.newest = max(times, default=0) if mark.newest is None else mark.newest
        for entry, when in zip(entries, times, strict=True):
            if mark.is_new(
                id_at(entry, "id"), when, hashlib.sha256(repr(state(entry)).encode()).hexdigest()[:12]
            ):
                found.append(entry)
        if not has_more(reply, len(entries), _PAGE_SIZE) or times[-1] < mark.floor:
            break
    mark.advance()
    return found[::-1]


async def older_page(
    api: Api, path: str, what: str, cursor: str | None, size: int
) -> tuple[list[Json], str | None]:
    """The next page of a list that is newest first. Entries that new ones have pushed down are left out."""
    try:
        number, *last = json.loads(cursor) if cursor else (1, float("inf"), 0)
        number, (before, below) = int(number), map(float, last)
    except (ValueError, TypeError):
        raise _damaged() from None
    reply = await api.send(ApiCall(f"{path}&per_page={size}&page={number}"))
    entries = objects(api.json(reply, what, list))
    fresh = [entry for entry in entries if _age(entry) < (before, below)]
    following = json.dumps([number + 1, *min(map(_age, fresh), default=(before, below))])
    return fresh, following if has_more(reply, len(entries), size) else None


def _age(entry: Json) -> tuple[float, float]:
    return time_at(entry, "created_at").timestamp(), int(id_at(entry, "id") or 0)


def _damaged() -> Refused:
    return Refused(
        "The stored place in this repository's history is damaged. Start again from the beginning."
    )
