"""Cutting a change into model requests that fit, riskiest first."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bot.diffs.languages import is_source
from bot.kinds import rank
from bot.memory.records import Memory
from bot.model.tokens import estimate_tokens
from bot.review.findings import FileView, Spotted
from bot.review.model_pass import prompt

_SENSITIVE = re.compile(
    r"auth|login|session|token|secret|passw|crypt|secur|permis|pay|billing|charge|refund|webhook|migrat|sql|admin",
    re.IGNORECASE,
)
_SIDE_MATTER = re.compile(
    r"(^|[/_.-])(tests?|specs?|fixtures?|examples?|docs?|mocks?)([/_.-]|$)", re.IGNORECASE
)
_MEMORY_SHARE = 0.45


@dataclass(frozen=True, eq=False)
class Target:
    """A file for the model to read."""

    view: FileView
    memories: tuple[Memory, ...]
    checked: Sequence[Spotted] = ()

    @property
    def risk(self) -> tuple[int, ...]:
        file = self.view.file
        path = file.path or ""
        worst = max((rank(spotted.finding.severity) for spotted in self.checked), default=0)
        signals = worst + 2 * bool(_SENSITIVE.search(path)) + any(m.scope.paths for m in self.memories)
        main_code = is_source(file.language) + (not _SIDE_MATTER.search(path))
        return signals + 2 * main_code, sum(line.mark != " " for line in self.view.lines)

    @property
    def company(self) -> frozenset[str]:
        """Files share a request only if this is equal, so none sees a memory that is not for it."""
        scopes = [(memory.id, memory.scope) for memory in self.memories]
        return frozenset(key if scope.paths else scope.language or "" for key, scope in scopes) - {""}


@dataclass(frozen=True, slots=True)
class Piece:
    """A run of lines within one hunk. `start` and `stop` are positions on the view."""

    target: Target
    hunk: str
    """A hash of the whole hunk, without its line numbers."""
    heading: str
    origin: int
    start: int
    stop: int


@dataclass(slots=True)
class Batch:
    pieces: list[Piece] = field(default_factory=list)
    supplied: dict[Target, list[Memory]] = field(default_factory=dict)
    tokens: int = 0

    def text(self, about: Sequence[str], muted_kinds: Sequence[str]) -> str:
        lines = list(about)
        for target, memories in self.supplied.items():
            lines.append(prompt.file_heading(target.view.file, memories))
            for piece in self.pieces:
                if piece.target is target:
                    lines.append(f"@@ {piece.heading}")
                    lines += map(prompt.numbered, target.view.lines[piece.start : piece.stop])
        memories_by_id = {memory.id: memory for memories in self.supplied.values() for memory in memories}
        return prompt.message(memories_by_id.values(), muted_kinds, lines)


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
        targets = sorted(dict.fromkeys(piece.target for piece in pieces), key=lambda t: t.risk, reverse=True)
        self._turn = {target: turn for turn, target in enumerate(targets)}
        self._company = {target: target.company for target in targets}
        self._lines: dict[frozenset[str], deque[Piece]] = {}
        for piece in sorted(pieces, key=lambda piece: self._turn[piece.target]):
            self._lines.setdefault(self._company[piece.target], deque()).append(piece)

    def __bool__(self) -> bool:
        return any(self._lines.values())

    def remaining(self) -> list[Piece]:
        return [piece for line in self._lines.values() for piece in line]

    def put_back(self, pieces: Sequence[Piece]) -> None:
        for piece in reversed(pieces):
            self._lines[self._company[piece.target]].appendleft(piece)

    def take(self, room: int) -> Batch:
        """The next request, of at most `room` tokens. It is empty if the next line alone does not fit."""
        line, request = self._next_line(), Batch()
        while line:
            piece = line[0]
            memories = request.supplied.get(piece.target)
            used = request.tokens + _cost(piece.heading) + 2
            if memories is None:
                memories = affordable(piece.target.memories, room)
                known = {memory.id for others in request.supplied.values() for memory in others}
                used += _cost(prompt.file_heading(piece.target.view.file, memories))
                used += sum(_cost(prompt.memory_entry(m)) for m in memories if m.id not in known)
            stop, used = _fitting(piece, used, room)
            # A hunk is cut only when it would not fit in a request of its own.
            if stop == piece.start or (stop < piece.stop and request.pieces):
                break
            request.pieces.append(self._cut(line, stop))
            request.supplied[piece.target], request.tokens = memories, used
        return request

    def drop_line(self) -> Piece:
        line = self._next_line()
        return self._cut(line, line[0].start + 1)

    def _next_line(self) -> deque[Piece]:
        return min(
            (line for line in self._lines.values() if line), key=lambda line: self._turn[line[0].target]
        )

    @staticmethod
    def _cut(line: deque[Piece], stop: int) -> Piece:
        piece = line.popleft()
        if stop < piece.stop:
            line.appendleft(replace(piece, start=stop))
        return replace(piece, stop=stop)


def _fitting(piece: Piece, used: int, room: int) -> tuple[int, int]:
    for at in range(piece.start, piece.stop):
        cost = _cost(prompt.numbered(piece.target.view.lines[at]))
        if used + cost > room:
            return at, used
        used += cost
    return piece.stop, used
