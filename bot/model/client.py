"""One paced request to the model, with a strict reply and the retries that are worth making."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from bot.clock import Clock
from bot.errors import Unavailable
from bot.model.budget import Slot
from bot.model.errors import CutOff, ModelError, RequestFailed
from bot.model.pacer import Pacer
from bot.model.replies import Attempt, Outcome, Usage
from bot.model.tokens import estimate_prompt, estimate_tokens

if TYPE_CHECKING:
    from bot.model.connection import Connection

T = TypeVar("T", bound=BaseModel)

_PAUSES = (1.0, 2.0, 4.0)
_GROQ_TIMEOUT = 120.0
# A model on someone's own processor can take minutes over one reply.
_OTHER_TIMEOUT = 600.0


@dataclass(frozen=True)
class Reply(Generic[T]):
    value: T
    tokens: int


class _Probe(BaseModel):
    ok: bool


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
    ) -> None:
        self.name = name
        self._api_key = api_key
        self._base_url = base_url
        self._pacer = pacer
        self._clock = clock
        self._timeout = timeout or (_OTHER_TIMEOUT if base_url else _GROQ_TIMEOUT)
        self._connection: Connection | None = None
        self._connecting = asyncio.Lock()

    async def request_limit(self) -> int:
        """The most tokens, prompt plus output, that one request may take now."""
        return await self._pacer.request_limit(self.name)

    async def ask(
        self,
        *,
        system: str,
        user: str,
        schema: dict[str, Any],
        reply_type: type[T],
        max_output: int,
        patience: float = 120,
        on_wait: Callable[[float], Awaitable[None]] | None = None,
    ) -> Reply[T]:
        """Raises a `ModelError`. `patience` bounds the total wait for the rate limit, in seconds."""
        connection = await self._connect()
        prompt = estimate_prompt(system, user, schema)
        pauses = list(_PAUSES)
        spent = 0
        retry = had_bad_json = False
        try:
            while True:
                asked = self._clock.now()
                slot = await self._pacer.reserve(
                    self.name, prompt + max_output, patience=patience, on_wait=on_wait, retry=retry
                )
                patience -= (self._clock.now() - asked).total_seconds()
                retry = True
                attempt = await connection.send(system, user, schema, max_output)
                spent += await self._settle(slot, attempt, prompt, max_output)
                if attempt.outcome is Outcome.ANSWERED:
                    with suppress(ValidationError):
                        return Reply(reply_type.model_validate_json(attempt.content), spent)
                if attempt.outcome is Outcome.CUT_OFF:
                    raise CutOff
                if attempt.outcome is Outcome.TRY_AGAIN and pauses:
                    await self._clock.sleep(pauses.pop(0))
                elif attempt.error:
                    raise attempt.error
                elif attempt.outcome is not Outcome.RATE_LIMITED:
                    if had_bad_json:
                        raise RequestFailed(
                            f"The model {self.name} twice gave a reply that was not the JSON asked for. "
                            "Try again, or choose another with PRECEDENT_MODEL."
                        )
                    had_bad_json = True
        except ModelError as error:
            error.tokens = spent
            raise

    async def probe(self) -> None:
        """Prove the address, the key and the model with one tiny request."""
        schema = {
            "type": "object",
            "properties": {"ok": {"type": "boolean"}},
            "required": ["ok"],
            "additionalProperties": False,
        }
        # A model that thinks past so small an allowance has still answered.
        with suppress(CutOff):
            await self.ask(
                system="Answer in JSON.",
                user='Reply with {"ok": true}.',
                schema=schema,
                reply_type=_Probe,
                max_output=200,
                patience=15,
            )

    async def aclose(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            await connection.aclose()

    async def _connect(self) -> "Connection":
        def load() -> "Connection":
            from bot.model.connection import Connection

            return Connection(self._api_key, self._base_url, self.name, self._timeout)

        async with self._connecting:
            if self._connection is None:
                # Importing the SDK on the event loop would hold up Slack's acknowledgements.
                self._connection = await asyncio.to_thread(load)
            return self._connection

    async def _settle(self, slot: Slot, attempt: Attempt, prompt: int, max_output: int) -> int:
        """Tell the pacer what counts against the limit, and return the tokens that were really used."""
        used = counted = 0
        if attempt.outcome in (Outcome.ANSWERED, Outcome.CUT_OFF, Outcome.BAD_JSON):
            output = estimate_tokens(attempt.content) if attempt.outcome is Outcome.ANSWERED else max_output
            usage = attempt.usage or Usage(prompt_tokens=prompt, completion_tokens=output)
            used, counted = usage.prompt_tokens + usage.completion_tokens, usage.prompt_tokens + max_output
            limits = attempt.limits
            if limits and limits.tokens_per_minute and limits.remaining_tokens is not None:
                # Less gone than this request asked for: the server gives back unused output.
                counted = min(counted, max(used, limits.tokens_per_minute - limits.remaining_tokens))
        try:
            await self._pacer.settle(self.name, slot, counted, attempt.limits)
        except Unavailable:
            # A reply that is paid for matters more than its bookkeeping. An unrecorded 429 would be repeated.
            if attempt.outcome is Outcome.RATE_LIMITED:
                raise
        return used
