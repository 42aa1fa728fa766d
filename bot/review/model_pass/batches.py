"""One request to the model: the code in it, what is sent beside the code, and its text."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from bot.memory.records import Memory
from bot.model.tokens import estimate_tokens
from bot.review.context.gather import ContextSnippet
from bot.review.findings import Finding, short_hash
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


def pieces_of(target: FileWork) -> Iterator[Piece]:
    """One for each hunk."""
    seen, origin = Counter[str](), 0
    for index, hunk in enumerate(target.file.hunks):
        content = short_hash(target.file.path, *(line.mark + line.text for line in hunk.lines))
        seen[content] += 1
        stop = origin + len(hunk.lines)
        yield Piece(target, f"{content}:{seen[content]}", index, origin, origin, stop)
        origin = stop


@dataclass(slots=True)
class Batch:
    pieces: list[Piece] = field(default_factory=list)
    supplied: dict[FileWork, list[Memory]] = field(default_factory=dict)
    """For each file in it, those of `memories` that cover the file."""
    context: dict[ContextSnippet, FileWork] = field(default_factory=dict)
    memories: list[Memory] = field(default_factory=list)
    prose: Piece | None = None
    """The title, description and commit messages, which every request shows."""
    elsewhere: dict[FileWork, list[int]] = field(default_factory=dict)
    """Changed lines that are not in `pieces`, by position."""
    known: list[Finding] = field(default_factory=list)
    tokens: int = 0

    @property
    def read(self) -> list[Piece]:
        return list(dict.fromkeys(filter(None, [*self.pieces, self.prose])))

    def text(
        self,
        about: Sequence[str],
        muted_kinds: Sequence[str],
        excused: Mapping[str, Finding],
        *,
        numbers: bool = True,
    ) -> str:
        """The whole user message."""
        lines = []
        for target in (each for each in self.supplied if not each.is_prose):
            lines.append(prompt.file_heading(target.file))
            for piece in (piece for piece in self.pieces if piece.target is target):
                lines.append(piece.heading)
                lines += (prompt.code_line(line, numbers) for line in target.lines[piece.start : piece.stop])
            snippets = (snippet for snippet, owner in self.context.items() if owner is target)
            lines += (
                prompt.context_lines(s, numbers) for s in sorted(snippets, key=lambda s: (s.path, s.line))
            )
        for target, positions in self.elsewhere.items():
            lines.append(prompt.elsewhere_heading(target.file))
            lines += (prompt.elsewhere_line(target.lines[at]) for at in sorted(positions))
        lines += (prompt.known_entry(finding) for finding in self.known)
        in_order = sorted(self.memories, key=lambda memory: memory.number)
        entries = (prompt.memory_entry(memory, excused.get(memory.id)) for memory in in_order)
        return prompt.message(about, muted_kinds, entries, lines)


@dataclass(frozen=True, slots=True)
class BatchReply:
    batch: Batch
    claims: Sequence[Claim]
    tokens: int
