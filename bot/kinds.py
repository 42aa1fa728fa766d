"""The shared vocabulary for findings, verdicts and memories."""

from typing import Literal, get_args

Severity = Literal["low", "medium", "high", "critical"]
Voice = Literal["strict", "pragmatic", "security"]
MemoryType = Literal["convention", "incident", "preference", "exception", "decision", "mute"]
Reason = Literal[
    "false_positive", "too_obvious", "performance_not_critical", "not_relevant", "security_concern", "other"
]
Use = Literal["review", "talk", "learn", "cues", "audit", "try"]
"""What a request to the model is for."""

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
VOICES: tuple[Voice, ...] = get_args(Voice)

MUTABLE_KINDS = (
    "docstring", "comment", "typo", "naming", "formatting", "unused-code", "magic-number",
    "type-hint", "logging", "duplication", "simplify", "i18n", "testing", "performance",
)  # fmt: skip
GUARDED_TOPICS = ("security", "auth", "secrets", "payments", "idempotency", "data-loss", "concurrency")
PROTECTED_KINDS = ("bug", "error-handling", "validation", *GUARDED_TOPICS, "other")
KINDS = (*PROTECTED_KINDS, *MUTABLE_KINDS)


def rank(severity: Severity) -> int:
    return SEVERITIES.index(severity)
