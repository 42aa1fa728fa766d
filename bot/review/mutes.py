"""Which decision hides a finding, and the guard that keeps serious ones visible."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from bot.kinds import GUARDED_TOPICS, MUTABLE_KINDS
from bot.memory.records import Memory
from bot.review.findings import WAIVER, Finding, squeeze
from bot.review.guard import guarded_topic
from bot.review.work import Work

_STRING = re.compile("|".join(f"{quote}[^{quote}]*{quote}" for quote in "\"'`"))
_SECRET_NAME = re.compile(r"passw|secret|token(?!s|i[sz])|credential|(api|private).?key|card.?num|cvv", re.I)
_topic = lru_cache(maxsize=512)(guarded_topic)


def is_serious(finding: Finding) -> bool:
    """By severity, by label, or by its own words whatever the label."""
    return (
        finding.severity in ("high", "critical")
        or finding.kind in GUARDED_TOPICS
        or _topic(f"{finding.message}\n{finding.suggestion or ''}") is not None
        or (finding.kind == "logging" and _shows_a_secret(finding.quote))
    )


def _shows_a_secret(code: str) -> bool:
    """A check's message is the same for `print(count)` as for `print(password)`, so read the code."""
    values = _STRING.sub(lambda string: " ".join(re.findall(r"\{[^{}]*\}", string[0])), code)
    return bool(_SECRET_NAME.search(values))


def set_aside(work: Work, min_confidence: float, carried: list[Finding] | None = None) -> None:
    """Mark what a memory or a waiver hides, and what the model doubts. Nothing is thrown away.

    `carried` holds the findings of earlier reviews that stay open, and is changed in place.
    """
    candidates, citable = silencers(work), {key: m for key, m in work.memories.items() if m.guides}

    def judged(finding: Finding) -> Finding:
        if hider := hidden_by(finding, candidates, citable):
            return replace(finding, state="muted", muted_by=hider.id)
        if finding.waiver and not is_serious(finding):
            return replace(finding, state="muted", muted_by=WAIVER)
        # One that has a number was shown before, and a later doubt is no fix.
        always_shown = finding.severity in ("high", "critical") or finding.memory_ids or finding.number
        doubted = finding.confidence is not None and finding.confidence < min_confidence
        return replace(finding, state="doubtful") if doubted and not always_shown else finding

    for findings in (carried or [], *(each.findings for each in work.files)):
        findings[:] = map(judged, findings)


def silencers(work: Work) -> list[Memory]:
    """Of the memories that cover a review, those that can hide a finding."""
    return [
        memory
        for memory in work.memories.values()
        if memory.in_force
        and (
            # One that is about some code only holds there by its verdict, unless it came without one.
            (memory.type == "exception" and not (memory.code and memory.finding))
            or (memory.type == "mute" and memory.scope.repo == work.review.request.repo)
        )
    ]


def hidden_by(
    finding: Finding, candidates: Sequence[Memory], memories: Mapping[str, Memory]
) -> Memory | None:
    cited = [memories[memory_id] for memory_id in finding.memory_ids if memory_id in memories]
    for memory in candidates:
        hides = _mutes(memory, finding, cited) if memory.type == "mute" else _excuses(memory, finding, cited)
        if hides and memory.scope.covers_file(finding.path, finding.language):
            return None if is_serious(finding) else memory
    return None


def _mutes(mute: Memory, finding: Finding, cited: Sequence[Memory]) -> bool:
    return (
        finding.kind == mute.kind
        and finding.kind in MUTABLE_KINDS
        and not any(memory.type in ("convention", "incident") for memory in cited)
    )


def _excuses(exception: Memory, finding: Finding, cited: Sequence[Memory]) -> bool:
    if exception.code and squeeze(exception.code) != squeeze(finding.quote):
        return False
    if exception.rule:
        applies = exception.rule == finding.rule or any(map(exception.overrides, cited))
    elif exception.code:
        applies = exception.kind == finding.kind
    else:
        # Taught from nothing, it must name the check's code. Taught from a model's finding, it has a kind.
        applies = (
            finding.origin == "check" and exception.kind is None and _names(exception.text, finding, cited)
        )
    return applies and not any(_narrower(memory, exception) for memory in cited)


def _names(text: str, finding: Finding, cited: Sequence[Memory]) -> bool:
    """Whether the text names the memory that the check enforces, or the call that it flags."""
    owner = next((memory for memory in cited if memory.id == finding.rule and memory.check), None)
    code = (
        owner.check.pattern if owner and owner.check else " ".join(re.findall(r"`([^`]+)`", finding.message))
    )
    calls = re.findall(r"(?<![$\w.])[A-Za-z_][\w.]{2,}(?<!\.)(?=\(|\s|$)", code)
    names = [*(call for call in calls if call in finding.quote), *(memory.id for memory in cited)]
    return any(re.search(rf"(?<![\w.]){re.escape(name)}\b", text) for name in names)


def _narrower(memory: Memory, exception: Memory) -> bool:
    """A rule for a folder inside the exception's scope has the last word there."""
    inner, outer = memory.scope.paths, exception.scope.paths
    if not inner or inner == outer:
        return False
    return not outer or all(exception.scope.covers_file(glob, exception.scope.language) for glob in inner)
