"""Whether a value is left alone, hidden as a precaution, or reported."""

import re
from itertools import pairwise

from bot.redact.markers import PRECAUTION, guess_marker
from bot.redact.names import SecretName, Strength
from bot.redact.source import FileTraits

_NOT_LITERAL = re.compile(
    # Templates and variables.
    r"REDACTED|^\$[{(]|[$#]\{[^{}]{0,200}+\}|\$\([\w ./-]{2,200}+(?:\)|$)|\{\{|\{% |<%|[%\\]\([\w.]++\)|^%\w$"
    r"|^%[\w.():]+%$|^\$[A-Za-z_]+$|^\$[A-Z_0-9]+$|^\$\w+[:.]\w+$|\$[A-Z]+_[A-Z_]+|\{\$?[\w.]*\}|^__\w+__$|^@\w+@$"
    # Blanks to fill in, and patterns.
    r"|^\{.*\}$|^<.*>$|^\[.*\]$|&lt;|^\^.*\$$|\[a-z|\[\\[sdw]|\w\(\)$|\*\*\*|\.\.\.|…"
    # Where the secret is kept.
    r"|^(?:\.{0,2}|~)/[\w.-]+(?:/[\w.:-]+)*/?$(?<![A-Za-z0-9]{20})|^[a-z]{2,12}://|^os\.environ|^![a-z]+$"
    r"|^(?:arn|env|vault|file|classpath|secret):"
    # Hashed or encrypted already.
    r"|^ENC[\[(]|^\$ANSIBLE_VAULT|^\$(?:2[aby]|argon2\w*|[156])\$|^(?:sha\d+|md5|pbkdf2\w*|scrypt)[-:$]"
    # A colour, a version, a flag.
    r"|^#[0-9a-fA-F]{3,8}$|^[\^~<>=v]*\d{1,3}\.\d{1,3}(?:[.-][\w.*+-]{1,16})?$|^--?[a-z][a-z-]*$"
)
_ORDINARY = re.compile(
    r"(?i)\d?pass(?:word|wd)?\d?|pwd|secret|token|string|required.*|optional|undefined|none|null|true|false|hidden"
    r"|boolean|disabled|enabled|inherit|include|default|unknown|invalid|incorrect|same-origin|bearer|basic|write|read"
    r"|[bs]crypt|(?:sha|md|argon|base|aes|pbkdf|[hre]s|utf|oauth|ed|x|uuidv?|u?int|rsa)-?\d+(?:id|url)?(?:-[a-z]+)*"
    r"|\d+\+?-?[a-z]{0,10}s(?:-[a-z]+)*|\d+-[a-z-]+"
)
_STAND_IN = re.compile(
    r"(?i)example|change[-_]?(?:me|it|this)|placeholder|dummy|xxxx|replace[-_]?me|not[-_]?a?[-_]?real"
    r"|(?<![a-z0-9])(?:your|fake|sample|todo|mock|test(?:ing)?)(?![a-z0-9])|^(?:your|test|fake|mock)"
    r"|^not?[-_]|^(?:my|some)[a-z]{0,12}(?:password|key|token)$"
)
_PUBLIC = re.compile(r"0x[0-9a-fA-F]{40}|pk_(?:live|test)_\w+|[\w.+-]+@[a-z0-9-]+(?:\.[a-z]{2,})+")
_WORDS = re.compile(
    r"[_@:$#?.-]{0,2}(?:(?<![A-Za-z0-9])[A-Za-z]\d\d?[A-Za-z](?=[_.:/-])"
    r"|[A-Z]?[a-z]++|[A-Z]++|[_.:/\[\]-]|(?<![0-9])\d{1,3}+(?=[_.:/-]))++\d{0,2}"
)
_JOINT = re.compile(r"[_.:/-]|[a-z][A-Z]")
_ABOUT_SECRETS = re.compile(r"(?i)pass|pwd|secret|token|key|cred|auth")
_BOAST = re.compile(r"(?i)(?:super|top|my|very)[-_]?secret")
_SENTENCE = re.compile(
    r"(?i)\b(?:an?|the|is|are|be|must|should|not|no|to|of|for|or|and|your?)\b|[.:!?,]( |$)"
)
_RUN = re.compile(r"[a-z]+|[A-Z]+|[0-9]+")
_SYLLABLES = re.compile(r"[A-Z]?(?=[a-z]{0,2}[aeiou])[a-z]{3,}")
_LONG = 20


def marker_for(value: str, name: SecretName, file: FileTraits, *, may_be_label: bool = False) -> str | None:
    """`may_be_label`: the syntax is also how a table of messages is written."""
    if len(value) < 4 or len(set(value)) < 3 or _ORDINARY.fullmatch(value) or _NOT_LITERAL.search(value):
        return None
    if any(map(str.isspace, value)):
        hidden, reported = _phrase(value, name, file)
    elif is_words(value):
        hidden, reported = _words(value, name, file, may_be_label)
    else:
        hidden = len(value) >= {Strength.CERTAIN: 4, Strength.LIKELY: 7}.get(name.strength, _LONG)
        reported = _generated(value, name, file)
    if not hidden:
        return None
    return guess_marker(name.kind, value) if reported else PRECAUTION


def is_words(value: str) -> bool:
    """One word, or several joined as an identifier, a header or a path joins them."""
    if not value.isascii():
        return not any(map(str.isdigit, value))
    if not _WORDS.fullmatch(value) or (value[-1].isdigit() and not _JOINT.search(value)):
        return False
    # Random letters change case about every other place, far more often than camel case does.
    humps = sum(left.islower() and right.isupper() for left, right in pairwise(value))
    return (
        humps < 3
        or humps * 5.5 < len(value)
        or (humps * 4 < len(value) and not re.search("[a-z][A-Z]{2}", value))
    )


def is_random(value: str) -> bool:
    """Capitals, small letters and digits, changing places too often for a name, a format or a digest."""
    if _NOT_LITERAL.search(value) or _STAND_IN.search(value) or _PUBLIC.fullmatch(value):
        return False
    is_mixed = all(re.search(kind, value) for kind in ("[a-z]", "[A-Z]", "[0-9]"))
    in_words = sum(map(len, _SYLLABLES.findall(value))) + 2 * len(re.findall(r"[^A-Za-z0-9+=]", value))
    return is_mixed and len(_RUN.findall(value)) * 2.5 >= len(value) and in_words * 3 < len(value)


def _phrase(value: str, name: SecretName, file: FileTraits) -> tuple[bool, bool]:
    """Whether to hide it, and whether to report it. A passphrase has none of a message's grammar."""
    message = file.translations or len(value) > 80 or _ABOUT_SECRETS.search(value) or _SENTENCE.search(value)
    several = value.isascii() and value.islower() and value.count(" ") >= 2
    return name.strength == Strength.CERTAIN and not message, several and not file.examples


def _words(value: str, name: SecretName, file: FileTraits, may_be_label: bool) -> tuple[bool, bool]:
    """Whether to hide it, and whether to report it."""
    certain, lettered = name.strength == Strength.CERTAIN, not any(map(str.isdigit, value))
    if not certain and (name.strength < Strength.LIKELY or len(value) < 8):
        return False, False
    about = bool(_ABOUT_SECRETS.search(value))
    if _STAND_IN.search(value):
        return certain and not (about and _JOINT.search(value)) and len(value) > 8, False
    constant = value.isupper() and "_" in value and about
    names_something = _JOINT.search(value) and (about or value.isupper() or re.search("[./]", value))
    if constant or (names_something and not _BOAST.match(value) and (lettered or not certain)):
        # In code a short name is a field or a variable, and the reviewer needs to see which.
        field = value.isidentifier() and (value.isupper() or value.count("_") < 2)
        return certain and (file.syntax == "config" or not field), False
    titled = lettered and value[0].isupper() and len(_JOINT.findall(value)) < 2
    label = (
        not value.isascii() or value.endswith(":") or (may_be_label and titled and file.syntax != "config")
    )
    if label or file.translations or file.examples or value.lower() in name.words:
        return True, False
    if certain:
        return True, len(value) >= 8
    if name.kind == "secret":
        return True, value.isalpha() and value.islower() and len(value) >= 16
    return True, value.islower() and "_" not in value and len(value) >= 12


def _generated(value: str, name: SecretName, file: FileTraits) -> bool:
    if name.strength == Strength.RELATED or _STAND_IN.search(value) or _PUBLIC.fullmatch(value):
        return False
    if file.examples or file.translations:
        return len(value) >= 16 and value.isascii() and not _ABOUT_SECRETS.search(value)
    if name.kind in ("password", "url-password"):
        return len(value) >= 6
    return len(value) >= (16 if value.isdigit() else 8)
