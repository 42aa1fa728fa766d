"""The health port."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict

from aiohttp import web

from bot.errors import Refused
from bot.operating.health import Health, check
from bot.services import Services


async def open_health_port(services: Services, connected: Callable[[], Awaitable[bool]] | None) -> None:
    """503 only when this process can do nothing: reviews go on without search or a model."""

    async def answer(_: web.Request) -> web.Response:
        parts = await check(services)
        if connected:
            online = await connected()
            parts.insert(0, Health("slack", online, "connected" if online else "reconnecting"))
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
