"""The evidence check: a model's claim stands only on a line it was shown and memories it was given."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from bot.diffs.secrets import redact
from bot.kinds import KINDS, SEVERITIES
from bot.review.anchoring import Anchor, locate
from bot.review.findings import Finding, squeeze
from bot.review.model_pass.batches import Batch, BatchReply, Piece
from bot.review.model_pass.claims import Claim

_MEMORY_ID = re.compile(r"\bM\d+\b")
CLAIMS_PRECEDENT = re.compile(
    r"\b(?:team(?:['’]s)?|our) (?:\w+ )?(?:conventions?|rules?|decisions?|polic(?:y|ies)|memory|guidelines?"
    r"|standards?|preferences?)\b"
    r"|\b(?:the team|this team|your team|we) (?:has |have |had |already |previously )*(?:decided|agreed)\b"
    r"|\b(?:past|previous|earlier|prior) incidents?\b|\b(?:previously|already) (?:agreed|decided)\b"
    r"|\bas (?:agreed|decided)\b",
    re.IGNORECASE,
)
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_MAX_WORDS = 1500
_MAX_LESSON = 400
_MAX_REPLACEMENT = 2000


@dataclass(frozen=True, slots=True)
class Verified:
    piece: Piece
    span: range
    finding: Finding


@dataclass(frozen=True, slots=True)
class VerifiedReply:
    reply: BatchReply
    found: list[Verified]


def with_evidence(reply: BatchReply) -> VerifiedReply:
    return VerifiedReply(reply, [item for claim in reply.claims if (item := _verify(claim, reply.batch))])


def _verify(claim: Claim, batch: Batch) -> Verified | None:
    message, suggestion = _tidy(claim.message), _tidy(claim.suggestion)
    anchor = locate(claim, batch)
    if anchor is None or message is None:
        return None
    piece, at = anchor.piece, anchor.at
    code = "\n".join(line.text for line in piece.target.lines[piece.start : piece.stop])
    supplied = {memory.id for memory in batch.supplied[piece.target]}
    listed = [memory_id.strip().upper() for memory_id in claim.memory_ids or ()]
    # `M1` in a message may be a name in the code.
    own_names = set(_MEMORY_ID.findall(code)) - set(listed)
    mentioned = [name for name in _MEMORY_ID.findall(message) if name not in own_names]
    cited = tuple(dict.fromkeys(name for name in (*listed, *mentioned) if name in supplied))

    def invents(text: str) -> bool:
        return bool(
            set(_MEMORY_ID.findall(text)) - own_names - supplied
            or (not cited and CLAIMS_PRECEDENT.search(text))
        )

    if invents(message):
        return None
    lesson, fix = _tidy(claim.lesson), _replacement(claim, anchor)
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
    return Verified(piece, range(at, anchor.stop if finding.replacement and anchor.stop else at + 1), finding)


def _replacement(claim: Claim, anchor: Anchor) -> str | None:
    """Only code that can take the place of whole lines, exactly as it is shown."""
    code = re.sub(r"\A\s*```\w*\n|\n?```\s*\Z", "", claim.replacement or "").strip("\n").rstrip()
    if not (code and anchor.stop) or len(code) > _MAX_REPLACEMENT or UNPRINTABLE.search(code):
        return None
    lines = anchor.piece.target.lines[anchor.at : anchor.stop]
    before = "\n".join(line.text for line in lines if line.mark != "-")
    likeness = [
        SequenceMatcher(None, squeeze(old), squeeze(code)).ratio() for old in (before, claim.quote or "")
    ]
    rewrites_the_fragment = anchor.is_fragment and likeness[0] <= likeness[1]
    holds_a_secret = "[REDACTED" in redact(code)
    return None if rewrites_the_fragment or holds_a_secret or before.strip() == code.strip() else code


def _tidy(text: str | None) -> str | None:
    return redact(UNPRINTABLE.sub("", text or "")).strip()[:_MAX_WORDS] or None
