"""The evidence check: a model's claim stands only on a line it was shown and memories it was given."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from bot.kinds import KINDS, SEVERITIES
from bot.redact import redact
from bot.review.checking import graded
from bot.review.findings import Finding, squeeze
from bot.review.model_pass.batches import Batch, BatchReply, Piece
from bot.review.model_pass.prompt import Claim
from bot.review.work import FileWork
from bot.text import without_controls

_PREFIX = re.compile(r"^\s*\d*\s*[-+]|^\s*\d+\s")
_MIN_FRAGMENT = 4
_CHARACTERS_PER_SLIP = 20
_WHOLE, _FRAGMENT, _MISCOPIED = range(3)
_PROSE_LABEL = re.compile(r'^(?:Title|Description|Commit messages?): \[?|^"|"\]?$')
_MEMORY_ID = re.compile(r"\bM\d+\b")
CLAIMS_PRECEDENT = re.compile(
    r"\b(?:team(?:['’]s)?|our) (?:\w+ )?(?:conventions?|rules?|decisions?|polic(?:y|ies)|memory|guidelines?"
    r"|standards?|preferences?)\b"
    r"|\b(?:the team|this team|your team|we) (?:has |have |had |already |previously )*(?:decided|agreed)\b"
    r"|\b(?:past|previous|earlier|prior) incidents?\b|\b(?:previously|already) (?:agreed|decided)\b"
    r"|\bas (?:agreed|decided)\b",
    re.IGNORECASE,
)
_MAX_TEXT = 1500
_MAX_LESSON = 400
_MAX_REPLACEMENT = 2000


@dataclass(frozen=True, slots=True)
class Anchor:
    piece: Piece
    at: int
    stop: int | None
    """Where the quoted lines end. None unless they are all on the new side, one after another."""
    is_fragment: bool


def locate(claim: Claim, batch: Batch) -> Anchor | None:
    """The quoted line, nearest to the claimed number. The quote wins when the two disagree."""
    quote, code = (claim.quote or "").strip("`"), [p for p in batch.pieces if not p.target.is_prose]
    targets = _named(claim.path, {piece.target for piece in code})
    anchor = _anchor(claim, quote, [piece for piece in code if piece.target in targets])
    if anchor or not batch.prose:
        return anchor
    # The description was shown as JSON, and may be copied with its label, quotation marks and escapes.
    bare = _PROSE_LABEL.sub("", _PROSE_LABEL.sub("", quote)).replace("\\n", "\n").replace('\\"', '"')
    unnumbered = claim.model_copy(update={"line": -9})
    anchor = _anchor(unnumbered, quote, [batch.prose]) or _anchor(unnumbered, bare, [batch.prose])
    return None if anchor and anchor.is_fragment and targets and claim.path else anchor


def _anchor(claim: Claim, quote: str, pieces: list[Piece]) -> Anchor | None:
    quoted = [line for line in quote.split("\n") if line.strip()]
    candidates = _candidates(claim, quoted[0], pieces) if quoted else ()
    if (best := min(candidates, key=lambda each: each[0], default=None)) is None:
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


@dataclass(frozen=True, slots=True)
class Verified:
    piece: Piece
    span: range
    finding: Finding

    def add_to_its_file(self) -> None:
        target, at, cited = self.piece.target, self.span[0], self.finding.memory_ids
        # Every request shows the description, so several replies may report one breach in it.
        if not (
            target.is_prose and any(cited == s.finding.memory_ids for s in target.modelled if s.at == at)
        ):
            target.modelled.append(target.spot(self.finding, at, self.span))


@dataclass(frozen=True, slots=True)
class VerifiedReply:
    reply: BatchReply
    found: list[Verified]


class Citations:
    """Which of the supplied memories a model's text rests on, and whether it invents one."""

    def __init__(self, text: str, listed: Iterable[str] | None, supplied: Collection[str], code: str) -> None:
        """`listed` are the ids that the model gave beside the text, and `code` is what it was shown."""
        self.listed = [memory_id.strip().upper() for memory_id in listed or ()]
        # `M1` in the text may be a name in the code.
        own_names = set(_MEMORY_ID.findall(code)) - set(self.listed)
        mentioned = [name for name in _MEMORY_ID.findall(text) if name not in own_names]
        self.cited = tuple(dict.fromkeys(name for name in (*self.listed, *mentioned) if name in supplied))
        self._allowed = own_names.union(supplied)

    def invents(self, text: str) -> bool:
        """It names a memory that was not supplied, or claims a team decision and cites none."""
        names_another = not self._allowed.issuperset(_MEMORY_ID.findall(text))
        return names_another or bool(not self.cited and CLAIMS_PRECEDENT.search(text))


def with_evidence(reply: BatchReply) -> VerifiedReply:
    return VerifiedReply(reply, [item for claim in reply.claims if (item := _verify(claim, reply.batch))])


def _verify(claim: Claim, batch: Batch) -> Verified | None:
    message, suggestion = tidy(claim.message), tidy(claim.suggestion)
    anchor = locate(claim, batch)
    if anchor is None or message is None:
        return None
    piece, at = anchor.piece, anchor.at
    code = "\n".join(line.text for line in piece.target.lines[piece.start : piece.stop])
    supplied = {memory.id: memory for memory in batch.supplied[piece.target]}
    citations = Citations(message, claim.memory_ids, supplied, code)
    cited, invents = citations.cited, citations.invents
    # The breach of a rule in a file that the rule does not cover is no breach.
    is_out_of_scope = not cited and any(memory.id in citations.listed for memory in batch.memories)
    if is_out_of_scope or invents(message):
        return None
    lesson, fix = tidy(claim.lesson), None if piece.target.is_prose else _replacement(claim, anchor)
    kind, severity = (claim.kind or "").lower(), (claim.severity or "").lower()
    finding = Finding(
        kind=kind if kind in KINDS else "other",
        severity=next((known for known in SEVERITIES if known == severity), "medium"),
        message=message,
        suggestion=None if suggestion and invents(suggestion) else suggestion,
        # A lesson is shown whole before anyone accepts it, so one that cannot be is not offered.
        lesson=lesson
        if lesson and len(lesson) <= _MAX_LESSON and not (invents(lesson) or "[REDACTED:" in lesson)
        else None,
        memory_ids=cited,
        confidence=claim.confidence,
        replacement=None if fix and invents(fix) else fix,
    )
    span = range(at, anchor.stop if finding.replacement and anchor.stop else at + 1)
    return Verified(piece, span, graded(finding, supplied))


def _replacement(claim: Claim, anchor: Anchor) -> str | None:
    """Only code that can take the place of whole lines, exactly as it is shown."""
    code = re.sub(r"\A\s*```\w*\n|\n?```\s*\Z", "", claim.replacement or "").strip("\n").rstrip()
    if not (code and anchor.stop) or len(code) > _MAX_REPLACEMENT or without_controls(code) != code:
        return None
    lines = anchor.piece.target.lines[anchor.at : anchor.stop]
    before = "\n".join(line.text for line in lines if line.mark != "-")
    likeness = [
        SequenceMatcher(None, squeeze(old), squeeze(code)).ratio() for old in (before, claim.quote or "")
    ]
    rewrites_the_fragment = anchor.is_fragment and likeness[0] <= likeness[1]
    holds_a_secret = "[REDACTED" in redact(code)
    return None if rewrites_the_fragment or holds_a_secret or before.strip() == code.strip() else code


def tidy(text: str | None, limit: int = _MAX_TEXT) -> str | None:
    """A model's words, safe to store and to show."""
    return redact(without_controls(text or "")).strip()[:limit] or None
