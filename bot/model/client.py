"""The model as the rest of the program sees it: ask a question, and get a typed reply."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel

from bot.clock import Clock
from bot.kinds import Use
from bot.model.budget import Priority
from bot.model.errors import BadSetup, CutOff, ModelError, TooLarge
from bot.model.exchange import Exchange
from bot.model.pacer import OnWait, Pacer
from bot.model.schema import strict_object
from bot.model.tokens import estimate_prompt, estimate_tokens

if TYPE_CHECKING:
    from bot.model.connection import Connection

T = TypeVar("T", bound=BaseModel)
OnSpend = Callable[[Use, str | None, int, int], Awaitable[None]]
"""Told of each request's use, repository, and tokens in and out."""

_GROQ_TIMEOUT = 120.0
# A model on someone's own processor can take minutes over one reply.
_OTHER_TIMEOUT = 600.0
# Reasoning is paid for out of the output, so a short answer may need this much all the same.
_SHORT_ANSWER = 1500
_ROOM_TO_REASON = 4000
# The probe imitates a review: its largest request, the features of its schema, and the least it can use.
_LARGEST_REVIEW = 16_000
_SMALLEST_REVIEW = 2000
_PROBE_SCHEMA = strict_object(
    findings={
        "type": "array",
        "items": strict_object(
            line={"type": ["integer", "null"]}, severity={"type": "string", "enum": ["low", "high"]}
        ),
    }
)
_PROBE_LINE = "total = subtotal + shipping_cost\n"


@dataclass(frozen=True)
class Reply(Generic[T]):
    value: T
    tokens: int


class _Probe(BaseModel):
    findings: list[Any]


class Model:
    def __init__(
        self,
        *,
        api_key: str,
        base_url: str | None,
        name: str,
        pacer: Pacer,
        clock: Clock,
        timeout: float | None = None,
        reasoning_effort: str | None = None,
        on_spend: OnSpend | None = None,
    ) -> None:
        """`reasoning_effort` is none, low, medium or high. None picks what each request can afford."""
        self.name = name
        self.longest_wait = math.inf
        """In seconds, for the rate limit. A process whose own caller will not wait long lowers it."""
        self._api_key = api_key
        self._base_url = base_url
        self._pacer = pacer
        self._clock = clock
        self._timeout = timeout or (_OTHER_TIMEOUT if base_url else _GROQ_TIMEOUT)
        self._effort = reasoning_effort
        self._on_spend = on_spend
        self._was_cut_off = False
        self._reasons_at_length = reasoning_effort in ("medium", "high")
        self._connection: asyncio.Future[Connection] | None = None

    def prepare(self) -> None:
        """Start loading the SDK in a thread, and send nothing. A bad setting is left for `ask` to report."""
        self._loading()

    async def request_limit(self) -> int:
        """The most tokens, prompt plus output, that one request may take now."""
        return await self._pacer.request_limit(self.name)

    async def is_free_plan(self) -> bool:
        return await self._pacer.is_free_plan(self.name)

    async def output_limit(self) -> int:
        """The most output that one request may ask for now."""
        return await self._pacer.output_limit(self.name)

    async def ask(
        self,
        *,
        system: str,
        user: str,
        schema: dict[str, Any],
        reply_type: type[T],
        max_output: int,
        patience: float = 120,
        on_wait: OnWait | None = None,
        effort: str | None = None,
        priority: Priority = "review",
        use: Use = "review",
        repo: str | None = None,
    ) -> Reply[T]:
        """Raises a `ModelError`. `patience` bounds the total wait for the rate limit, in seconds."""
        # A review sizes its own requests to its ceiling.
        is_short = use != "review" and max_output <= _SHORT_ANSWER
        if is_short and self._reasons_at_length:
            spare = await self.request_limit() - estimate_prompt(system, user, schema)
            max_output = max(max_output, min(spare, _ROOM_TO_REASON))
        exchange = Exchange(
            await asyncio.shield(self._loading()),
            self._pacer,
            self._clock,
            system=system,
            user=user,
            schema=schema,
            max_output=max_output,
            patience=min(patience, self.longest_wait),
            priority=priority,
            effort=effort or self._effort,
            on_wait=on_wait,
            on_spend=self._on_spend and partial(self._on_spend, use, repo),
            thrifty=self._was_cut_off or is_short,
        )
        try:
            return Reply(await exchange.answer(reply_type), exchange.spent)
        except ModelError as error:
            self._was_cut_off |= isinstance(error, CutOff) and priority != "conversation"
            self._reasons_at_length |= isinstance(error, CutOff) and is_short
            error.tokens = exchange.spent
            raise

    async def probe(self) -> list[str]:
        """Ask as a review would. Raises what would stop one, and returns notes on what would hamper it."""
        size = min(await self.request_limit(), _LARGEST_REVIEW)
        exchange = Exchange(
            await asyncio.shield(self._loading()),
            self._pacer,
            self._clock,
            system='This is a test. Reply with {"findings": []}.',
            user=_PROBE_LINE,
            schema=_PROBE_SCHEMA,
            max_output=size // 4,
            patience=15,
            priority="conversation",
            effort=self._effort,
            on_spend=self._on_spend and partial(self._on_spend, "review", None),
        )
        try:
            await exchange.answer(_Probe)
        except CutOff:
            raise BadSetup(
                f"The model {self.name} used all {exchange.max_output:,} tokens of output on a trivial "
                "question. Lower its reasoning effort, or choose another with PRECEDENT_MODEL."
            ) from None
        notes = []
        if exchange.max_output < size // 4:
            notes.append(f"Replies are limited to {exchange.max_output:,} tokens, so reviews will be slower.")
        if not exchange.hosted:
            # Only a long prompt shows a small context, and on someone's own server it costs nothing.
            lines = size * 3 // 4 // estimate_tokens(_PROBE_LINE)
            with suppress(TooLarge):
                await replace(exchange, user=_PROBE_LINE * lines, max_output=16, paced=False).generate()
        return notes + self._judge_size(await self.request_limit(), size)

    async def aclose(self) -> None:
        loading, self._connection = self._connection, None
        if loading:
            with suppress(BadSetup):
                await (await loading).aclose()

    def _judge_size(self, limit: int, expected: int) -> list[str]:
        remedy = "Raise the server's context (for Ollama, OLLAMA_CONTEXT_LENGTH) or the plan's limit."
        if limit < _SMALLEST_REVIEW:
            raise BadSetup(f"{self.name} takes {limit:,} tokens a request, too few for a review. {remedy}")
        return [f"Reviews will be split into small requests. {remedy}"] if limit < expected else []

    def _loading(self) -> "asyncio.Future[Connection]":
        def load() -> "Connection":
            from bot.model.connection import Connection

            return Connection(self._api_key, self._base_url, self.name, self._timeout)

        if self._connection is None:
            # Importing the SDK on the event loop would hold up Slack's acknowledgements.
            self._connection = asyncio.get_running_loop().run_in_executor(None, load)
        return self._connection
