"""How large a review's next request may be, within the model's limit and the review's ceiling."""

import math

from bot.review.model_pass.batches import Batch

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
