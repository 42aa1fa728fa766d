"""One question to the model, from its place in line to a typed reply, with the retries worth making."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel

from bot.clock import Clock
from bot.errors import Unavailable
from bot.model import windows
from bot.model.budget import Priority, Slot
from bot.model.errors import BadSetup, CutOff, RequestFailed, TooLarge
from bot.model.limits import Limits
from bot.model.pacer import OnWait, Pacer
from bot.model.parameters import affordable_effort, optional_parameters, refused_parameter, spell_effort
from bot.model.replies import Attempt, Outcome, Usage, extract
from bot.model.tokens import estimate_prompt, estimate_tokens

if TYPE_CHECKING:
    from bot.model.connection import Connection

T = TypeVar("T", bound=BaseModel)

_PAUSES = (1.0, 2.0, 4.0)
_SMALLEST_OUTPUT = 16
_GENERATED = (Outcome.ANSWERED, Outcome.CUT_OFF, Outcome.BAD_JSON)


@dataclass
class Exchange:
    connection: "Connection"
    pacer: Pacer
    clock: Clock
    system: str
    user: str
    schema: dict[str, Any]
    max_output: int
    patience: float
    priority: Priority
    effort: str | None
    on_wait: OnWait | None = None
    on_spend: Callable[[int, int], Awaitable[None]] | None = None
    thrifty: bool = False
    """With no `effort` chosen, reason as little as the model can, whatever the allowance."""
    paced: bool = True

    def __post_init__(self) -> None:
        self.spent = 0
        self.hosted = self.connection.is_groq
        """Whether the server states a rate limit, as a service does and someone's own machine does not."""
        self._model = self.connection.model
        self._refused: frozenset[str] = frozenset()
        self._queued = False

    async def answer(self, reply_type: type[T]) -> T:
        attempt = await self.generate()
        if (value := self._read(attempt, reply_type)) is not None:
            return value
        if attempt.outcome is Outcome.ANSWERED:
            # A server that ignores `response_format` has never shown the model the schema.
            self.system += f"\nReply with one JSON object in this schema: {json.dumps(self.schema)}"
        if (value := self._read(await self.generate(), reply_type)) is not None:
            return value
        raise RequestFailed(
            f"The model {self._model} twice gave a reply that was not the JSON asked for. "
            "Try again, or choose another with PRECEDENT_MODEL."
        )

    async def generate(self) -> Attempt:
        """What the model wrote. Raises `TooLarge` if it was shown only part of the prompt."""
        slot, attempt = await self._send()
        if not attempt.usage or self.connection.is_groq:
            return attempt
        counted = attempt.usage.prompt_tokens
        if windows.looks_cut(counted, len(self.system) + len(self.user), hosted=self.hosted):
            padded = await self._count_with_padding()
            if padded is None or windows.was_cut(counted, padded):
                window = windows.context_window(counted if padded is None else min(counted, padded))
                await self.pacer.settle(self._model, slot, slot.tokens, Limits(context=window))
                raise TooLarge(
                    f"The model's server cut the prompt to fit a context of {window:,} tokens. "
                    "Send less at a time, or raise it (for Ollama, OLLAMA_CONTEXT_LENGTH)."
                )
        return attempt

    def _read(self, attempt: Attempt, reply_type: type[T]) -> T | None:
        if attempt.outcome is Outcome.CUT_OFF:
            raise CutOff
        return extract(attempt.content, reply_type, self.schema.get("properties", ()))

    async def _count_with_padding(self) -> int | None:
        padded = replace(
            self, user=self.user + windows.PADDING, max_output=_SMALLEST_OUTPUT, paced=self.hosted
        )
        padded._queued = True
        try:
            usage = (await padded._send())[1].usage
        finally:
            self.spent += padded.spent
        return usage.prompt_tokens if usage else None

    async def _send(self) -> tuple[Slot, Attempt]:
        """Send until the model generates something, adapting to what the server refuses."""
        prompt = estimate_prompt(self.system, self.user, self.schema)
        pauses = list(_PAUSES)
        while True:
            slot = await self._reserve(prompt + self.max_output)
            self.max_output = min(self.max_output, slot.output_limit)
            parameters = optional_parameters(
                self.max_output,
                self._effort(),
                self._refused | slot.refused,
                like_groq=self.connection.is_like_groq,
            )
            attempt = await self.connection.send(self.system, self.user, self.schema, parameters)
            await self._settle(slot, attempt, prompt)
            if attempt.outcome in _GENERATED:
                return slot, attempt
            if attempt.limits and attempt.limits.output and attempt.outcome is Outcome.TOO_MUCH_OUTPUT:
                self._lower_output(attempt.limits.output)
            elif refused := refused_parameter(attempt.complaint, parameters):
                self._refused |= {refused}
            elif attempt.outcome is Outcome.TRY_AGAIN and pauses:
                await self.clock.sleep(pauses.pop(0))
            elif attempt.error:
                raise attempt.error

    def _effort(self) -> str | None:
        effort = self.effort or ("none" if self.thrifty else affordable_effort(self.max_output))
        return spell_effort(self._model, effort, chosen=bool(self.effort))

    def _lower_output(self, limit: int) -> None:
        # Groq judges by the output that it expects, so it may refuse an allowance within the stated limit.
        self.max_output = limit if limit < self.max_output else self.max_output // 2
        if self.max_output < _SMALLEST_OUTPUT:
            raise BadSetup(
                f"The server allows {self._model} too little output for any reply. "
                "Choose another with PRECEDENT_MODEL, or move to a larger plan."
            )

    async def _reserve(self, tokens: int) -> Slot:
        asked = self.clock.now()
        slot = await self.pacer.reserve(
            self._model,
            tokens if self.paced else 0,
            patience=self.patience,
            on_wait=self.on_wait,
            retry=self._queued,
            priority=self.priority,
        )
        self.patience -= (self.clock.now() - asked).total_seconds()
        self._queued = True
        return slot

    async def _settle(self, slot: Slot, attempt: Attempt, prompt: int) -> None:
        """Tell the pacer what counts against the limit, and add up the tokens that were really used."""
        counted, limits = 0, attempt.limits
        if limits and attempt.outcome in _GENERATED:
            answered = attempt.outcome is Outcome.ANSWERED
            output = estimate_tokens(attempt.content) if answered else self.max_output
            usage = attempt.usage or Usage(prompt_tokens=prompt, completion_tokens=output)
            used = usage.prompt_tokens + usage.completion_tokens
            counted = usage.prompt_tokens + self.max_output if self.paced else 0
            if limits.tokens_per_minute and limits.remaining_tokens is not None:
                # If the server counts less than was reserved, it gives back the unused output.
                counted = min(counted, max(used, limits.tokens_per_minute - limits.remaining_tokens))
            self.spent += used
            if self.on_spend:
                with suppress(Unavailable):
                    await self.on_spend(usage.prompt_tokens, usage.completion_tokens)
            self.hosted = self.hosted or bool(limits.tokens_per_minute)
            # Dropped parameters are remembered only now that the request has worked without them.
            limits = replace(limits, refused=self._refused)
        try:
            await self.pacer.settle(self._model, slot, counted, limits)
        except Unavailable:
            # A reply that is paid for matters more than its bookkeeping. An unrecorded 429 would be repeated.
            if attempt.outcome is Outcome.RATE_LIMITED:
                raise
