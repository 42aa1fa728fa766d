"""Replace credentials with a marker, keeping every line where it was.

Hiding a value costs little and a false finding costs trust, so more is hidden than reported: see
`markers`. Each pattern starts at a fixed word and its repeats are bounded or possessive, so time is linear.
"""

from collections.abc import Iterable

from bot.redact.assignments import assigned_values
from bot.redact.formats import redact_formats, redact_private_keys
from bot.redact.kubernetes import secret_data
from bot.redact.logins import login_values, unnamed_values
from bot.redact.markers import Redaction, markers_in
from bot.redact.source import SourceText

__all__ = ["has_secret", "redact", "redactions"]


def redact(text: str, *, path: str | None = None) -> str:
    """`path` names the file when the text is all of one. A diff names its own files."""
    source = SourceText(redact_formats(redact_private_keys(text)), path)
    if found := [*login_values(source), *secret_data(source), *assigned_values(source)]:
        source = SourceText(_replaced(source, found), path)
    # Last, so that a string with a credential in it loses only that, and is reported.
    return _replaced(source, unnamed_values(source))


def _replaced(source: SourceText, found: Iterable[Redaction]) -> str:
    parts, done = [], 0
    for start, end, marker in sorted(found, key=lambda redaction: redaction.start):
        if start >= done:
            parts += [source.text[done:start], marker]
            done = end
    return "".join(parts) + source.text[done:]


def redactions(text: str) -> list[str]:
    """The kinds of credential that were taken out of this text, without values hidden as a precaution."""
    return [marker.kind for marker in markers_in(text)]


def has_secret(text: str) -> bool:
    """Whether the text still holds a known or a likely credential."""
    return bool(text) and redactions(redact(text)) != redactions(text)
