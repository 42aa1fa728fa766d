"""Sending a change to the model, several requests at a time."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

from bot.clock import Clock
from bot.kinds import Use
from bot.model.errors import BadSetup, CutOff, ModelError, MustWait, TooLarge
from bot.model.tokens import estimate_prompt
from bot.review.model_pass import prompt
from bot.review.model_pass.batches import Batch, BatchReply, Piece, cost, pieces_of
from bot.review.model_pass.extras import Extras, about_change
from bot.review.model_pass.packing import Backlog
from bot.review.model_pass.prompt import Claims
from bot.review.mutes import silencers
from bot.review.work import Work

if TYPE_CHECKING:
    from bot.model.client import Model

Progress = Callable[[str], Awaitable[None]]

SMALLEST_ROOM = 100
_LARGEST_REQUEST = 16_000
"""Without its rules. More would fit on a paid plan, but a model attends less well to a long diff."""
_MOST_AT_ONCE = 6
_HEADROOM = 0.95
_FAILURES_BEFORE_STOPPING = 3
_PATIENCE = timedelta(seconds=120)


class ReviewBudget:
    """In tokens. Room is what a request has for code and rules, beside its fixed part and its reply."""

    def __init__(self, allowance: int, fixed: int, rules: int) -> None:
        self._left = self._allowance = allowance
        self.fixed, self._rules = fixed, rules
        self.room_cap = self.code_cap = _LARGEST_REQUEST + rules
        """Lowered when a request was too large, and when a reply was cut off."""

    def fit(self, limit: int, most_output: int) -> None:
        self.limit = limit
        usable = int(limit * _HEADROOM)
        size = min(usable, _LARGEST_REQUEST)
        self._output = min(size // 4, most_output)
        if most_output < size // 4:
            # A short reply can report on only so much code.
            size = min(size, self.fixed + most_output * 4)
        self.most_code = min(size - self._output - self.fixed, self.code_cap)
        size = min(size + self._rules, usable)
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
        return (
            self._left
            - batch.tokens
            - 2 * waiting
            - requests * (self.fixed + self._output)
            - (requests - 1) * min(self._rules, self.full_room // 2)
        )

    def reserve(self, batch: Batch) -> int:
        reserved = self.fixed + batch.tokens + self.output
        self._left -= reserved
        return reserved

    def settle(self, reserved: int, spent: int) -> None:
        self._left += reserved - spent


def leave_unread(pieces: Sequence[Piece], reason: str | None) -> None:
    for piece in pieces:
        piece.target.unread = piece.target.unread or reason


@dataclass(slots=True)
class Retries:
    """After a failed request: send it again in halves, leave it unread, or stop asking."""

    work: Work
    backlog: Backlog
    budget: ReviewBudget
    failures: int = 0

    def recover(self, batch: Batch, error: ModelError) -> None:
        match error:
            case CutOff():
                self._halve(batch, "the model's reply was cut off", rules_too=False)
            case TooLarge():
                self._halve(batch, "the model refused it as too large", rules_too=True)
            case MustWait():
                self.work.resume_at = error.until
                self._stop(batch, "waiting for the model's rate limit")
            case _:
                self.work.model_failed = True
                (self._stop if isinstance(error, BadSetup) else self._give_up)(batch, str(error))

    def _halve(self, batch: Batch, reason: str, *, rules_too: bool) -> None:
        budget = self.budget
        is_one_line = sum(piece.stop - piece.start for piece in batch.pieces) == 1
        if min(budget.room_cap, budget.code_cap) <= SMALLEST_ROOM or (
            is_one_line and not (rules_too and batch.memories)
        ):
            self._give_up(batch, reason)
            return
        if rules_too:
            budget.room_cap = max(min(budget.room_cap, batch.tokens // 2), SMALLEST_ROOM)
        else:
            budget.code_cap = max(min(budget.code_cap, self.backlog.tokens(batch.pieces) // 2), SMALLEST_ROOM)
        self.backlog.put_back(batch.pieces)

    def _give_up(self, batch: Batch, reason: str) -> None:
        leave_unread(batch.pieces, reason)
        self.failures += 1
        if self.failures >= _FAILURES_BEFORE_STOPPING:
            self.backlog.stopped = self.backlog.stopped or reason

    def _stop(self, batch: Batch, reason: str) -> None:
        self.backlog.put_back(batch.pieces)
        self.backlog.stopped = reason


async def ask_model(
    work: Work,
    pieces: Sequence[Piece],
    model: "Model",
    clock: Clock,
    progress: Progress,
    instructions: str | None = None,
    use: Use = "review",
) -> AsyncIterator[BatchReply]:
    """Each reply as it arrives. A request that failed gives an empty one, for the tokens that it spent."""
    system, deadline = instructions or prompt.instructions(work.review.request.voice), clock.now() + _PATIENCE
    muted = sorted({memory.kind or "" for memory in silencers(work) if memory.type == "mute"})
    # A new title or commit message gets a request of its own only if there are rules, and no code to send.
    code = [piece for piece in pieces if not piece.target.is_prose]
    backlog = await asyncio.to_thread(Backlog, code or [piece for piece in pieces if piece.target.recalled])
    extras = await asyncio.to_thread(Extras, work, system)
    fixed = estimate_prompt(system, Batch().text((), muted, {}), prompt.SCHEMA)
    budget = ReviewBudget(work.review.ceiling - work.review.tokens, fixed, extras.rule_tokens)
    budget.fit(await model.request_limit(), await model.output_limit())
    waiting = backlog.tokens()
    room = budget.room - extras.reserve(budget.room, budget.most_code, waiting)
    about = about_change(work, code, waiting, room)
    budget.fixed += cost("\n".join(about))
    prose = next((piece for each in work.files if each.is_prose for piece in pieces_of(each)), None)
    retries = Retries(work, backlog, budget)
    running: dict[asyncio.Task[BatchReply], int] = {}

    async def ask(batch: Batch, output: int) -> BatchReply:
        try:
            reply = await model.ask(
                system=system,
                user=batch.text(about, muted, work.excused),
                schema=prompt.SCHEMA,
                reply_type=Claims,
                max_output=output,
                priority=work.review.priority,
                patience=max((deadline - clock.now()).total_seconds(), 1),
                on_wait=lambda wait: progress(
                    f"Waiting about {max(round(wait), 1)} s for the model's rate limit"
                ),
                use=use,
                repo=work.review.request.repo,
            )
        except ModelError as error:
            retries.recover(batch, error)
            return BatchReply(Batch(), (), error.tokens)
        return BatchReply(batch, reply.value.findings, reply.tokens)

    try:
        while running or backlog:
            budget.fit(await model.request_limit(), await model.output_limit())
            for batch in _next_batches(backlog, budget, extras, prose, len(running)):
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


def _next_batches(
    backlog: Backlog, budget: ReviewBudget, extras: Extras, prose: Piece | None, running: int
) -> Iterator[Batch]:
    if backlog and budget.full_room < SMALLEST_ROOM:
        backlog.stopped = (
            f"the model's limit of {budget.limit:,} tokens is too small for a request; use a larger plan"
        )
    while backlog and running < budget.at_once:
        room, most_code = budget.room, budget.most_code
        batch = backlog.take(min(room - extras.reserve(room, most_code, backlog.tokens()), most_code))
        if (batch := batch if batch.pieces else backlog.take(room)).pieces:
            if prose:
                batch.prose, batch.supplied[prose.target] = prose, []
            extras.add(batch, room, most_code, budget.spare(batch, backlog.tokens()))
            running += 1
            yield batch
        elif budget.room == budget.full_room:
            leave_unread([backlog.drop_line()], "it has a line too long for the model")
        elif running:
            return
        else:
            backlog.stopped = "past this review's token ceiling"
