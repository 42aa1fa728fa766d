"""Takes turns at the model's rate limit, by priority and then by arrival, across processes."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any, Protocol, TypeVar

from pydantic import ValidationError

from bot.clock import Clock
from bot.errors import Unavailable
from bot.model.budget import Budget, Priority, Slot
from bot.model.errors import MustWait, TooLarge
from bot.model.limits import Limits

T = TypeVar("T")
OnWait = Callable[[float], Awaitable[None]]

# Another process cannot wake a waiter, so it looks again: soon while the real limit is about to be learned.
_LOOK_AGAIN = 30.0
_LOOK_AGAIN_SOON = 3.0
_GRACE = 15.0
_NOTICEABLE = 2.0
# Estimates run high, so near the limit the server is the judge of what fits.
_ESTIMATE_SLACK = 1.3


class SharedState(Protocol):
    async def update(self, change: Callable[[dict[str, Any]], T]) -> T:
        """Atomically let `change` mutate one JSON document, which starts empty, and return its result."""


@dataclass(frozen=True)
class _Request:
    id: str
    tokens: int
    deadline: float
    first: bool
    priority: Priority


@dataclass(frozen=True)
class _Wait:
    start: float
    nap: float
    is_guess: bool


class Pacer:
    def __init__(self, state: SharedState, clock: Clock, tokens_per_minute: int | None) -> None:
        self._state = state
        self._clock = clock
        self._configured = tokens_per_minute or 0
        self._news = asyncio.Event()

    async def request_limit(self, model: str) -> int:
        return await self._update(model, lambda budget, now: budget.request_limit)

    async def is_free_plan(self, model: str) -> bool:
        return await self._update(model, lambda budget, now: budget.is_free_plan)

    async def output_limit(self, model: str) -> int:
        return await self._update(model, lambda budget, now: budget.output_limit)

    async def reserve(
        self,
        model: str,
        tokens: int,
        *,
        patience: float,
        on_wait: OnWait | None = None,
        retry: bool = False,
        priority: Priority = "review",
    ) -> Slot:
        """Wait until `tokens` may be sent. A retry has queued once already, and goes before its equals."""
        request = _Request(uuid.uuid4().hex[:12], tokens, self._now() + patience, retry, priority)
        announced = 0.0
        in_line = False
        try:
            while True:
                news = self._news
                turn = await self._update(model, partial(_take_turn, request))
                in_line = isinstance(turn, _Wait)
                if isinstance(turn, Slot):
                    return turn
                if not isinstance(turn, _Wait):
                    raise turn
                wake, seconds = self._now() + turn.nap, turn.start - self._now()
                changed = abs(turn.start - announced) >= _NOTICEABLE
                if on_wait and changed and seconds >= _NOTICEABLE and not turn.is_guess:
                    announced = turn.start
                    await on_wait(seconds)
                await self._nap(wake - self._now(), news)
        finally:
            if in_line:
                with suppress(Unavailable):
                    await self._update(model, lambda budget, now: budget.leave(request.id))

    async def settle(self, model: str, slot: Slot, tokens: int, limits: Limits | None) -> None:
        """Record what the request really cost, and what the server said, if it answered."""

        def record(budget: Budget, now: float) -> bool:
            before = (budget.awaiting_first_answer, budget.tokens_per_minute, budget.learned.blocked_until)
            budget.correct(slot, tokens)
            if limits:
                budget.learn(slot, limits, now)
            after = (budget.awaiting_first_answer, budget.tokens_per_minute, budget.learned.blocked_until)
            return before != after

        if await self._update(model, record):
            self._news.set()
            self._news = asyncio.Event()

    async def _update(self, model: str, change: Callable[[Budget, float], T]) -> T:
        def apply(document: dict[str, Any]) -> T:
            try:
                budget = Budget.model_validate(document)
            except ValidationError:
                # Written by another version. All of it can be learned again.
                budget = Budget()
            now = self._now()
            budget.refresh(model, self._configured, now)
            result = change(budget, now)
            document.clear()
            document.update(budget.model_dump(mode="json"))
            return result

        return await self._state.update(apply)

    async def _nap(self, seconds: float, news: asyncio.Event) -> None:
        waits = [
            asyncio.ensure_future(self._clock.sleep(max(seconds, 0))),
            asyncio.ensure_future(news.wait()),
        ]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()

    def _now(self) -> float:
        return self._clock.now().timestamp()


def _take_turn(request: _Request, budget: Budget, now: float) -> Slot | _Wait | MustWait | TooLarge:
    """Errors are returned, since raising one would roll back leaving the line."""
    if budget.learned.tokens_per_minute and request.tokens > budget.request_limit * _ESTIMATE_SLACK:
        budget.leave(request.id)
        return TooLarge()
    waiter = budget.join(request.id, request.tokens, request.priority, first=request.first)
    start = budget.start_of(request.id, now)
    # Clocks keep microseconds, so a sleeper can wake a rounding error early.
    if start <= now + 0.001:
        budget.leave(request.id)
        return budget.spend(request.tokens, now)
    # The first answer may bring a far higher limit, so nobody is sent away just before it.
    unsure = budget.awaiting_first_answer and now + 0.001 < request.deadline
    if start > request.deadline and not unsure:
        budget.leave(request.id)
        return MustWait(datetime.fromtimestamp(start, UTC))
    nap = min(start - now, request.deadline - now, _LOOK_AGAIN_SOON if unsure else _LOOK_AGAIN)
    waiter.expires = now + nap + _GRACE
    return _Wait(start, nap, is_guess=start > request.deadline)
