"""The marker that replaces a value, and whether it shows a known or only a likely credential.

- `[REDACTED:github-token]`: a known format.
- `[REDACTED:password-3fa]`: a guess, with the value's fingerprint. Older reviews store it without one.
- `[REDACTED:value]`: hidden as a precaution, and not reported.
"""

import re
from hashlib import sha256
from typing import Literal, NamedTuple, get_args

GuessKind = Literal["password", "secret", "url-password", "authorization"]

PRIVATE_KEY = "private-key"
PRECAUTION = "[REDACTED:value]"
MARKER = re.compile(r"\[REDACTED:([a-z0-9-]{1,40})\]")

_GUESS = re.compile(rf"({'|'.join(get_args(GuessKind))})(?:-([0-9a-f]+))?")
_TOO_LONG_TO_GUESS = 24


class Marker(NamedTuple):
    kind: str
    known: bool
    fingerprint: str | None = None


class Redaction(NamedTuple):
    start: int
    end: int
    marker: str


def known_marker(kind: str) -> str:
    return f"[REDACTED:{kind}]"


def guess_marker(kind: GuessKind, value: str) -> str:
    # The model and the ledger see this, and a whole hash would let a dictionary confirm a password.
    # One in 4,096 of all passwords shares these twelve bits, which still tell a repository's few apart.
    digits = 6 if len(value) >= _TOO_LONG_TO_GUESS else 3
    digest = sha256(b"precedent fingerprint " + value.encode(errors="replace")).hexdigest()
    return f"[REDACTED:{kind}-{digest[:digits]}]"


def markers_in(text: str) -> list[Marker]:
    """The markers that call for a finding, in order."""
    return [
        Marker(guess[1], False, guess[2]) if (guess := _GUESS.fullmatch(found[1])) else Marker(found[1], True)
        for found in MARKER.finditer(text)
        if found[0] != PRECAUTION
    ]
