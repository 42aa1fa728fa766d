"""What a name says about its value."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from bot.redact.markers import GuessKind

NAME_WORDS = (b"pass", b"pw", b"secret", b"token", b"cred", b"key", b"auth")


class Strength(IntEnum):
    RELATED = 1
    """`token_id`: a long random value is hidden, but not reported."""
    POSSIBLE = 2
    """`stripe_key`: only a long random value is a credential."""
    LIKELY = 3
    """`token`: a value that is not made of words is one."""
    CERTAIN = 4
    """`db_password`: so are words that a person chose."""


class SecretName(NamedTuple):
    kind: GuessKind
    strength: Strength
    words: tuple[str, ...] = ()


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_HEAD = re.compile(
    r"(?P<before>[a-z]*?)(?P<head>pass(?:word|wd|phrase|code)?|pwd?|secret|token|cred(?:ential)?|key|auth(?:orization)?)"
    r"(?P<plural>s?)"
)
_OWNERS = re.compile(
    r"api|access|auth|app|private|secret|signing|encryption|master|client|licen[sc]e|jwt|session|webhook"
    r"|shared|hmac|consumer|refresh|bearer|bot|admin|subscription|account"
)
_JOINED_PASS = re.compile(r"|db|pg|my?sql|smtp|mail|ftp|user|admin|root|store|key|require|bind")
_NOT_SECRET = re.compile(
    r"existing|pull|public|pub|publishable|site|page|next|continuation|cancellation|[eb]os|pad|unk|cache"
    r"|primary|unique|foreign|sort|partition|idempotency|hashed|encrypted"
)
_ATTRIBUTES = re.compile(
    r"(?:name|id|ref|file|path|dir|url|uri|endpoint|host|field|label|header|param|type|kind|mode|method|class"
    r"|prefix|suffix|pattern|re|regexp?|format|length|len|size|count|min|max|ttl|timeout|expir\w+|error|message|msg"
    r"|text|title|hint|prompt|placeholder|description|hash(?:er)?|digest|algorithm|encoder|policy|provider|version"
    r"|address|arn|env|var|column|selector|template|scope|chars?|alphabet|fingerprint|alias|strategy)s?"
)


@lru_cache(maxsize=4096)
def secret_name(name: str) -> SecretName | None:
    words = tuple(word.lower() for word in _WORD.findall(name))
    if len(words) > 6 and len(name) < len(words) * 3.5:
        return None  # Base64 that happens to spell one of the words.
    for index in reversed(range(len(words))):
        if (found := _HEAD.fullmatch(words[index])) and not _part_of_a_word(found):
            owner = found["before"] or (words[index - 1] if index else "")
            strength = _strength(found["head"], owner, name)
            rest = words[index + 1 :]
            if _NOT_SECRET.fullmatch(owner) or (rest and _ATTRIBUTES.fullmatch(rest[-1])):
                strength = Strength.RELATED
            elif found["plural"] or rest not in ((), ("value",), ("base",)):
                strength = min(strength, Strength.POSSIBLE if found["head"] == "auth" else Strength.LIKELY)
            return SecretName("password" if found["head"][0] == "p" else "secret", strength, words)
    return None


def _part_of_a_word(found: re.Match[str]) -> bool:
    """Bypass, monkey and sacred name no secret; dbpass and apikey do."""
    if found["head"] in ("pass", "pw", "cred"):
        return not _JOINED_PASS.fullmatch(found["before"])
    return found["head"] == "key" and bool(found["before"]) and not _OWNERS.match(found["before"])


def _strength(head: str, owner: str, name: str) -> Strength:
    if head in ("pass", "pw"):
        return Strength.CERTAIN if _JOINED_PASS.fullmatch(owner) or name.isupper() else Strength.LIKELY
    if head.startswith("p"):
        return Strength.CERTAIN
    if head.startswith(("auth", "cred")):
        return Strength.LIKELY
    if head == "secret" and owner in ("auth", "admin") and not name.isupper():
        return Strength.LIKELY  # In a manifest or a chart this is the name of a Secret.
    if (owner, head) == ("session", "key"):
        return Strength.LIKELY  # Usually a key into the session.
    if _OWNERS.fullmatch(owner) or (head == "secret" and name.isupper()):
        return Strength.CERTAIN
    if head != "key":
        return Strength.LIKELY
    if owner in ("password", "token"):
        return Strength.LIKELY
    return Strength.POSSIBLE if owner or name.isupper() else Strength.RELATED
