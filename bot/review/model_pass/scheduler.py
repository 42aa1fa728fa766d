"""Getting a change read by the model, inside its limits and the review's ceiling."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from bot.clock import Clock
from bot.model.client import Model
from bot.model.errors import BadSetup, CutOff, ModelError, MustWait, TooLarge
from bot.model.tokens import estimate_prompt
from bot.review.evidence import Verified, verify
from bot.review.model_pass import cache, prompt
from bot.review.model_pass.packing import Backlog, Batch, Piece, Target
from bot.review.report import Review
from bot.store.ledger import Ledger

Progress = Callable[[str], Awaitable[None]]

PATIENCE_SECONDS = 120
_LARGEST_REQUEST = 16_000
"""More would fit on a paid plan, but a model attends less well to each line of a long diff."""
_SMALLEST_ROOM = 100
_MOST_AT_ONCE = 6
_FAILURES_BEFORE_STOPPING = 3
_HEADROOM = 0.95


@dataclass(slots=True)
class Reading:
    found: list[Verified] = field(default_factory=list)
    unread: dict[Target, str] = field(default_factory=dict)
    supplied: dict[Target, set[str]] = field(default_factory=dict)
    dropped: int = 0
    failed: bool = False
    resume_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Brief:
    """What every request of one review has in common."""

    review: Review
    description: str | None
    muted_kinds: Sequence[str]
    conditions: str


class Reader:
    """One attempt at one review."""

    def __init__(self, model: Model, ledger: Ledger, clock: Clock, brief: Brief, progress: Progress) -> None:
        self._model, self._ledger, self._clock, self._brief, self._progress = (
            model,
            ledger,
            clock,
            brief,
            progress,
        )
        self._system = prompt.instructions(brief.review.request.voice)
        self._about = prompt.about_change(brief.review.title, brief.description)
        frame = Batch().text(self._about, brief.muted_kinds)
        self._fixed = estimate_prompt(self._system, frame, prompt.SCHEMA)
        self._result = Reading()
        self._allowance = brief.review.ceiling - brief.review.tokens
        self._room_cap = _LARGEST_REQUEST
        self._started = clock.now()
        self._failures = 0
        self._stopped: str | None = None

    async def read(self, targets: Sequence[Target]) -> Reading:
        rows = await self._ledger.read(cache.load, self._brief.review, self._brief.conditions)
        self._result.found, pieces, used = await asyncio.to_thread(cache.recover, targets, rows)
        self._result.dropped = sum(row.dropped for row in used)
        self._backlog = Backlog(pieces)
        running: set[asyncio.Task[None]] = set()
        try:
            while running or (self._backlog and not self._stopped):
                await self._start_more(running)
                if running:
                    done, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                    for task in done:
                        task.result()
                    await self._report(targets)
        finally:
            for task in running:
                task.cancel()
        self._give_up(self._backlog.remaining(), self._stopped or "")
        return self._result

    async def _start_more(self, running: set[asyncio.Task[None]]) -> None:
        if not self._backlog or self._stopped:
            return
        limit = await self._model.request_limit()
        size = min(int(limit * _HEADROOM), _LARGEST_REQUEST)
        output = size // 4
        full_room = min(size - output - self._fixed, self._room_cap)
        if full_room < _SMALLEST_ROOM:
            self._stopped = (
                f"the model's limit of {limit:,} tokens is too small for a request; use a larger plan"
            )
        while (
            self._backlog and not self._stopped and len(running) < min(max(limit // size, 1), _MOST_AT_ONCE)
        ):
            reply = min(output, max(self._allowance, 0) // 4)
            room = min(full_room, self._allowance - reply - self._fixed)
            # What is left of the ceiling may still pay for a smaller request, but not for a stunted reply.
            worthwhile = reply >= output // 2 or self._allowance == self._fresh_allowance
            request = self._backlog.take(room) if worthwhile else Batch()
            if request.pieces:
                self._allowance -= self._fixed + request.tokens + reply
                running.add(asyncio.create_task(self._ask(request, reply)))
            elif room == full_room and worthwhile:
                self._give_up([self._backlog.drop_line()], "it has a line too long for the model")
            elif running:
                return
            else:
                self._stopped = "past this review's token ceiling"

    @property
    def _fresh_allowance(self) -> int:
        return self._brief.review.ceiling - self._brief.review.tokens

    async def _ask(self, request: Batch, output: int) -> None:
        review, spent = self._brief.review, 0
        try:
            reply = await self._model.ask(
                system=self._system,
                user=request.text(self._about, self._brief.muted_kinds),
                schema=prompt.SCHEMA,
                reply_type=prompt.Claims,
                max_output=output,
                patience=max(PATIENCE_SECONDS - (self._clock.now() - self._started).total_seconds(), 1),
                on_wait=self._waiting,
            )
        except ModelError as error:
            self._recover(request, error)
            if spent := error.tokens:
                await self._ledger.write(cache.spend, review, spent)
        else:
            spent = reply.tokens
            await self._keep(request, reply.value, spent)
        self._allowance += self._fixed + request.tokens + output - spent

    async def _keep(self, request: Batch, claims: prompt.Claims, tokens: int) -> None:
        found = [item for claim in claims.findings if (item := verify(claim, request))]
        dropped = len(claims.findings) - len(found)
        brief, now = self._brief, self._clock.now()
        await self._ledger.write(
            cache.save, brief.review, brief.conditions, request, found, dropped, tokens, now
        )
        self._result.found += found
        self._result.dropped += dropped
        for target, memories in request.supplied.items():
            self._result.supplied.setdefault(target, set()).update(memory.id for memory in memories)

    def _recover(self, request: Batch, error: ModelError) -> None:
        match error:
            case CutOff():
                self._shrink(request, "the model's reply was cut off")
            case TooLarge():
                self._shrink(request, "the model refused it as too large")
            case MustWait():
                self._result.resume_at = error.until
                self._stop(request, "waiting for the model's rate limit")
            case BadSetup():
                self._result.failed = True
                self._stop(request, str(error))
            case _:
                self._result.failed = True
                self._give_up(request.pieces, str(error))
                self._fail(str(error))

    def _shrink(self, request: Batch, reason: str) -> None:
        if sum(piece.stop - piece.start for piece in request.pieces) == 1 or self._room_cap <= _SMALLEST_ROOM:
            self._give_up(request.pieces, reason)
            self._fail(reason)
        else:
            self._room_cap = max(min(self._room_cap, request.tokens // 2), _SMALLEST_ROOM)
            self._backlog.put_back(request.pieces)

    def _fail(self, reason: str) -> None:
        self._failures += 1
        if self._failures >= _FAILURES_BEFORE_STOPPING:
            self._stopped = self._stopped or reason

    def _stop(self, request: Batch, reason: str) -> None:
        self._backlog.put_back(request.pieces)
        self._stopped = reason

    def _give_up(self, pieces: Sequence[Piece], reason: str) -> None:
        for piece in pieces:
            self._result.unread.setdefault(piece.target, reason)

    async def _waiting(self, seconds: float) -> None:
        await self._progress(f"Waiting about {max(round(seconds), 1)} s for the model's rate limit")

    async def _report(self, targets: Sequence[Target]) -> None:
        if self._backlog and not self._stopped:
            done = len(targets) - len({piece.target for piece in self._backlog.remaining()})
            await self._progress(f"Reading: {done} of {len(targets)} files done" if done else "Still reading")
