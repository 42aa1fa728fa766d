"""One HTTP request to Hindsight."""

import asyncio
import ssl
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import httpx

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True, slots=True)
class Endpoint:
    url: str
    key: str | None = field(repr=False)


class HindsightTransport:
    def __init__(self) -> None:
        self._client: httpx.AsyncClient | None = None

    async def send(
        self, endpoint: Endpoint, path: str, seconds: float, body: Any = None
    ) -> tuple[int, bytes]:
        """A GET, or with a body a POST. Gives the status and the reply, or raises `OSError`."""
        import httpx

        headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
        try:
            async with self._client_for(endpoint) as client, asyncio.timeout(seconds):
                method = "POST" if body else "GET"
                response = await client.request(method, endpoint.url + path, json=body, headers=headers)
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, OverflowError) as error:
            raise ConnectionError("the request failed") from error
        return response.status_code, response.content

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()
        self._client = None

    def _client_for(self, endpoint: Endpoint) -> "AbstractAsyncContextManager[httpx.AsyncClient]":
        import httpx

        if endpoint.url.startswith(f"http://{LOOPBACK}:"):
            # No proxy, and no certificates, which are slow to load.
            no_trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            return httpx.AsyncClient(timeout=None, trust_env=False, verify=no_trust)
        self._client = self._client or httpx.AsyncClient(timeout=None)
        return nullcontext(self._client)
