"""Sending a change to the model, several requests at a time."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

from bot.clock import Clock
from bot.model.errors import BadSetup, CutOff, ModelError, MustWait, TooLarge
from bot.model.tokens import estimate_prompt
from bot.review.model_pass import extras, prompt
from bot.review.model_pass.batches import Batch, BatchReply, Piece, cost
from bot.review.model_pass.packing import Backlog
from bot.review.model_pass.prompt import Claims
from bot.review.mutes import silencers
from bot.review.work import Work

# How large a review's next request may be, within the model's limit and the review's ceiling.


SMALLEST_ROOM = 100
_LARGEST_REQUEST = 16_000
"""More would fit on a paid plan, but a model attends less well to each line of a long diff."""
_MOST_AT_ONCE = 6
_HEADROOM = 0.95


class ReviewBudget:
    """In tokens. Room is what a request has for code and memory, beside its fixed part and its reply."""

    def __init__(self, allowance: int, fixed: int) -> None:
        self._left = self._allowance = allowance
        self.fixed = fixed
        self.room_cap = _LARGEST_REQUEST

    def fit(self, limit: int, most_output: int) -> None:
        self.limit = limit
        size = min(int(limit * _HEADROOM), _LARGEST_REQUEST)
        self._output = min(size // 4, most_output)
        if most_output < size // 4:
            # A short reply can report on only so much code.
            size = min(size, self.fixed + most_output * 4)
        self.full_room = min(size - self._output - self.fixed, self.room_cap)
        self.at_once = min(max(limit // size, 1), _MOST_AT_ONCE)

    @property
    def output(self) -> int:
        return min(self._output, max(self._left, 0) // 4)

    @property
    def room(self) -> int:
        # What is left of the ceiling may still pay for a smaller request, but not for a stunted reply.
        worthwhile = self.output >= self._output // 2 or self._left == self._allowance
        return min(self.full_room, self._left - self.output - self.fixed) if worthwhile else 0

    def spare(self, batch: Batch, waiting: int) -> int:
        """What the ceiling can spare once this request and the `waiting` code are paid for, generously."""
        requests = 1 + math.ceil(waiting / max(self.full_room // 2, 1))
        return self._left - batch.tokens - 2 * waiting - requests * (self.fixed + self._output)

    def reserve(self, batch: Batch) -> int:
        reserved = self.fixed + batch.tokens + self.output
        self._left -= reserved
        return reserved

    def settle(self, reserved: int, spent: int) -> None:
        self._left += reserved - spent


# After a failed request: send it again in halves, leave it unread, or stop asking.


_FAILURES_BEFORE_STOPPING = 3


def leave_unread(pieces: Sequence[Piece], reason: str | None) -> None:
    for piece in pieces:
        piece.target.unread = piece.target.unread or reason


@dataclass(slots=True)
class Retries:
    work: Work
    backlog: Backlog
    budget: ReviewBudget
    failures: int = 0

    def recover(self, batch: Batch, error: ModelError) -> None:
        match error:
            case CutOff():
                self._halve(batch, "the model's reply was cut off")
            case TooLarge():
                self._halve(batch, "the model refused it as too large")
            case MustWait():
                self.work.resume_at = error.until
                self._stop(batch, "waiting for the model's rate limit")
            case _:
                self.work.model_failed = True
                (self._stop if isinstance(error, BadSetup) else self._give_up)(batch, str(error))

    def _halve(self, batch: Batch, reason: str) -> None:
        budget = self.budget
        if sum(piece.stop - piece.start for piece in batch.pieces) == 1 or budget.room_cap <= SMALLEST_ROOM:
            self._give_up(batch, reason)
        else:
            budget.room_cap = max(min(budget.room_cap, batch.tokens // 2), SMALLEST_ROOM)
            self.backlog.put_back(batch.pieces)

    def _give_up(self, batch: Batch, reason: str) -> None:
        leave_unread(batch.pieces, reason)
        self.failures += 1
        if self.failures >= _FAILURES_BEFORE_STOPPING:
            self.backlog.stopped = self.backlog.stopped or reason

    def _stop(self, batch: Batch, reason: str) -> None:
        self.backlog.put_back(batch.pieces)
        self.backlog.stopped = reason


if TYPE_CHECKING:
    from bot.model.client import Model

Progress = Callable[[str], Awaitable[None]]

_PATIENCE = timedelta(seconds=120)


async def ask_model(
    work: Work, pieces: Sequence[Piece], model: "Model", clock: Clock, progress: Progress
) -> AsyncIterator[BatchReply]:
    """Each reply as it arrives. A request that failed gives an empty one, for the tokens that it spent."""
    system, deadline = prompt.instructions(work.review.request.voice), clock.now() + _PATIENCE
    muted = sorted({memory.kind or "" for memory in silencers(work) if memory.type == "mute"})
    backlog = await asyncio.to_thread(Backlog, pieces)
    budget = ReviewBudget(
        work.review.ceiling - work.review.tokens,
        estimate_prompt(system, Batch().text((), muted), prompt.SCHEMA),
    )
    budget.fit(await model.request_limit(), await model.output_limit())
    about = extras.about_change(work, budget.room, backlog.tokens())
    budget.fixed += cost("\n".join(about))
    retries = Retries(work, backlog, budget)
    running: dict[asyncio.Task[BatchReply], int] = {}

    async def ask(batch: Batch, output: int) -> BatchReply:
        try:
            reply = await model.ask(
                system=system,
                user=batch.text(about, muted),
                schema=prompt.SCHEMA,
                reply_type=Claims,
                max_output=output,
                priority=work.review.priority,
                patience=max((deadline - clock.now()).total_seconds(), 1),
                on_wait=lambda wait: progress(
                    f"Waiting about {max(round(wait), 1)} s for the model's rate limit"
                ),
            )
        except ModelError as error:
            retries.recover(batch, error)
            return BatchReply(Batch(), (), error.tokens)
        return BatchReply(batch, reply.value.findings, reply.tokens)

    try:
        while running or backlog:
            budget.fit(await model.request_limit(), await model.output_limit())
            for batch in _next_batches(backlog, budget, system, len(running)):
                task = asyncio.create_task(ask(batch, budget.output))
                running[task] = budget.reserve(batch)
            for task in (
                (await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED))[0] if running else ()
            ):
                budget.settle(running.pop(task), task.result().tokens)
                yield task.result()
            if backlog:
                total = len(work.readable)
                done = total - len({piece.target for piece in backlog.remaining()})
                await progress(f"Reading: {done} of {total} files done" if done else "Still reading")
    finally:
        for task in running:
            task.cancel()
    leave_unread(backlog.remaining(), backlog.stopped)


def _next_batches(backlog: Backlog, budget: ReviewBudget, system: str, running: int) -> Iterator[Batch]:
    if backlog and budget.full_room < SMALLEST_ROOM:
        backlog.stopped = (
            f"the model's limit of {budget.limit:,} tokens is too small for a request; use a larger plan"
        )
    while backlog and running < budget.at_once:
        room, waiting = budget.room, list(dict.fromkeys(piece.target for piece in backlog.remaining()[:100]))
        batch = backlog.take(room - extras.memory_reserve(waiting, room))
        if (batch := batch if batch.pieces else backlog.take(room)).pieces:
            extras.add_memories(batch, system, room)
            extras.add_context(batch, system, min(room, batch.tokens + budget.spare(batch, backlog.tokens())))
            running += 1
            yield batch
        elif budget.room == budget.full_room:
            leave_unread([backlog.drop_line()], "it has a line too long for the model")
        elif running:
            return
        else:
            backlog.stopped = "past this review's token ceiling"
