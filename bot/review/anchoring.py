"""Finding the lines that a model's claim quotes, among those that it was shown."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from bot.review.findings import squeeze
from bot.review.model_pass.batches import Batch, Piece
from bot.review.model_pass.claims import Claim
from bot.review.work import FileWork

_PREFIX = re.compile(r"^\s*\d*\s*[-+]|^\s*\d+\s")
_MIN_FRAGMENT = 4
_CHARACTERS_PER_SLIP = 20
_WHOLE, _FRAGMENT, _MISCOPIED = range(3)


@dataclass(frozen=True, slots=True)
class Anchor:
    piece: Piece
    at: int
    stop: int | None
    """Where the quoted lines end. None unless they are all on the new side, one after another."""
    is_fragment: bool


def locate(claim: Claim, batch: Batch) -> Anchor | None:
    """The quoted line, nearest to the claimed number. The quote wins when the two disagree."""
    quoted = [line for line in (claim.quote or "").strip("`").split("\n") if line.strip()]
    targets = _named(claim.path, batch.supplied)
    pieces = [piece for piece in batch.pieces if piece.target in targets]
    best = (
        min(_candidates(claim, quoted[0], pieces), key=lambda each: each[0], default=None) if quoted else None
    )
    if best is None:
        return None
    _, fit, piece, at = best
    return Anchor(piece, at, _stop(piece, at, quoted[1:]), fit == _FRAGMENT)


def _candidates(
    claim: Claim, quote: str, pieces: list[Piece]
) -> Iterator[tuple[tuple[int, ...], int, Piece, int]]:
    for piece in pieces:
        for at in range(piece.start, piece.stop):
            line = piece.target.lines[at]
            distance = abs(((line.old if line.mark == "-" else line.number) or 0) - (claim.line or 0))
            fit = _fit(quote, line.text, may_slip=distance <= 1)
            if fit is not None:
                yield (fit == _MISCOPIED, distance > 0, fit, "+ -".index(line.mark), distance), fit, piece, at


def _fit(quote: str, text: str, *, may_slip: bool) -> int | None:
    """A slip of a character or so is forgiven only where the line number vouches for the quote."""
    code, forms = squeeze(text), {squeeze(quote), squeeze(_PREFIX.sub("", quote))} - {""}
    if code in forms:
        return _WHOLE
    forms = {form for form in forms if len(form) >= _MIN_FRAGMENT}
    if any(form in code for form in forms):
        return _FRAGMENT
    for form in forms if may_slip and len(code) < 1000 else ():
        same = sum(
            block.size for block in SequenceMatcher(None, form, code, autojunk=False).get_matching_blocks()
        )
        if max(len(form), len(code)) - same <= 1 + len(code) // _CHARACTERS_PER_SLIP:
            return _MISCOPIED
    return None


def _stop(piece: Piece, at: int, rest: list[str]) -> int | None:
    lines = piece.target.lines
    following = [
        row for row in range(at + 1, piece.stop) if lines[row].mark != "-" and lines[row].text.strip()
    ]
    rows = [at, *following[: len(rest)]]
    fits = (_fit(quote, lines[row].text, may_slip=False) for quote, row in zip(rest, rows[1:], strict=False))
    whole = len(rows) > len(rest) and all(fit == _WHOLE for fit in fits)
    return rows[-1] + 1 if whole and lines[at].mark != "-" else None


def _named(path: str | None, targets: Collection[FileWork]) -> list[FileWork]:
    name = (path or "").strip().strip('"').removeprefix("./")
    for spelling in (name, re.sub(r"^[ab]/", "", name)):
        if exact := [target for target in targets if target.file.path == spelling]:
            return exact
    # Whatever the model calls a file with no name, the finding gets no path.
    nameless = [target for target in targets if target.file.path is None]
    shortened = [target for target in targets if (target.file.path or "").endswith(f"/{name}")]
    return shortened if len(shortened) == 1 else nameless
