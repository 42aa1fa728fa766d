"""The state of each service, for the health port and App Home. It spends no model tokens."""

from dataclasses import dataclass

from sqlmodel import Session, col, select

from bot.errors import Unavailable
from bot.memory.words import count
from bot.services import Services
from bot.store import inbox, state
from bot.store.pull_tables import WatchRow
from bot.store.tables import ReviewRow


@dataclass(frozen=True, slots=True)
class Health:
    name: str
    ok: bool
    detail: str


def _from_ledger(db: Session, model: str | None) -> list[Health]:
    """The model and the forges are judged by how they did last time."""
    latest = select(ReviewRow).where(ReviewRow.status != "queued").order_by(col(ReviewRow.id).desc())
    reviews = db.exec(latest.limit(50)).all()
    read = next((row for row in reviews if row.model == model and row.report), None) if model else None
    fetched = next((row for row in reviews if row.link), None)
    stalled = bool(read and read.report.get("model_failed"))
    failed = bool(fetched and fetched.status == "refused")
    if model is None:
        model_words = "none set, so only checks run"
    else:
        model_words = f"{model}, " + (
            "failed in its last review" if stalled else "working" if read else "not used yet"
        )
    return [
        Health("ledger", True, f"working, {count(inbox.unfinished(db, kind='review'), 'review')} waiting"),
        Health("model", not stalled, model_words),
        Health(
            "forges",
            not failed,
            "the last link failed" if failed else "working" if fetched else "not used yet",
        ),
        *_watching(db),
    ]


def _watching(db: Session) -> list[Health]:
    """It names no repository, since App Home shows it to everyone."""
    errors = db.exec(select(WatchRow.error)).all()
    failing = sum(map(bool, errors))
    trouble = f", {failing} failing: see `precedent watch list`" if failing else ""
    words = count(len(errors), "repository", "repositories") + trouble
    return [Health("watching", not failing, words)] if errors else []


async def check(services: Services) -> list[Health]:
    try:
        parts = await services.ledger.read(_from_ledger, services.model.name if services.model else None)
    except Unavailable:
        parts = [Health("ledger", False, "cannot be reached")]
    up = await services.index.healthy()
    return [*parts, Health("memory search", up, "working" if up else "down, so reviews use the ledger alone")]


async def probe_ledger(services: Services) -> str:
    await services.ledger.write(state.put, "doctor", {"at": services.clock.now().isoformat()})
    return (
        f"{services.ledger.url.database} can be written."
        if services.ledger.is_sqlite
        else "PostgreSQL can be written."
    )
