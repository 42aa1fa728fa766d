"""Replace credentials with a marker, keeping every line where it was.

Each pattern starts at a fixed word and its repeats are bounded or possessive, so time is linear.
"""

import re
from collections.abc import Callable
from functools import partial

from bot.diffs.private_keys import redact_private_keys

_MARKER = re.compile(r"\[REDACTED:([a-z0-9-]{1,40})\]")


def _token(prefix: str, rest: str) -> re.Pattern[str]:
    # The look-behind follows the prefix so that the engine can skip ahead to it. An escaped
    # newline in JSON and an encoded = in a URL end in a word character, but still come before a token.
    start = rf"(?:(?<![A-Za-z0-9]{prefix})|(?<=\\[nrt]{prefix})|(?<=%[23][0-9A-F]{prefix}))"
    return re.compile(f"(?P<value>{prefix}{start}{rest})", re.ASCII)


def _after(lead: str, value: str) -> re.Pattern[str]:
    return re.compile(f"{lead}(?P<value>{value})", re.ASCII)


_FORMATS = (
    ("aws-access-key", _token("A[KSBC][IC]A", r"[A-Z0-9]{16}(?![A-Za-z0-9])")),
    ("github-token", _token("gh[pousr]_", r"[A-Za-z0-9]{20,}+")),
    ("github-token", _token("github_pat_", r"\w{22,}+")),
    ("gitlab-token", _token("gl", r"(?:pat|dt|rt|ptt|cbt|oas|soat|ft|agent)-[\w-]{20,}+(?:\.[\w-]++){0,2}")),
    ("slack-token", _token("xox", r"(?:e\.xox)?[abeprsocd]-(?=[A-Za-z-]{0,40}\d)[A-Za-z0-9%-]{10,}+")),
    ("slack-token", _token("xapp-", r"\d-[A-Za-z0-9-]{10,}+")),
    ("slack-webhook", _after(r"hooks\.slack\.com\\?/[a-z]{7,9}\\?/", r"[A-Z0-9](?:[\w/]|\\/){20,}+")),
    ("discord-webhook", _after(r"discord(?:app)?\.com/api/webhooks/", r"\d{6,24}/[\w-]{30,}+")),
    ("groq-key", _token("gsk_", r"[A-Za-z0-9]{20,}+")),
    ("anthropic-key", _token("sk-ant-", r"[\w-]{20,}+")),
    ("openai-key", _token("sk-", r"(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}+|[A-Za-z0-9]{32,}+)")),
    ("stripe-key", _token("[sr]k_", r"(?:live|test|prod)_[A-Za-z0-9]{16,}+")),
    ("stripe-key", _token("whsec_", r"[A-Za-z0-9+/]{24,}+=*")),
    ("google-key", _token("AIza", r"[\w-]{30,}+")),
    ("google-key", _token("GOCSPX-", r"[\w-]{20,}+")),
    ("google-key", _token(r"ya29\.", r"[\w.-]{20,}+")),
    ("npm-token", _token("npm_", r"[A-Za-z0-9]{30,}+")),
    ("pypi-token", _token("pypi-Ag", r"[\w-]{30,}+")),
    ("huggingface-token", _token("hf_", r"[A-Za-z0-9]{30,}+")),
    ("sendgrid-key", _token(r"SG\.", r"[\w-]{16,64}+\.[\w-]{16,}+")),
    ("twilio-key", _token("SK", r"[0-9a-f]{32}(?![A-Za-z0-9])")),
    ("digitalocean-token", _token("do[opr]_v1_", r"[0-9a-f]{40,}+")),
    ("shopify-token", _token("shp", r"(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}+")),
    ("docker-token", _token("dckr_pat_", r"[\w-]{20,}+")),
    ("vault-token", _token(r"hv[sb]\.", r"(?=[A-Za-z_-]{0,90}\d)[\w-]{24,}+")),
    ("age-key", _token("AGE-SECRET-KEY-1", r"[A-Z0-9]{50,}+")),
    ("jwt", _token("eyJ", r"(?<!_eyJ)(?<![\w-]-eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w.-]{8,}+")),
    ("azure-key", _after(r"(?:AccountKey|SharedAccessKey)=", r"[A-Za-z0-9+/]{20,}+=*")),
    ("azure-key", _after(r"sig=(?<=[?&;]sig=)", r"[A-Za-z0-9%+/]{40,}+=*")),
)
_STAND_IN = re.compile(r"[xX]{8}[^A-Za-z0-9]*$|EXAMPLE$|(?i:[-_]your[-_]|[-_]here$|placeholder)")

_URL_PASSWORD = _after(r"://[^\s:/@\"'<>\[]{0,100}+:", r"[^\s/\"'<>]{1,200}(?=@[\w\[${])")
_HEADERS = [
    _after(f"{scheme} {{1,4}}", r"[\w.~+/-]{12,}+=*")
    for scheme in ("Bearer", "bearer", "Basic", r"ion\"?: \"?(?:[Tt]oken|basic)")
]

_NAME_STARTS = [re.compile(word) for word in (b"pass", b"pwd", b"secret", b"token", b"credential", b"key")]
_SECRET_KEYS = (
    "api",
    "access",
    "auth",
    "app",
    "private",
    "signing",
    "encryption",
    "master",
    "client",
    "license",
)
_NAME = (
    r"(?P<name>pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|key)"
    r"(?:[_-]?(?:key|base|value|prod|production|staging|dev|live|old|new|\d{1,2})){0,2}+"
)
_QUOTED = r"""[bru]?(?P<quote>\\?["'`])(?P<value>(?:(?!(?P=quote))[^\n]){4,2000}+)(?P=quote)"""
_BARE = r"""(?P<value>[^\s"'`,;&<>(){}\[\]\\]{6,4000}+)(?![(\[{<])"""
_ASSIGN = (
    r"""(?:\\?["'])?\]?(?:(?::[ ]?&?|[ ])(?:str|string|bytes|Final|Final\[str\]|Optional\[str\])(?=[ ]?=))?"""
    r"(?P<operator>[ \t]{0,40}+(?::=|=>|=(?!=)|:(?!:))[ \t]{0,40}+)"
)
_NAMED_QUOTED = re.compile(_NAME + _ASSIGN + _QUOTED, re.IGNORECASE)
_NAMED_BARE = re.compile(_NAME + _ASSIGN + _BARE, re.IGNORECASE)
# An XML element, a Kubernetes variable, the default of a look-up, a command-line flag, a sentence.
_NAMED_LOOSELY = re.compile(
    _NAME + r"""(?:>|["']?\r?\n[-+ \t]{1,40}+value:[ ]["']?|["'],[ ]?["']|[ ](?:is[ ])?["'`]?)"""
    r"""(?P<value>[^\s"'`,;<>(){}\[\]\\]{7,4000}+)(?![(\[{])""",
    re.IGNORECASE,
)

_PLACEHOLDER = re.compile(
    r"REDACTED|\$\{|\$\(|\{\{|#\{|<%|%\(|^%s$|^%\w+%$|^\$[A-Za-z_]+$|^\$[A-Z_0-9]+$|\{[\w.]*\}|^\{.*\}$|^<.*>$"
    r"|\*\*\*|\.\.\.|…|^(?:\.{0,2}|~)/[\w.-]+(?:/[\w.-]+)*$(?<![A-Za-z0-9]{20})|^[a-z]{2,12}://|^arn:|^ENC\["
    r"|^\$(?:2[aby]|argon2\w*|[156])\$|^(?:sha\d+|md5|pbkdf2\w*|scrypt)[-:$]|^(?:env|vault|file):|^os\.environ|^!\w+$"
    r"|(?i:example|change[-_]?(?:me|it|this)|placeholder|dummy|xxxx|replace[-_]?me|not[-_]?a?[-_]?real"
    r"|(?<![a-z0-9])(?:your|fake|sample|todo|mock|test(?:ing)?)(?![a-z0-9])|^(?:your|test|fake))"
)
_ORDINARY = re.compile(
    r"(?i:pass(?:word|wd)?\d?|secret|string|required.*|optional|undefined|none|null|true|false|hidden"
    r"|boolean|disabled|enabled|inherit|include|default|unknown|invalid|incorrect|same-origin)"
)
_WORDS = re.compile(r"[_@:$-]{0,2}(?:[A-Z]?[a-z]{2,20}+|[A-Z]{2,20}+|[_.:/-]|(?<=[a-z])\d{1,3}(?=[_.]))++\d?")
_SEVERAL_WORDS = re.compile(r"[_.:/-]|[a-z][A-Z]")
_ABOUT_SECRETS = re.compile(r"(?i)pass|pwd|secret|token|key|cred")
_REFERENCE = re.compile(r"[*&!@$]?[A-Za-z_]\w{0,30}(?:(?:\??\.|::|->)[A-Za-z_]\w{0,40})+[!:.]?")


def redact(text: str) -> str:
    text = redact_private_keys(text)
    for kind, pattern in _FORMATS:
        text = pattern.sub(partial(_replace, _unless_stand_in, kind), text)
    text = _URL_PASSWORD.sub(partial(_replace, _in_url, "url-password"), text)
    for header in _HEADERS:
        text = header.sub(partial(_replace, _in_header, "authorization"), text)
    return _redact_named(text)


def redactions(text: str) -> list[str]:
    """The kinds of the markers in redacted text, in order."""
    return _MARKER.findall(text)


def has_secret(text: str) -> bool:
    return redact(text) != text


def _replace(is_secret: Callable[[re.Match[str]], bool], kind: str, match: re.Match[str]) -> str:
    if not is_secret(match):
        return match[0]
    start, end = match.span("value")
    return f"{match.string[match.start() : start]}[REDACTED:{kind}]{match.string[end : match.end()]}"


def _redact_named(text: str) -> str:
    """Values that only their name gives away."""
    # A case-blind scan of the whole text is slow. This copy has one byte for each character.
    lowered = text.encode("ascii", errors="replace").lower()
    parts, done = [], 0
    for start in sorted(found.start() for word in _NAME_STARTS for found in word.finditer(lowered)):
        for pattern, is_secret in _NAMED if start >= done else ():
            if (match := pattern.match(text, start)) and is_secret(match):
                kind = "password" if _is_password(match) else "secret"
                parts += [text[done : match.start("value")], f"[REDACTED:{kind}]"]
                done = match.end("value")
                break
    return "".join(parts) + text[done:]


def _is_password(match: re.Match[str]) -> bool:
    return match["name"].lower().startswith(("pass", "pwd"))


def _unless_stand_in(match: re.Match[str]) -> bool:
    return not _STAND_IN.search(match["value"])


def _is_placeholder(value: str) -> bool:
    return bool(len(set(value)) < 3 or _ORDINARY.fullmatch(value) or _PLACEHOLDER.search(value))


def _is_name(value: str) -> bool:
    """Words joined as an identifier, a header or a path joins them."""
    return bool(_WORDS.fullmatch(value) and _SEVERAL_WORDS.search(value))


def _looks_random(value: str) -> bool:
    if not value.isascii() or _is_name(value):
        return False
    if any(map(str.isdigit, value)):
        return len(value) >= 16 or (
            len(value) >= 7 and not value.startswith("#") and any(map(str.isalpha, value))
        )
    return len(value) >= 16 and not _WORDS.fullmatch(value)


def _in_url(match: re.Match[str]) -> bool:
    # postgres:postgres and guest:guest are what every tutorial and test database uses.
    same_as_user = match[0] == f"://{match['value']}:{match['value']}"
    return (
        not same_as_user
        and not _is_placeholder(match["value"])
        and match["value"] not in ("pwd", "PASSWORD", "token", "TOKEN")
    )


def _in_header(match: re.Match[str]) -> bool:
    value = match["value"]
    return not _is_placeholder(value) and (value.endswith("=") or _looks_random(value))


def _names_a_secret(match: re.Match[str]) -> bool:
    """`pass` ends bypass and compass, and some tokens are only cursors or pieces of text."""
    before = match.string[max(0, match.start() - 16) : match.start()].lower()
    name = match["name"].lower()
    if name == "pass":
        return not before[-1:].isalpha() or match["name"] == "Pass" or before.endswith("db")
    if name == "key":
        return before.rstrip("_-").endswith(_SECRET_KEYS)
    cursors = (
        "page",
        "next",
        "continuation",
        "eos",
        "bos",
        "pad",
        "unk",
        "publickey",
        "cancellation",
        "change",
    )
    return name != "token" or not before.rstrip("_-").endswith(cursors)


def _quoted(match: re.Match[str]) -> bool:
    value, name = match["value"], match["name"].lower()
    if not _names_a_secret(match) or _is_placeholder(value):
        return False
    if any(map(str.isspace, value)):
        # A phrase after a colon is nearly always a label or a message.
        spoken = "=" in match["operator"] and name in ("password", "passphrase")
        return spoken and bool(re.fullmatch(r"[a-z0-9]+( [a-z0-9]+){3,}", value)) and "pass" not in value
    if _is_password(match) or name == "secret":
        label = value.isalpha() and (value.istitle() or not value.isascii())
        names_one = _is_name(value) and (_ABOUT_SECRETS.search(value) or "." in value)
        if "=" in match["operator"] and re.match(r"(?i)(super|top|my|very)[-_]?secret", value):
            return True
        return len(value) >= 6 and not label and not names_one and not value.endswith(":")
    return _looks_random(value)


def _bare(match: re.Match[str]) -> bool:
    value = match["value"]
    if not _names_a_secret(match) or _is_placeholder(value) or _REFERENCE.fullmatch(value):
        return False
    rest = match.string[match.end() : match.end() + 2]
    ends_line = rest[:1] in ("", "\n", "\r") or rest == " #"
    named = len(value) < 32 and _ABOUT_SECRETS.search(value) and not ends_line
    if value.isidentifier() and (named or (rest[:1] in (",", ")") and len(value) < 20)):
        return False
    if _looks_random(value):
        return True
    # A plain word is a value in .env and YAML, but a variable or a type in code.
    if not ends_line or not (_is_password(match) or match["name"].lower() == "secret"):
        return False
    if match["operator"] == "=" and match["name"].isupper():
        return not (_is_name(value) and _ABOUT_SECRETS.search(value))
    return match["operator"] == ": " and len(value) >= 8 and value.islower() and not _is_name(value)


def _loose(match: re.Match[str]) -> bool:
    value = match["value"].rstrip(".:?")
    if not _names_a_secret(match) or _is_placeholder(value) or _REFERENCE.fullmatch(value):
        return False
    if "=" in value.rstrip("=") or not any(map(str.isdigit, value)):
        return False
    lead = match.string[match.end("name") : match.start("value")]
    spoken = lead.startswith(" ") and not match.string.endswith("--", 0, match.start())
    explicit = not spoken or (_is_password(match) and lead != " ")
    return _looks_random(value) and (explicit or len(value) >= 20)


_NAMED = (
    (_NAMED_QUOTED, _quoted),
    (_NAMED_BARE, _bare),
    (_NAMED_LOOSELY, _loose),
)
