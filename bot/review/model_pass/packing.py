"""Cutting a change into model requests that fit, riskiest first."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bot.diffs.languages import is_source
from bot.kinds import rank
from bot.memory.records import Memory
from bot.model.tokens import estimate_tokens
from bot.review.model_pass import prompt
from bot.review.mutes import silencers
from bot.review.work import FileWork, Work

_SENSITIVE = re.compile(
    r"auth|login|session|token|secret|passw|crypt|secur|permis|pay|billing|charge|refund|webhook|migrat|sql|admin",
    re.IGNORECASE,
)
_SIDE_MATTER = re.compile(
    r"(^|[/_.-])(tests?|specs?|fixtures?|examples?|docs?|mocks?)([/_.-]|$)", re.IGNORECASE
)
_MEMORY_SHARE = 0.45


def _priority(target: FileWork) -> tuple[int, int]:
    path = target.file.path or ""
    worst = max((rank(spotted.finding.severity) for spotted in target.checked), default=0)
    signals = worst + 2 * bool(_SENSITIVE.search(path)) + any(m.scope.paths for m in target.recalled)
    main_code = is_source(target.file.language) + (not _SIDE_MATTER.search(path))
    return signals + 2 * main_code, sum(line.mark != " " for line in target.lines)


def _narrow_memories(target: FileWork) -> frozenset[str]:
    """Files share a request only if this is equal, so none sees a memory that is not for it."""
    return frozenset(m.id if m.scope.paths else m.scope.language or "" for m in target.recalled) - {""}


@dataclass(frozen=True, slots=True)
class Piece:
    """A run of lines within one hunk. `start` and `stop` are positions among the file's lines."""

    target: FileWork
    hunk: str
    """A hash of the whole hunk, without its line numbers."""
    heading: str
    origin: int
    start: int
    stop: int


@dataclass(slots=True)
class Batch:
    pieces: list[Piece] = field(default_factory=list)
    supplied: dict[FileWork, list[Memory]] = field(default_factory=dict)
    tokens: int = 0

    def text(self, work: Work, *, numbers: bool = True) -> str:
        """The whole user message. The cache's key is made of this, so add nothing to a request elsewhere."""
        lines = prompt.about_change(work.review.title, work.description)
        for target, memories in self.supplied.items():
            lines.append(prompt.file_heading(target.file, memories))
            for piece in (piece for piece in self.pieces if piece.target is target):
                lines.append(f"@@ {piece.heading}")
                lines += (prompt.code_line(line, numbers) for line in target.lines[piece.start : piece.stop])
        by_id = {memory.id: memory for memories in self.supplied.values() for memory in memories}
        muted = sorted({memory.kind or "" for memory in silencers(work) if memory.type == "mute"})
        return prompt.message(by_id.values(), muted, lines)


@dataclass(frozen=True, slots=True)
class BatchReply:
    batch: Batch
    claims: Sequence[prompt.Claim]
    tokens: int


def _cost(text: str) -> int:
    return estimate_tokens(text) + 1


def affordable(memories: Sequence[Memory], room: int) -> list[Memory]:
    """The best memories that leave most of a request for code."""
    kept, left = [], room * _MEMORY_SHARE
    for memory in memories:
        cost = _cost(prompt.memory_entry(memory)) + 3
        if cost <= left:
            kept.append(memory)
            left -= cost
    return kept


class Backlog:
    """The pieces that are still to be read."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        targets = sorted(dict.fromkeys(piece.target for piece in pieces), key=_priority, reverse=True)
        self.stopped: str | None = None
        """Why no more of them will be sent."""
        self._turn = {target: turn for turn, target in enumerate(targets)}
        self._group = {target: _narrow_memories(target) for target in targets}
        self._queues: dict[frozenset[str], deque[Piece]] = {}
        for piece in sorted(pieces, key=lambda piece: self._turn[piece.target]):
            self._queues.setdefault(self._group[piece.target], deque()).append(piece)

    def __bool__(self) -> bool:
        return not self.stopped and any(self._queues.values())

    def remaining(self) -> list[Piece]:
        return [piece for queue in self._queues.values() for piece in queue]

    def put_back(self, pieces: Sequence[Piece]) -> None:
        for piece in reversed(pieces):
            self._queues[self._group[piece.target]].appendleft(piece)

    def take(self, room: int) -> Batch:
        """The next request, of at most `room` tokens. It is empty if the next line alone does not fit."""
        queue, batch = self._next_queue(), Batch()
        while queue:
            piece = queue[0]
            memories = batch.supplied.get(piece.target)
            used = batch.tokens + _cost(piece.heading) + 2
            if memories is None:
                memories = affordable(piece.target.recalled, room)
                known = {memory.id for others in batch.supplied.values() for memory in others}
                used += _cost(prompt.file_heading(piece.target.file, memories))
                used += sum(_cost(prompt.memory_entry(m)) for m in memories if m.id not in known)
            stop, used = _fitting(piece, used, room)
            # A hunk is cut only when it would not fit in a request of its own.
            if stop == piece.start or (stop < piece.stop and batch.pieces):
                break
            batch.pieces.append(self._cut(queue, stop))
            batch.supplied[piece.target], batch.tokens = memories, used
        return batch

    def drop_line(self) -> Piece:
        queue = self._next_queue()
        return self._cut(queue, queue[0].start + 1)

    def _next_queue(self) -> deque[Piece]:
        return min(
            (queue for queue in self._queues.values() if queue), key=lambda queue: self._turn[queue[0].target]
        )

    @staticmethod
    def _cut(queue: deque[Piece], stop: int) -> Piece:
        piece = queue.popleft()
        if stop < piece.stop:
            queue.appendleft(replace(piece, start=stop))
        return replace(piece, stop=stop)


def _fitting(piece: Piece, used: int, room: int) -> tuple[int, int]:
    for at in range(piece.start, piece.stop):
        cost = _cost(prompt.code_line(piece.target.lines[at]))
        if used + cost > room:
            return at, used
        used += cost
    return piece.stop, used
