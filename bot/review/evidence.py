"""The evidence check: a model's claim stands only on a line it was shown and memories it was given."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from bot.diffs.secrets import redact, redactions
from bot.kinds import KINDS, SEVERITIES
from bot.review.findings import Finding, squeeze
from bot.review.model_pass.packing import Batch, BatchReply, Piece
from bot.review.model_pass.prompt import Claim
from bot.review.work import FileWork

_MEMORY_ID = re.compile(r"\bM\d+\b")
_PRECEDENT = re.compile(
    r"\b(?:team(?:['’]s)?|our) (?:\w+ )?(?:conventions?|rules?|decisions?|polic(?:y|ies)|memory|guidelines?"
    r"|standards?|preferences?)\b"
    r"|\b(?:the team|this team|your team|we) (?:has |have |had |already |previously )*(?:decided|agreed)\b"
    r"|\b(?:past|previous|earlier|prior) incidents?\b|\b(?:previously|already) (?:agreed|decided)\b"
    r"|\bas (?:agreed|decided)\b",
    re.IGNORECASE,
)
_PREFIX = re.compile(r"^\s*\d*\s*\+|^\s*\d+\s")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_MIN_FRAGMENT = 4
_MAX_WORDS = 1500
_MAX_LESSON = 400


@dataclass(frozen=True, slots=True)
class Verified:
    piece: Piece
    at: int
    finding: Finding


@dataclass(frozen=True, slots=True)
class VerifiedReply:
    reply: BatchReply
    found: list[Verified]


def with_evidence(reply: BatchReply) -> VerifiedReply:
    return VerifiedReply(reply, [item for claim in reply.claims if (item := _verify(claim, reply.batch))])


def _verify(claim: Claim, batch: Batch) -> Verified | None:
    message, suggestion = _tidy(claim.message), _tidy(claim.suggestion)
    targets = _named(claim.path, batch.supplied)
    spot = _locate(claim, [piece for piece in batch.pieces if piece.target in targets])
    if spot is None or message is None:
        return None
    piece, at = spot
    code = "\n".join(line.text for line in piece.target.lines[piece.start : piece.stop])
    supplied = {memory.id for memory in batch.supplied[piece.target]}
    listed = [memory_id.strip().upper() for memory_id in claim.memory_ids or ()]
    # `M1` in a message may be a name in the code.
    own_names = set(_MEMORY_ID.findall(code)) - set(listed)
    mentioned = [name for name in _MEMORY_ID.findall(message) if name not in own_names]
    cited = tuple(dict.fromkeys(name for name in (*listed, *mentioned) if name in supplied))

    def invents(text: str) -> bool:
        return bool(
            set(_MEMORY_ID.findall(text)) - own_names - supplied or (not cited and _PRECEDENT.search(text))
        )

    if invents(message):
        return None
    lesson = _tidy(claim.lesson)
    kind, severity = (claim.kind or "").lower(), (claim.severity or "").lower()
    finding = Finding(
        kind=kind if kind in KINDS else "other",
        severity=next((known for known in SEVERITIES if known == severity), "medium"),
        message=message,
        suggestion=None if suggestion and invents(suggestion) else suggestion,
        # A lesson is shown whole before anyone accepts it, so one that cannot be is not offered.
        lesson=lesson
        if lesson and len(lesson) <= _MAX_LESSON and not (invents(lesson) or redactions(lesson))
        else None,
        memory_ids=cited,
    )
    return Verified(piece, at, finding)


def _tidy(text: str | None) -> str | None:
    return redact(_UNPRINTABLE.sub("", text or "")).strip()[:_MAX_WORDS] or None


def _named(path: str | None, targets: Collection[FileWork]) -> list[FileWork]:
    name = (path or "").strip().strip('"').removeprefix("./")
    for spelling in (name, re.sub(r"^[ab]/", "", name)):
        if exact := [target for target in targets if target.file.path == spelling]:
            return exact
    # Whatever the model calls a file with no name, the finding gets no path.
    nameless = [target for target in targets if target.file.path is None]
    shortened = [target for target in targets if (target.file.path or "").endswith(f"/{name}")]
    return shortened if len(shortened) == 1 else nameless


def _locate(claim: Claim, pieces: list[Piece]) -> tuple[Piece, int] | None:
    """The quoted line, nearest to the claimed number. The quote wins when the two disagree."""
    first = next((line for line in (claim.quote or "").strip("`").split("\n") if line.strip()), "")
    quotes = {squeeze(first), squeeze(_PREFIX.sub("", first))} - {""}
    best: tuple[tuple[bool, bool, bool, int], Piece, int] | None = None
    for piece in pieces:
        for at in range(piece.start, piece.stop):
            line = piece.target.lines[at]
            code = squeeze(line.text)
            whole = code in quotes
            if line.mark == "-" or not (whole or any(len(q) >= _MIN_FRAGMENT and q in code for q in quotes)):
                continue
            distance = abs((line.number or 0) - (claim.line or 0))
            score = (distance > 0, not whole, line.mark != "+", distance)
            if best is None or score < best[0]:
                best = (score, piece, at)
    return best and best[1:]
