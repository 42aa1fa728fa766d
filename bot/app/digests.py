"""The memories that need a look, and a record of each digest that was posted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from bot.memory import hygiene
from bot.memory.details import MemoryDetails, details_if_live
from bot.memory.records import Viewer
from bot.review.records import was_fetched
from bot.services import Services
from bot.store import state

LocalPaths = Callable[[str], Sequence[str] | None]


@dataclass(frozen=True, slots=True)
class PostedItem:
    id: str
    reason: str
    twin_id: str | None
    details: MemoryDetails | None
    """None once it is forgotten."""
    twin: MemoryDetails | None
    posted_at: datetime


async def items(
    services: Services,
    viewer: Viewer,
    now: datetime,
    local: LocalPaths = lambda _: None,
    *,
    only_private: bool = False,
) -> list[hygiene.Item]:
    async def list_paths(repo: str) -> Sequence[str] | None:
        # A repository's name goes to a forge only if the team is known to use one.
        tokens = services.settings.github_token or services.settings.gitlab_token
        known = bool(tokens) or await services.ledger.read(was_fetched, repo)
        return local(repo) or (await services.forges.list_paths(repo) if known else None)

    return await services.hygiene.digest(viewer, now, list_paths, only_private=only_private)


async def prepare(
    services: Services, name: str, viewer: Viewer, *, only_private: bool, scheduled: bool
) -> None:
    """Choose a digest's items, once. Only ids and evidence are kept, and no text that may be forgotten."""
    now, key = services.clock.now(), f"digest:{name}"
    found = (
        []
        if await services.ledger.read(state.get, key)
        else await items(services, viewer, now, only_private=only_private)
    )

    def record(db: Session) -> None:
        entries = [
            {"id": item.memory.id, "reason": item.reason, "twin": item.twin and item.twin.id}
            for item in found
        ]
        state.put(db, key, {"at": now.isoformat(), "items": entries})
        hygiene.mark_shown(db, found if scheduled else [], now)

    if found:
        await services.ledger.write(record)


async def posted_items(services: Services, name: str, viewer: Viewer) -> list[PostedItem]:
    def load(db: Session) -> list[PostedItem]:
        record = state.get(db, f"digest:{name}")
        return [
            PostedItem(
                item["id"], item["reason"], item["twin"], details_if_live(db, item["id"], viewer),
                details_if_live(db, item["twin"] or "", viewer), datetime.fromisoformat(record["at"]),
            )
            for item in record.get("items", ())
        ]  # fmt: skip

    return await services.ledger.read(load)
