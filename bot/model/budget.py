"""The arithmetic of the shared token budget: no I/O, and times in epoch seconds."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import BaseModel

from bot.model.limits import Limits

Priority = Literal["conversation", "review", "background"]

_MINUTE = 60
_DAY = 86_400
_CONTEXT = 131_072
_OUTPUT = 65_536
# Groq's free plan, until a setting or the server says otherwise.
_ASSUMED_TOKENS = 8000
# A server may be restarted with more room, or a plan upgraded, and would never say so.
_LESSON_LASTS = 3600
# Groq does not announce its limit on requests a minute. Only the free plan has so few tokens.
_FREE_TOKENS = 20_000
_FREE_REQUESTS = 30


@dataclass(frozen=True)
class Slot:
    """Permission to send one request now."""

    tokens: int
    expires: int
    spent_earlier: int
    output_limit: int
    refused: frozenset[str]


class _Waiter(BaseModel):
    id: str
    tokens: int
    # A process that dies while waiting must not hold up the line for ever.
    expires: float
    priority: Priority = "review"


class _Learned(BaseModel):
    answered: bool = False
    tokens_per_minute: int | None = None
    requests_per_minute: int | None = None
    context: int = _CONTEXT
    context_until: float = 0
    output: int = _OUTPUT
    output_until: float = 0
    refused: frozenset[str] = frozenset()
    refused_until: float = 0
    blocked_until: float = 0
    # What others spent from the same account.
    outside: int = 0
    outside_until: float = 0


class Budget(BaseModel):
    model: str = ""
    configured: int = 0
    """Tokens a minute, or 0 if nobody has set them."""
    learned: _Learned = _Learned()
    # Tokens and requests by the second in which they stop counting: about 60 entries at any rate.
    spent: dict[int, tuple[int, int]] = {}
    line: list[_Waiter] = []

    def refresh(self, model: str, configured: int, now: float) -> None:
        if (model, configured) != (self.model, self.configured):
            self.learned = _Learned()
        if model != self.model:
            self.spent = {}
        self.model, self.configured = model, configured
        self.spent = {expires: use for expires, use in self.spent.items() if expires > now}
        self.line = [waiter for waiter in self.line if waiter.expires > now]
        if self.learned.context_until <= now:
            self.learned.context = _CONTEXT
        if self.learned.output_until <= now:
            self.learned.output = _OUTPUT
        if self.learned.refused_until <= now:
            self.learned.refused = frozenset()

    @property
    def tokens_per_minute(self) -> int:
        return self.learned.tokens_per_minute or self.configured or _ASSUMED_TOKENS

    @property
    def is_free_plan(self) -> bool:
        """Going by the limit that the server has stated, so False until it has answered."""
        return 0 < (self.learned.tokens_per_minute or 0) <= _FREE_TOKENS

    @property
    def request_limit(self) -> int:
        return min(self.tokens_per_minute, self.learned.context)

    @property
    def output_limit(self) -> int:
        return min(self.request_limit, self.learned.output)

    @property
    def awaiting_first_answer(self) -> bool:
        return not self.learned.answered and any(tokens for tokens, _ in self.spent.values())

    def join(self, waiter_id: str, tokens: int, priority: Priority, *, first: bool) -> _Waiter:
        """Queues behind all that is more urgent, and behind its equals too unless it is `first`."""
        waiter = next((waiter for waiter in self.line if waiter.id == waiter_id), None)
        if waiter is None:
            waiter = _Waiter(id=waiter_id, tokens=tokens, expires=0, priority=priority)
            self.line.insert(0 if first else len(self.line), waiter)
            self.line.sort(key=lambda waiter: get_args(Priority).index(waiter.priority))
        return waiter

    def leave(self, waiter_id: str) -> None:
        self.line = [waiter for waiter in self.line if waiter.id != waiter_id]

    def start_of(self, waiter_id: str, now: float) -> float:
        """When this waiter may send, if everyone ahead sends as early as they may."""
        entries: list[tuple[float, int, int]] = [(expires, *use) for expires, use in self.spent.items()]
        if self.learned.outside_until > now:
            entries.append((self.learned.outside_until, self.learned.outside, 0))
        window = deque(sorted(entries))
        tokens, requests = sum(entry[1] for entry in window), sum(entry[2] for entry in window)
        most_tokens = math.inf if self._states_no_limits and not self.configured else self.tokens_per_minute
        most_requests = self._requests_per_minute()
        start = max(now, self.learned.blocked_until)
        for waiter in self.line:
            while window and (tokens + waiter.tokens > most_tokens or requests >= most_requests):
                expires, freed_tokens, freed_requests = window.popleft()
                start, tokens, requests = (
                    max(start, expires),
                    tokens - freed_tokens,
                    requests - freed_requests,
                )
            if waiter.id == waiter_id:
                break
            window.append((_expiry(start), waiter.tokens, 1))
            tokens, requests = tokens + waiter.tokens, requests + 1
        return start

    def spend(self, tokens: int, now: float) -> Slot:
        expires = _expiry(now)
        earlier = sum(use[0] for second, use in self.spent.items() if second < expires)
        spent_tokens, requests = self.spent.get(expires, (0, 0))
        self.spent[expires] = (spent_tokens + tokens, requests + 1)
        return Slot(tokens, expires, earlier, self.learned.output, self.learned.refused)

    def correct(self, slot: Slot, tokens: int) -> None:
        if slot.expires in self.spent:
            spent_tokens, requests = self.spent[slot.expires]
            self.spent[slot.expires] = (max(0, spent_tokens - slot.tokens + tokens), requests)

    def learn(self, slot: Slot, limits: Limits, now: float) -> None:
        learned = self.learned
        learned.answered = True
        if limits.tokens_per_minute and limits.tokens_per_minute != learned.tokens_per_minute:
            learned.tokens_per_minute, learned.requests_per_minute = limits.tokens_per_minute, None
        if limits.requests_per_minute:
            learned.requests_per_minute = limits.requests_per_minute
        if limits.context:
            learned.context, learned.context_until = limits.context, now + _LESSON_LASTS
        if limits.output:
            learned.output, learned.output_until = limits.output, now + _LESSON_LASTS
        if limits.refused:
            learned.refused, learned.refused_until = learned.refused | limits.refused, now + _DAY
        if limits.retry_after:
            learned.blocked_until = max(learned.blocked_until, now + limits.retry_after)
            # The server has said exactly how long to wait, which beats any guess from what remains.
            learned.outside = 0
        elif limits.remaining_tokens is not None and learned.tokens_per_minute:
            # The header describes the moment of sending, so count what has expired since then too.
            ours = slot.spent_earlier + sum(use[0] for at, use in self.spent.items() if at >= slot.expires)
            learned.outside = max(0, learned.tokens_per_minute - limits.remaining_tokens - ours)
            reset = _MINUTE if limits.reset_seconds is None else limits.reset_seconds
            learned.outside_until = now + min(reset, _MINUTE)

    @property
    def _states_no_limits(self) -> bool:
        """As a server on someone's own machine does. Its requests stay small, since its context may be."""
        return self.learned.answered and self.learned.tokens_per_minute is None

    def _requests_per_minute(self) -> float:
        if self.learned.requests_per_minute:
            return self.learned.requests_per_minute
        return math.inf if self._states_no_limits or self.tokens_per_minute > _FREE_TOKENS else _FREE_REQUESTS


def _expiry(sent: float) -> int:
    # The server's minute starts when the request arrives, a little after ours.
    return math.ceil(sent + 0.25) + _MINUTE
