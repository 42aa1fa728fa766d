"""Whether a value is left alone, hidden as a precaution, or reported."""

import re
from itertools import pairwise

from bot.diffs.secrets.markers import PRECAUTION, guess_marker
from bot.diffs.secrets.names import SecretName, Strength
from bot.diffs.secrets.source import FileTraits

_NOT_LITERAL = re.compile(
    r"REDACTED|\$\{|\$\(|\{\{|\{%|#\{|<%|%\(|\\\(|^%\w$|^%[\w.():]+%$|^\$[A-Za-z_]+$|^\$[A-Z_0-9]+$|^\$\w+[:.]\w+$"
    r"|\$[A-Z]+_[A-Z_]+|\{[\w.]*\}|^\{.*\}$|^<.*>$|^\[.*\]$|^&lt;|^__\w+__$|^@\w+@$|^\^.*\$$|\*\*\*|\.\.\.|…"
    r"|^(?:\.{0,2}|~)/[\w.-]+(?:/[\w.:-]+)*/?$(?<![A-Za-z0-9]{20})|^[a-z]{2,12}://|^arn:|^ENC[\[(]|^![a-z]+$"
    r"|^\$(?:2[aby]|argon2\w*|[156])\$|^(?:sha\d+|md5|pbkdf2\w*|scrypt)[-:$]|^(?:env|vault|file|classpath):"
    r"|^os\.environ|^#[0-9a-fA-F]{3,8}$|^[\^~<>=v]*\d+\.\d+[\w.*+-]*$|^--?[a-z][a-z-]*$|^\$ANSIBLE_VAULT"
)
_ORDINARY = re.compile(
    r"(?i)pass(?:word|wd)?\d?|pwd|secret|token|string|required.*|optional|undefined|none|null|true|false|hidden"
    r"|boolean|disabled|enabled|inherit|include|default|unknown|invalid|incorrect|same-origin|bearer|basic|write|read"
    r"|[bs]crypt|(?:sha|md|argon|base|aes|pbkdf|[hre]s|utf|oauth|ed|x|uuidv?|u?int|rsa)-?\d+(?:id|url)?(?:-[a-z]+)*"
    r"|\d+\+?-?[a-z]{0,10}s(?:-[a-z]+)*|\d+-[a-z-]+"
)
_STAND_IN = re.compile(
    r"(?i)example|change[-_]?(?:me|it|this)|placeholder|dummy|xxxx|replace[-_]?me|not[-_]?a?[-_]?real|abcdefg"
    r"|(?<![a-z0-9])(?:your|fake|sample|todo|mock|test(?:ing)?)(?![a-z0-9])|^(?:your|test|fake|mock)"
)
_PUBLIC = re.compile(r"0x[0-9a-fA-F]{40}|pk_(?:live|test)_\w+|[\w.+-]+@[a-z0-9-]+(?:\.[a-z]{2,})+")
_WORDS = re.compile(r"[_@:$-]{0,2}(?:[A-Z]?[a-z]++|[A-Z]++|[_.:/\[\]-]|(?<![0-9])\d{1,3}+(?=[_.:/-]))++\d{0,2}")
_JOINT = re.compile(r"[_.:/-]|[a-z][A-Z]")
_ABOUT_SECRETS = re.compile(r"(?i)pass|pwd|secret|token|key|cred|auth")
_BOAST = re.compile(r"(?i)(?:super|top|my|very)[-_]?secret")
_SENTENCE = re.compile(r"(?i)\b(?:an?|the|is|are|be|must|should|not|no|to|of|for|or|and|your?)\b|[.:!?,]( |$)")
_LONG = 20


def marker_for(value: str, name: SecretName, file: FileTraits, *, may_be_label: bool = False) -> str | None:
    """`may_be_label`: the syntax is also how a table of messages is written."""
    if len(value) < 4 or len(set(value)) < 3 or _ORDINARY.fullmatch(value) or _NOT_LITERAL.search(value):
        return None
    phrase = any(map(str.isspace, value))
    words = phrase or is_words(value)
    if words and (name.strength < Strength.LIKELY or _STAND_IN.search(value) or _describes(value, phrase)):
        return None
    if words:
        if name.strength < Strength.CERTAIN and (phrase or len(value) < 8):
            return None
        label = file.translations or not value.isascii() or (may_be_label and value[0].isupper())
        reported = not label and not file.examples and _chosen(value, name, phrase)
    elif len(value) < {Strength.CERTAIN: 4, Strength.LIKELY: 7}.get(name.strength, _LONG):
        return None
    else:
        reported = _generated(value, name, file)
    return guess_marker(name.kind, value) if reported else PRECAUTION


def is_words(value: str) -> bool:
    """One word, or several joined as an identifier, a header or a path joins them."""
    if not value.isascii():
        return not any(map(str.isdigit, value))
    if not _WORDS.fullmatch(value) or (value[-1].isdigit() and not _JOINT.search(value)):
        return False
    # Random letters change case about every other place, far more often than camel case does.
    humps = sum(left.islower() and right.isupper() for left, right in pairwise(value))
    return humps < 3 or humps * 5.5 < len(value) or not re.search("[a-z][A-Z]{2}", value)


def _describes(value: str, phrase: bool) -> bool:
    """A message, or the name of a field, a variable or a setting."""
    if phrase:
        return bool(_ABOUT_SECRETS.search(value) or _SENTENCE.search(value) or len(value) > 80)
    if _BOAST.match(value) or not _JOINT.search(value):
        return value.endswith(":")
    return bool(_ABOUT_SECRETS.search(value) or "." in value or "/" in value or value.isupper())


def _chosen(value: str, name: SecretName, phrase: bool) -> bool:
    if phrase:
        return value.islower() and value.count(" ") >= 2
    if name.strength == Strength.CERTAIN:
        return len(value) >= (6 if name.kind == "password" else 12) and value.lower() not in name.words
    return value.islower() and len(value) >= (12 if name.kind == "password" else 24) and "_" not in value


def _generated(value: str, name: SecretName, file: FileTraits) -> bool:
    if name.strength == Strength.RELATED or _STAND_IN.search(value) or _PUBLIC.fullmatch(value):
        return False
    if file.examples or file.translations:
        return len(value) >= 12 and value.isascii() and not _ABOUT_SECRETS.search(value)
    if name.kind == "password":
        return len(value) >= 6
    return len(value) >= (16 if value.isdigit() else 8)
