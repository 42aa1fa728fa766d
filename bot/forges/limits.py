"""A forge's rate limits: how long it asks us to wait, and how fast we may write."""

import asyncio
import math
from collections import deque
from datetime import datetime, timedelta

from bot.clock import Clock
from bot.errors import Unavailable
from bot.forges.transport import Response, Service

MAX_WAIT = 60.0


class RateLimited(Unavailable):
    def __init__(self, forge: str, now: datetime, seconds: float, advice: str = "") -> None:
        minutes = max(1, math.ceil(seconds / 60))
        super().__init__(f"{forge}'s rate limit is used up. Try again in {minutes} min{advice}.")
        self.until = now + timedelta(seconds=seconds)


def asked_wait(reply: Response, now: datetime) -> float | None:
    """None unless the reply is a rate limit."""
    if reply.status == 422 and b"was submitted too quickly" in reply.body:
        return 60.0
    if reply.status not in (403, 429):
        return None
    headers = reply.headers
    if (seconds := _number(headers.get("retry-after"))) is not None:
        return min(seconds, 3600.0)
    spent = "0" in (headers.get("x-ratelimit-remaining"), headers.get("ratelimit-remaining"))
    if spent and (reset := _number(headers.get("x-ratelimit-reset") or headers.get("ratelimit-reset"))):
        return min(max(1.0, reset - now.timestamp()), 3600.0)
    return 60.0 if spent or reply.status == 429 or b"rate limit" in reply.body.lower() else None


class WritePacer:
    """Counts this process's writes only. Several processes together rely on the forge's `Retry-After`."""

    def __init__(self, service: Service, clock: Clock) -> None:
        self._service = service
        self._clock = clock
        self._turn = asyncio.Lock()
        self._sent: deque[float] = deque(maxlen=max(count for count, _ in service.write_limits))

    async def admit(self, writes: int) -> None:
        async with self._turn:
            now = self._clock.now()
            wait = (
                max(self._free_at(writes, *limit) for limit in self._service.write_limits) - now.timestamp()
            )
            if wait > MAX_WAIT:
                raise RateLimited(self._service.name, now, wait)
            if wait > 0:
                await self._clock.sleep(wait)
            self._sent.extend([self._clock.now().timestamp()] * writes)

    def _free_at(self, writes: int, count: int, seconds: int) -> float:
        back = max(1, count - writes + 1)
        return self._sent[-back] + seconds if len(self._sent) >= back else 0.0


def _number(text: str | None) -> float | None:
    return float(text) if text and text.isascii() and text.isdigit() and len(text) < 15 else None
