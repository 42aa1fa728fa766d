"""Sending a change to the model, several requests at a time."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from bot.clock import Clock
from bot.model.errors import ModelError
from bot.model.tokens import estimate_prompt
from bot.review.model_pass import extras, prompt
from bot.review.model_pass.batches import Batch, BatchReply, Piece, cost
from bot.review.model_pass.budget import SMALLEST_ROOM, ReviewBudget
from bot.review.model_pass.claims import Claims
from bot.review.model_pass.packing import Backlog
from bot.review.model_pass.retries import Retries, leave_unread
from bot.review.mutes import silencers
from bot.review.work import Work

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
