"""HTTP to one forge: only its own host, bounded replies, patience with short rate limits."""

from __future__ import annotations

import json
import math
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urljoin, urlsplit

from bot.clock import Clock
from bot.diffs.read import MAX_BYTES, check_size
from bot.errors import PrecedentError, Refused, Unavailable
from bot.forges.links import is_loopback

if TYPE_CHECKING:
    import httpx

Pages = AsyncIterator[tuple[list[dict[str, Any]], bool]]
"""Each page's entries, and whether more pages follow it."""
_Shape = TypeVar("_Shape")

_PUBLIC_APIS = ("https://api.github.com", "https://gitlab.com/api/v4")
_PAGE_SIZE = 100
_TIMEOUT = 20.0
_MAX_REDIRECTS = 5
_MAX_WAIT = 60.0
_ATTEMPTS = 3
# JSON spends bytes on escapes and on fields other than the patch.
_MAX_JSON_BYTES = 3 * MAX_BYTES


@dataclass(frozen=True, slots=True)
class Service:
    name: str
    url: str
    url_setting: str
    token: str | None
    token_setting: str
    headers: Mapping[str, str]
    probes: tuple[str, ...]

    @property
    def is_set_up(self) -> bool:
        return bool(self.token) or self.url not in _PUBLIC_APIS


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes
    next_url: str | None


class Api:
    def __init__(self, service: Service, clock: Clock) -> None:
        self.service = service
        self._clock = clock
        self._client: httpx.AsyncClient | None = None

    async def aclose(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.aclose()

    async def send(
        self, path: str, *, diff_type: str | None = None, payload: object = None, patient: bool = True
    ) -> Response:
        """GET, or POST with a payload. Only a request that was turned away unread is sent again."""
        url = self.service.url + path if path.startswith("/") else path
        waited, attempts = 0.0, 0
        while True:
            reply = await self._follow(url, diff_type, payload)
            wait = self._rate_limit_wait(reply)
            if wait is None:
                return reply
            waited, attempts = waited + wait, attempts + 1
            if not patient or waited > _MAX_WAIT or attempts == _ATTEMPTS:
                raise self._rate_limited(wait)
            await self._clock.sleep(wait)

    async def get(self, path: str, what: str) -> dict[str, Any]:
        return self.json(await self._read(path), what, dict)

    async def pages(self, path: str, what: str, *, limit: int, key: str | None = None) -> Pages:
        """At most `limit` pages. `key` names the list, where a page is an object."""
        url = first = f"{path}{'&' if '?' in path else '?'}per_page={_PAGE_SIZE}"
        for number in range(2, limit + 2):
            reply = await self._read(url)
            entries = self.json(reply, what, dict).get(key) if key else self.json(reply, what, list)
            page = [entry for entry in entries or () if isinstance(entry, dict)]
            unannounced = len(page) == _PAGE_SIZE and not {"link", "x-next-page"} & set(reply.headers)
            more = bool(page and (reply.next_url or reply.headers.get("x-next-page") or unannounced))
            yield page, more
            if not more:
                return
            # Behind a proxy the Link header names the forge's own host, which is not the configured one.
            url = following if self._is_ours(following := reply.next_url or "") else f"{first}&page={number}"

    async def probe(self) -> tuple[str, bool, str]:
        service = self.service
        try:
            for path in service.probes if service.is_set_up else ():
                if (reply := await self.send(path, patient=False)).status != 404:
                    self.json(reply, "the token's account", dict)
                    break
                if path == service.probes[-1]:
                    raise self._not_an_api()
        except PrecedentError as error:
            # With no token, being turned away shows that the server is there.
            if service.token or not isinstance(error, Refused):
                return service.name, False, str(error)
        public = f"Public repositories only. Set {service.token_setting} for private ones."
        return service.name, True, "The token works." if service.token else public

    def json(self, reply: Response, what: str, shape: type[_Shape]) -> _Shape:
        self.check(reply, what)
        try:
            value = json.loads(reply.body)
        except ValueError:
            value = None
        if not isinstance(value, shape):
            raise self._not_an_api()
        return value

    def _not_an_api(self) -> Unavailable:
        name, setting = self.service.name, self.service.url_setting
        return Unavailable(f"The reply did not come from {name}'s API. Check {setting} and any proxy.")

    def check(self, reply: Response, what: str) -> None:
        name, setting = self.service.name, self.service.token_setting
        if reply.status < 300:
            return
        if reply.status >= 500:
            raise Unavailable(f"{name} failed with status {reply.status} on {what}. Try again in a minute.")
        if reply.status in (401, 403, 404) and not self.service.token:
            raise Refused(f"{name} could not find {what}. Check the link; if it is private, set {setting}.")
        if reply.status == 401:
            raise Refused(f"{name} rejected the token. Set {setting} to one that has not expired.")
        if reply.status == 403:
            raise Refused(f"{name} denied access to {what}. Give {setting} access to the repository.")
        if reply.status == 404:
            raise Refused(f"{name} could not find {what}. Check the link, and that {setting} can read it.")
        raise Refused(f"{name} would not serve {what} (status {reply.status}). Send the diff as a file.")

    async def _read(self, path: str) -> Response:
        reply = await self.send(path)
        if reply.status >= 500:
            await self._clock.sleep(1)
            return await self.send(path)
        return reply

    async def _follow(self, url: str, diff_type: str | None, payload: object) -> Response:
        for _ in range(_MAX_REDIRECTS + 1):
            if not self._is_ours(url):
                raise Refused(
                    f"{self.service.name} redirected to another host, which was not contacted. "
                    f"Check {self.service.url_setting}, or send the diff as a file."
                )
            reply = await self._once(url, diff_type, payload)
            if reply.status not in (301, 302, 307, 308) or "location" not in reply.headers:
                return reply
            url = urljoin(url, reply.headers["location"])
        raise Unavailable(f"{self.service.name} redirects in a loop. Check {self.service.url_setting}.")

    def _is_ours(self, url: str) -> bool:
        try:
            return _origin(url) == _origin(self.service.url)
        except ValueError:
            return False

    async def _once(self, url: str, diff_type: str | None, payload: object) -> Response:
        import httpx

        service = self.service
        if service.token and not (service.token.isascii() and service.token.isprintable()):
            raise Refused(f"{service.token_setting} holds a character that no token has. Copy it again.")
        if self._client is None:
            self._client = httpx.AsyncClient(timeout=_TIMEOUT, trust_env=not is_loopback(service.url))
        headers = {"User-Agent": "precedent-bot", **service.headers}
        if diff_type:
            headers["Accept"] = diff_type
        method = "GET" if payload is None else "POST"
        try:
            async with self._client.stream(method, url, headers=headers, json=payload) as response:
                body = await _bounded_body(response, is_diff=bool(diff_type))
                following = response.links.get("next", {}).get("url")
                return Response(response.status_code, response.headers, body, following)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # The error's own words can quote a header, and so the token.
            raise Unavailable(
                f"Could not reach {service.name} ({type(error).__name__}). "
                f"Check {service.url_setting} and the network, then try again."
            ) from None

    def _rate_limit_wait(self, reply: Response) -> float | None:
        if reply.status not in (403, 429):
            return None
        headers = reply.headers
        if (seconds := _number(headers.get("retry-after"))) is not None:
            return seconds
        spent = "0" in (headers.get("x-ratelimit-remaining"), headers.get("ratelimit-remaining"))
        if spent and (reset := _number(headers.get("x-ratelimit-reset") or headers.get("ratelimit-reset"))):
            return max(1.0, reset - self._clock.now().timestamp())
        return 60.0 if spent or reply.status == 429 or b"rate limit" in reply.body.lower() else None

    def _rate_limited(self, wait: float) -> Unavailable:
        minutes = max(1, math.ceil(wait / 60))
        advice = "" if self.service.token else f", or set {self.service.token_setting} for a higher limit"
        return Unavailable(
            f"{self.service.name}'s rate limit is used up. Try again in {minutes} min{advice}."
        )


def text_at(value: object, *keys: str) -> str:
    """A nested string of a reply, or "" where the reply leaves it out."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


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


def _number(text: str | None) -> float | None:
    return float(text) if text and text.isascii() and text.isdigit() and len(text) < 15 else None
