"""Cutting a change into model requests that fit, riskiest first."""

import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import accumulate

from bot.diffs.languages import is_source
from bot.diffs.paths import is_sample
from bot.kinds import rank
from bot.review.context.related import related
from bot.review.model_pass import prompt
from bot.review.model_pass.batches import Batch, Piece, cost
from bot.review.work import FileWork

_SENSITIVE = re.compile(
    r"auth|login|session|token|secret|passw|crypt|secur|permis|pay|billing|charge|refund|webhook|migrat|sql|admin",
    re.IGNORECASE,
)
_LOOK_AHEAD = 200


def _priority(target: FileWork) -> tuple[int, int]:
    path = target.file.path or ""
    worst = max((rank(spotted.finding.severity) for spotted in target.checked), default=0)
    signals = worst + 2 * bool(_SENSITIVE.search(path)) + any(m.scope.included for m in target.recalled)
    main_code = is_source(target.file.language) + (
        not (is_sample(path) or path.startswith(("doc/", "docs/")))
    )
    return signals + 2 * main_code, sum(line.mark != " " for line in target.lines)


class Backlog:
    """The pieces that are still to be read, in groups of related files."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.stopped: str | None = None
        """Why no more of them will be sent."""
        by_file: dict[FileWork, list[Piece]] = defaultdict(list)
        for piece in pieces:
            by_file[piece.target].append(piece)
        files = list(by_file)
        self._costs = {
            # The description is in the fixed part of every request.
            each: [
                0,
                *accumulate(0 if each.is_prose else cost(prompt.code_line(line)) for line in each.lines),
            ]
            for each in files
        }
        groups = [
            sorted((files[i] for i in group), key=_priority, reverse=True)
            for group in related([f.file for f in files])
        ]
        groups.sort(key=lambda group: _priority(group[0]), reverse=True)
        self._groups = [deque(piece for each in group for piece in by_file[each]) for group in groups]

    def __bool__(self) -> bool:
        return not self.stopped and bool(self._groups)

    def remaining(self) -> list[Piece]:
        return [piece for group in self._groups for piece in group]

    def tokens(self, pieces: Collection[Piece] | None = None) -> int:
        pieces = self.remaining() if pieces is None else pieces
        headings = sum(cost(prompt.file_heading(each.file)) for each in {piece.target for piece in pieces})
        return headings + sum(
            cost(p.heading) + self._costs[p.target][p.stop] - self._costs[p.target][p.start] for p in pieces
        )

    def put_back(self, pieces: Sequence[Piece]) -> None:
        self._groups.insert(0, deque(pieces))

    def take(self, room: int) -> Batch:
        """The next request's code, in at most `room` tokens. Empty if the next line alone does not fit."""
        batch = Batch()
        for group in self._groups[:_LOOK_AHEAD]:
            # A group is split only when it would not fit in a request of its own.
            size = self.tokens(group)
            if batch.pieces and room - batch.tokens < size <= room:
                continue
            self._fill(batch, group, room)
            if group:
                break
        self._groups = [group for group in self._groups if group]
        return batch

    def drop_line(self) -> Piece:
        piece = _cut(self._groups[0], self._groups[0][0].start + 1)
        self._groups = [group for group in self._groups if group]
        return piece

    def _fill(self, batch: Batch, group: deque[Piece], room: int) -> None:
        while group:
            piece, costs = group[0], self._costs[group[0].target]
            used = batch.tokens + cost(piece.heading)
            used += 0 if piece.target in batch.supplied else cost(prompt.file_heading(piece.target.file))
            stop = bisect_right(costs, costs[piece.start] + room - used, piece.start, piece.stop + 1) - 1
            # So is a hunk.
            if stop <= piece.start or (stop < piece.stop and batch.pieces):
                return
            batch.pieces.append(_cut(group, stop))
            batch.supplied.setdefault(piece.target, [])
            batch.tokens = used + costs[stop] - costs[piece.start]


def _cut(group: deque[Piece], stop: int) -> Piece:
    piece = group.popleft()
    if stop < piece.stop:
        group.appendleft(replace(piece, start=stop))
    return replace(piece, stop=stop)
