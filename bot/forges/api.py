"""A forge's API: credentials, paging, errors in plain words, and patience with passing failures."""

import json
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Any, TypeVar

from bot.clock import Clock
from bot.errors import Refused, Unavailable
from bot.forges.limits import MAX_WAIT, RateLimited, WritePacer, asked_wait
from bot.forges.transport import ApiCall, Response, Service, Transport, Unreachable

Json = dict[str, Any]
Pages = AsyncIterator[tuple[list[Json], bool]]
"""Each page's entries, and whether more pages follow it."""
_Shape = TypeVar("_Shape")

_PAUSES = (1, 2, 4)
_MAX_PAGES = 100


class WriteRefused(Refused):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Credentials:
    """One token for everything, or none."""

    def __init__(self, token: str | None) -> None:
        self.token = (token or "").strip() or None
        self.are_set = bool(self.token)

    async def token_for(self, path: str) -> str | None:
        return self.token

    def discard(self, token: str) -> bool:
        """The forge rejected this token. Returns whether another can be had."""
        return False


class Api:
    def __init__(self, service: Service, credentials: Credentials, clock: Clock) -> None:
        self.service = service
        self.credentials = credentials
        self.clock = clock
        self._transport = Transport(service)
        self._pacer = WritePacer(service, clock)
        self._limited_until: dict[tuple[str | None, str], datetime] = {}

    @property
    def is_set_up(self) -> bool:
        return self.credentials.are_set or not self.service.is_default

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def send(self, call: ApiCall) -> Response:
        """A POST that may have taken effect is never sent again, unless it is repeatable."""
        repeatable = call.repeatable or call.method != "POST"
        for pause in _PAUSES if call.patient and call.retries else ():
            try:
                reply = await self._authorized(call)
                # A diff that is too large to make fails in the same way each time.
                if not (repeatable and is_passing(reply)) or (call.diff_type and reply.status == 500):
                    return reply
            except Unreachable as error:
                if error.was_sent and not repeatable:
                    raise
            await self.clock.sleep(pause)
        return await self._authorized(call)

    async def get(self, path: str, what: str) -> Json:
        return self.json(await self.send(ApiCall(path)), what, dict)

    async def write(self, call: ApiCall, what: str) -> Json:
        name, setting = self.service.name, self.service.token_setting
        if not await self.credentials.token_for(call.path):
            raise Refused(f"Posting needs a token. Set {setting} to one that may write to pull requests.")
        reply = await self.send(call)
        if 400 <= reply.status < 500 and reply.status not in (401, 408):
            raise WriteRefused(
                f"{name} did not accept {what} (status {reply.status}). Check that it is not locked, "
                f"and that {setting} may write to pull requests: `precedent doctor` names what is missing.",
                reply.status,
            )
        return {} if reply.status == 204 else self.json(reply, what, dict)

    async def write_unless(self, refusals: tuple[int, ...], call: ApiCall, what: str) -> Json | None:
        """None if it is refused with one of these statuses."""
        try:
            return await self.write(call, what)
        except WriteRefused as refusal:
            if refusal.status not in refusals:
                raise
            return None

    async def find(self, path: str, what: str, absent: tuple[int, ...] = (404,)) -> Json | None:
        reply = await self.send(ApiCall(path))
        return None if reply.status in absent else self.json(reply, what, dict)

    async def download(self, path: str, what: str, media_type: str = "*/*") -> bytes | None:
        """None if there is no such file."""
        reply = await self.send(ApiCall(path, diff_type=media_type))
        if reply.status == 404:
            return None
        self.check(reply, what)
        return reply.body

    def sized(self, path: str, size: int) -> str:
        return f"{path}{'&' if '?' in path else '?'}{self.service.page_size}={size}"

    async def first_page(self, path: str, what: str, *, patient: bool = True) -> list[Json]:
        return objects(self.json(await self.send(ApiCall(path, patient=patient)), what, list))

    async def all(self, path: str, what: str) -> list[Json]:
        return [entry async for page, _ in self.pages(path, what, limit=_MAX_PAGES) for entry in page]

    async def pages(
        self, path: str, what: str, *, limit: int, key: str | None = None, size: int = 100
    ) -> Pages:
        """At most `limit` pages. `key` names the list, where a page is an object."""
        url = first = self.sized(path, size)
        read = 0
        for number in range(2, limit + 2):
            reply = await self.send(ApiCall(url, scope=path))
            page = objects(self.json(reply, what, dict).get(key) if key else self.json(reply, what, list))
            read += len(page)
            # A server that counts may give fewer than were asked for, and no link to the rest.
            total = reply.headers.get("x-total-count", "")
            more = bool(page) and read < int(total) if total.isdecimal() else has_more(reply, len(page), size)
            yield page, more
            if not more:
                return
            # Behind a proxy the Link header names the forge's own host, which is not the configured one.
            following = reply.next_url or ""
            url = following if self._transport.is_ours(following) else f"{first}&page={number}"

    def json(self, reply: Response, what: str, shape: type[_Shape]) -> _Shape:
        self.check(reply, what)
        try:
            value = json.loads(reply.body)
        except ValueError:
            value = None
        if not isinstance(value, shape):
            raise self.not_an_api()
        return value

    def not_an_api(self) -> Unavailable:
        name, setting = self.service.name, self.service.url_setting
        return Unavailable(f"The reply did not come from {name}'s API. Check {setting} and any proxy.")

    def check(self, reply: Response, what: str) -> None:
        name, setting = self.service.name, self.service.token_setting
        if reply.status < 300:
            return
        if is_passing(reply):
            raise Unavailable(f"{name} failed with status {reply.status} on {what}. Try again in a minute.")
        if reply.status in (401, 403, 404) and not self.credentials.are_set:
            raise Refused(f"{name} could not find {what}. Check the link; if it is private, set {setting}.")
        if reply.status == 401:
            raise Refused(f"{name} rejected the token. Set {setting} to one that has not expired.")
        if reply.status == 403:
            raise Refused(f"{name} denied access to {what}. Give {setting} {self.service.needs} there.")
        if reply.status == 404:
            raise Refused(f"{name} could not find {what}. Check the link, and that {setting} can read it.")
        raise Refused(f"{name} would not serve {what} (status {reply.status}). Send the diff as a file.")

    async def _authorized(self, call: ApiCall) -> Response:
        token = call.token or await self.credentials.token_for(call.scope or call.path)
        reply = await self._within_limits(call, token)
        if reply.status == 401 and token and self.credentials.discard(token):
            return await self._within_limits(call, await self.credentials.token_for(call.scope or call.path))
        return reply

    async def _within_limits(self, call: ApiCall, token: str | None) -> Response:
        writes = int(call.method != "GET") if call.writes is None else call.writes
        # Reads, writes and GraphQL queries have a limit each. Asking on while limited risks a ban.
        bucket = (token, "write" if writes else call.method)
        now = self.clock.now()
        if (until := self._limited_until.get(bucket, now)) > now:
            raise self._rate_limited((until - now).total_seconds())
        waited = 0.0
        for tries_left in (2, 1, 0):
            if writes:
                await self._pacer.admit(writes)
            reply = await self._transport.exchange(call, token)
            if (wait := asked_wait(reply, self.clock.now())) is None:
                return reply
            waited += wait
            if not (call.patient and tries_left) or waited > MAX_WAIT:
                break
            await self.clock.sleep(wait)
        error = self._rate_limited(wait or 0)
        self._limited_until = {key: at for key, at in self._limited_until.items() if at > now}
        self._limited_until[bucket] = error.until
        raise error

    def _rate_limited(self, wait: float) -> RateLimited:
        advice = (
            "" if self.credentials.are_set else f", or set {self.service.token_setting} for a higher limit"
        )
        return RateLimited(self.service.name, self.clock.now(), wait, advice)


def is_passing(reply: Response) -> bool:
    return reply.status >= 500 or reply.status == 408


def has_more(reply: Response, count: int, size: int) -> bool:
    unannounced = count == size and not {"link", "x-next-page"} & set(reply.headers)
    return bool(count and (reply.next_url or reply.headers.get("x-next-page") or unannounced))


def value_at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, *keys: str) -> str:
    """A nested string of a reply, or "" where the reply leaves it out."""
    return found if isinstance(found := value_at(value, *keys), str) else ""


def id_at(value: object, *keys: str) -> str:
    return str(found) if isinstance(found := value_at(value, *keys), int | str) else ""


def number_at(value: object, *keys: str) -> int | None:
    return found if isinstance(found := value_at(value, *keys), int) else None


def time_at(value: object, key: str) -> datetime:
    try:
        return datetime.fromisoformat(text_at(value, key)).astimezone(UTC)
    except ValueError:
        return datetime.fromtimestamp(0, UTC)


def objects(value: object) -> list[Json]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []
