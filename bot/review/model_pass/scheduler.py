"""Sending a change to the model, several requests at a time."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from datetime import timedelta

from bot.clock import Clock
from bot.model.client import Model
from bot.model.errors import ModelError
from bot.model.tokens import estimate_prompt
from bot.review.model_pass import prompt
from bot.review.model_pass.budget import SMALLEST_ROOM, ReviewBudget
from bot.review.model_pass.packing import Backlog, Batch, BatchReply, Piece
from bot.review.model_pass.retries import Retries, leave_unread
from bot.review.work import Work

Progress = Callable[[str], Awaitable[None]]

_PATIENCE = timedelta(seconds=120)


async def ask_model(
    work: Work, pieces: Sequence[Piece], model: Model, clock: Clock, progress: Progress
) -> AsyncIterator[BatchReply]:
    """Each reply as it arrives. A request that failed gives an empty one, for the tokens that it spent."""
    system, deadline = prompt.instructions(work.review.request.voice), clock.now() + _PATIENCE
    fixed = estimate_prompt(system, Batch().text(work), prompt.SCHEMA)
    backlog, budget = Backlog(pieces), ReviewBudget(work.review.ceiling - work.review.tokens, fixed)
    retries = Retries(work, backlog, budget)
    running: dict[asyncio.Task[BatchReply], int] = {}

    async def ask(batch: Batch, output: int) -> BatchReply:
        try:
            reply = await model.ask(
                system=system,
                user=batch.text(work),
                schema=prompt.SCHEMA,
                reply_type=prompt.Claims,
                max_output=output,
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
            for batch in _next_batches(backlog, budget, await model.request_limit(), len(running)):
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


def _next_batches(backlog: Backlog, budget: ReviewBudget, limit: int, running: int) -> Iterator[Batch]:
    budget.fit(limit)
    if backlog and budget.full_room < SMALLEST_ROOM:
        backlog.stopped = (
            f"the model's limit of {limit:,} tokens is too small for a request; use a larger plan"
        )
    while backlog and running < budget.at_once:
        if (batch := backlog.take(budget.room)).pieces:
            running += 1
            yield batch
        elif budget.room == budget.full_room:
            leave_unread([backlog.drop_line()], "it has a line too long for the model")
        elif running:
            return
        else:
            backlog.stopped = "past this review's token ceiling"
