"""One exchange with a forge: only with its own host, and with a bound on the reply."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from bot.diffs.read import MAX_BYTES, check_size
from bot.errors import Refused, Unavailable
from bot.forges.links import is_loopback

if TYPE_CHECKING:
    import httpx

_TIMEOUT = 20.0
_MAX_REDIRECTS = 5
# JSON spends bytes on escapes and on fields other than the patch.
_MAX_JSON_BYTES = 3 * MAX_BYTES


@dataclass(frozen=True, slots=True)
class Service:
    name: str
    url: str
    """Of its API. Empty if it has no usual one, and none is set."""
    sites: tuple[str, ...]
    """The web addresses whose links are its own, the usual one first."""
    is_default: bool
    """Nobody has pointed it anywhere."""
    url_setting: str
    token_setting: str
    token_header: str
    """With `{}` for the token."""
    accept: str
    needs: str
    """What a token must be given to read a change."""
    write_limits: tuple[tuple[int, int], ...]
    """How many writes it takes in how many seconds."""
    page_size: str = "per_page"
    """The parameter that sets it."""


@dataclass(frozen=True, slots=True)
class ApiCall:
    path: str
    """Under the API's address, or a whole address."""
    method: str = "GET"
    payload: object = None
    diff_type: str | None = None
    etag: str = ""
    patient: bool = True
    """Whether to wait and try again after a passing failure or a short rate limit."""
    retries: bool = True
    """Off, it waits only for a rate limit."""
    repeatable: bool = False
    """For a POST: sending it twice does no harm."""
    writes: int | None = None
    """How many writes it counts as, if not one for each request other than a GET."""
    scope: str = ""
    """A path that names the repository whose token to use, where `path` does not."""
    token: str | None = None
    """In place of the usual one."""


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes
    next_url: str | None
    was_redirected: bool = False


class Unreachable(Unavailable):
    def __init__(self, message: str, *, was_sent: bool) -> None:
        super().__init__(message)
        self.was_sent = was_sent


class Transport:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._client: httpx.AsyncClient | None = None

    async def aclose(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.aclose()

    def is_ours(self, url: str) -> bool:
        try:
            return _origin(url) == _origin(self._service.url)
        except ValueError:
            return False

    async def exchange(self, call: ApiCall, token: str | None) -> Response:
        service = self._service
        if not service.url:
            raise Refused(f"{service.name} is not set up. Set {service.url_setting} to its address.")
        url = service.url + call.path if call.path.startswith("/") else call.path
        headers = self._headers(call, token)
        for redirects in range(_MAX_REDIRECTS + 1):
            if not self.is_ours(url):
                raise Refused(
                    f"{service.name} redirected to another host, which was not contacted. "
                    f"Check {service.url_setting}, or send the diff as a file."
                )
            reply = await self._once(url, call, headers)
            if reply.status not in (301, 302, 307, 308) or "location" not in reply.headers:
                return replace(reply, was_redirected=redirects > 0)
            url = urljoin(url, reply.headers["location"])
        raise Unavailable(f"{service.name} redirects in a loop. Check {service.url_setting}.")

    def _headers(self, call: ApiCall, token: str | None) -> dict[str, str]:
        service = self._service
        headers = {"User-Agent": "precedent-bot", "Accept": call.diff_type or service.accept}
        if token:
            if not (token.isascii() and token.isprintable()):
                raise Refused(f"{service.token_setting} holds a character that no token has. Copy it again.")
            name, _, value = service.token_header.partition(": ")
            headers[name] = value.format(token)
        if call.etag:
            headers["If-None-Match"] = call.etag
        return headers

    async def _once(self, url: str, call: ApiCall, headers: Mapping[str, str]) -> Response:
        import httpx

        service = self._service
        if self._client is None:
            self._client = httpx.AsyncClient(timeout=_TIMEOUT, trust_env=not is_loopback(service.url))
        try:
            async with self._client.stream(call.method, url, headers=headers, json=call.payload) as response:
                body = await _bounded_body(response, is_diff=bool(call.diff_type))
                following = response.links.get("next", {}).get("url")
                return Response(response.status_code, response.headers, body, following)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # The error's own words can quote a header, and so the token.
            raise Unreachable(
                f"Could not reach {service.name} ({type(error).__name__}). "
                f"Check {service.url_setting} and the network, then try again.",
                was_sent=not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout),
            ) from None


async def _bounded_body(response: httpx.Response, *, is_diff: bool) -> bytes:
    body, lines = bytearray(), 0
    async for chunk in response.aiter_bytes():
        body += chunk
        if is_diff:
            lines += chunk.count(b"\n")
            check_size(len(body), lines)
        elif len(body) > _MAX_JSON_BYTES:
            check_size(len(body), 0)
    return bytes(body)


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
