"""One request to the model: the code in it, what is sent beside the code, and its text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.memory.records import Memory
from bot.model.tokens import estimate_tokens
from bot.review.context.gather import ContextSnippet
from bot.review.model_pass import prompt
from bot.review.model_pass.prompt import Claim
from bot.review.work import FileWork


def cost(text: str) -> int:
    return estimate_tokens(text) + 1


@dataclass(frozen=True, slots=True)
class Piece:
    """A run of lines within one hunk. `origin`, `start` and `stop` are positions among the file's lines."""

    target: FileWork
    hunk: str
    """A hash of the whole hunk, without its line numbers."""
    index: int
    origin: int
    start: int
    stop: int

    @property
    def heading(self) -> str:
        return prompt.hunk_heading(self.target.file.hunks[self.index].heading[:120])

    @property
    def context(self) -> Sequence[ContextSnippet]:
        return self.target.context[self.index]


@dataclass(slots=True)
class Batch:
    pieces: list[Piece] = field(default_factory=list)
    supplied: dict[FileWork, list[Memory]] = field(default_factory=dict)
    context: dict[ContextSnippet, FileWork] = field(default_factory=dict)
    tokens: int = 0

    def text(self, about: Sequence[str], muted_kinds: Sequence[str], *, numbers: bool = True) -> str:
        """The whole user message. The cache's key is made of this, so add nothing about a hunk elsewhere."""
        lines = []
        for target, memories in self.supplied.items():
            lines.append(prompt.file_heading(target.file, memories))
            for piece in (piece for piece in self.pieces if piece.target is target):
                lines.append(piece.heading)
                lines += (prompt.code_line(line, numbers) for line in target.lines[piece.start : piece.stop])
            snippets = (snippet for snippet, owner in self.context.items() if owner is target)
            lines += (
                prompt.context_lines(s, numbers) for s in sorted(snippets, key=lambda s: (s.path, s.line))
            )
        by_number = {memory.number: memory for memories in self.supplied.values() for memory in memories}
        return prompt.message(about, muted_kinds, (by_number[number] for number in sorted(by_number)), lines)


@dataclass(frozen=True, slots=True)
class BatchReply:
    batch: Batch
    claims: Sequence[Claim]
    tokens: int
