"""Token counts without a tokenizer, which would have to be downloaded."""

import json
import math
import re
from typing import Any

_SYMBOL = r"[!-/:-@\[-`{-~]"
# Roughly where gpt-oss's tokenizer cuts. A single space joins the piece after it, unless that is a number.
_PIECE = re.compile(
    r"[A-Z]?[a-z]{1,8}|[A-Z]{1,3}|[0-9]{1,3}|" + _SYMBOL + r"{1,2}\n?|\s{2,16}|\s(?=[0-9])|[\x00-\x1f\x7f]"
)
# Hashes, base64, minified names and runs of symbols are in no vocabulary, and cost more than their pieces.
_RARE = re.compile(r"[b-df-hj-np-tv-xz]{4}|[B-DF-HJ-NP-TV-XZ]{3}|[a-z][A-Z](?![a-z]{2})|" + _SYMBOL + "{4}")
_NO_WORD = re.compile(r"[a-z]{20}|[0-9a-f]{20}")
# Tokens for a character: alphabets such as Cyrillic, scripts such as Chinese, and emoji.
_SCRIPTS = (("[\u0080-\u07ff]", 0.6), ("[\u0800-\uffff]", 1.1), ("[\U00010000-\U0010ffff]", 3.0))
# The chat template's own header and role markers.
_FRAME = 80


def estimate_tokens(text: str) -> int:
    """A little above the true count for code, and never below a quarter of the length."""
    pieces: float = _count(_PIECE, text) + _count(_RARE, text) + 6 * _count(_NO_WORD, text)
    if not text.isascii():
        pieces += sum(cost * _count(re.compile(script), text) for script, cost in _SCRIPTS)
    return math.ceil(max(pieces, len(text) / 4))


def estimate_prompt(system: str, user: str, schema: dict[str, Any]) -> int:
    """What a request costs before any output."""
    compact = json.dumps(schema, separators=(",", ":"))
    return estimate_tokens(system) + estimate_tokens(user) + estimate_tokens(compact) + _FRAME


def _count(pattern: re.Pattern[str], text: str) -> int:
    return pattern.subn("", text)[1]
