"""One HTTP request to Hindsight."""

import asyncio
import json
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

if TYPE_CHECKING:
    import httpx

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True, slots=True)
class Endpoint:
    url: str
    key: str | None = field(repr=False)


@dataclass(frozen=True, slots=True)
class _Request:
    method: str
    url: str
    headers: dict[str, str] = field(repr=False)
    content: bytes = field(repr=False)
    seconds: float
    """For the exchange alone: a slow import is not the server's fault."""


class HindsightTransport:
    def __init__(self) -> None:
        self._client: httpx.AsyncClient | None = None

    async def send(
        self, endpoint: Endpoint, path: str, seconds: float, body: Any = None
    ) -> tuple[int, bytes]:
        """A GET, or with a body a POST. Gives the status and the reply, or raises `OSError`."""
        headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
        content = json.dumps(body).encode() if body else b""
        if content:
            headers |= {"Content-Type": "application/json", "Content-Length": str(len(content))}
        method, url = "POST" if content else "GET", endpoint.url + path
        send = _on_loopback if url.startswith(f"http://{LOOPBACK}:") else self._elsewhere
        try:
            return await send(_Request(method, url, headers, content, seconds))
        except (ValueError, OverflowError) as error:
            raise ConnectionError("the address or the key is malformed") from error

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()
        self._client = None

    async def _elsewhere(self, request: _Request) -> tuple[int, bytes]:
        import httpx

        self._client = self._client or httpx.AsyncClient(timeout=None)
        try:
            async with asyncio.timeout(request.seconds):
                response = await self._client.request(
                    request.method, request.url, content=request.content or None, headers=request.headers
                )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ConnectionError("the request failed") from error
        return response.status_code, response.content


async def _on_loopback(request: _Request) -> tuple[int, bytes]:
    """With no proxy or certificate to handle, httpx would only add a fifth of a second to every command."""
    import h11

    address, http = urlsplit(request.url), h11.Connection(h11.CLIENT)
    target = f"{address.path}?{address.query}" if address.query else address.path
    headers = [("Host", address.netloc), ("Connection", "close"), *request.headers.items()]
    status, reply = 0, bytearray()
    try:
        head = http.send(h11.Request(method=request.method, target=target, headers=headers))
        async with asyncio.timeout(request.seconds):
            reader, writer = await asyncio.open_connection(LOOPBACK, address.port)
            with closing(writer):
                writer.write(head + http.send(h11.Data(request.content)) + http.send(h11.EndOfMessage()))
                while not isinstance(event := http.next_event(), h11.EndOfMessage | h11.ConnectionClosed):
                    if event is h11.NEED_DATA:
                        http.receive_data(await reader.read(1 << 16))
                    elif isinstance(event, h11.Response):
                        status = event.status_code
                    elif isinstance(event, h11.Data):
                        reply += event.data
    except h11.ProtocolError as error:
        raise ConnectionError("the exchange was not HTTP") from error
    return status, bytes(reply)
