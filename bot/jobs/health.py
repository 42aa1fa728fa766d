"""The state of each service, for the health port and App Home. It spends no model tokens."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass

from aiohttp import web
from sqlmodel import Session, col, select

from bot.errors import Refused, Unavailable
from bot.memory.words import count
from bot.review.report import Report
from bot.store import inbox
from bot.store.tables import ReviewRow
from bot.wiring import Services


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
    stalled = bool(read and Report.model_validate(read.report).model_failed)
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
    ]


async def check(services: Services) -> list[Health]:
    try:
        parts = await services.ledger.read(_from_ledger, services.model.name if services.model else None)
    except Unavailable:
        parts = [Health("ledger", False, "cannot be reached")]
    up = await services.index.healthy()
    return [*parts, Health("memory search", up, "working" if up else "down, so reviews use the ledger alone")]


async def open_health_port(services: Services, connected: Callable[[], Awaitable[bool]]) -> None:
    """503 only when this process can do nothing: reviews go on without search or a model."""

    async def answer(_: web.Request) -> web.Response:
        online = await connected()
        parts = [Health("slack", online, "connected" if online else "reconnecting"), *await check(services)]
        working = all(part.ok for part in parts if part.name in ("slack", "ledger"))
        body = {"ok": working, "services": [asdict(part) for part in parts]}
        return web.json_response(body, status=200 if working else 503)

    app = web.Application()
    app.add_routes([web.get(path, answer) for path in ("/", "/health", "/healthz")])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    settings = services.settings
    try:
        await web.TCPSite(runner, settings.health_host, settings.health_port).start()
    except OSError as error:
        raise Refused(
            f"The health port cannot be opened ({error.strerror}). Change PRECEDENT_HEALTH_PORT."
        ) from error
