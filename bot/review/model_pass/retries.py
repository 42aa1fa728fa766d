"""After a failed request: send it again in halves, leave it unread, or stop asking."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.model.errors import BadSetup, CutOff, ModelError, MustWait, TooLarge
from bot.review.model_pass.batches import Batch, Piece
from bot.review.model_pass.budget import SMALLEST_ROOM, ReviewBudget
from bot.review.model_pass.packing import Backlog
from bot.review.work import Work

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
