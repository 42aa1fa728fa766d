"""Credentials that their issuer made recognisable."""

import re
from functools import partial

from bot.redact.markers import PRIVATE_KEY, guess_marker, known_marker

# Private keys span lines, and a hunk may show only the start, the middle or the end of one.


_MARKER = known_marker(PRIVATE_KEY)

_ARMOUR = re.compile(r"-----(BEGIN|END) ([A-Z0-9 ]{1,40})-----")
_INLINE = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
    r"(?:(?:\\+[nr]| )*+(?:Proc-Type|DEK-Info|Version): [\w,.-]++){0,3}+"
    r"(?:\\+[nr]| )*+[A-Za-z0-9+/]{16}(?:[A-Za-z0-9+/= ]|\\+[nr/])*+"
    r"(?:-----END [A-Z0-9 ]{1,40}-----)?"
)
# Git repeats the line before a hunk as its heading, so a heading can be a line of the key.
_LEAD = r"(?:@@ [-+0-9, ]{1,50} @@|[-+]{1,2}(?=[ \t])|[-+])?+"
_ALONE = re.compile(
    _LEAD + r"""(?:[ \t#*>+]|//[ ])*+(?:b?["'`])?([A-Za-z0-9+/=]++)(?:\\[nr]|["'`,;+)\\ \t\r])*+"""
)
_AMID = re.compile(_LEAD + r".*?(?<![A-Za-z0-9/])([A-Za-z0-9+/]{40,}+=*)")
_PADDING = re.compile(r"""[-+ \t"'#*>]*+(?:(?:Proc-Type|DEK-Info|Version|Comment): .*|\\n["' +,]*)?\r?""")
_FULL_WIDTH = re.compile(r"\n[-+ \t\"']{0,40}+[A-Za-z0-9+/]{63}")
_HEX = re.compile(r"[0-9a-fA-F]+")
# PEM wraps at 64 and OpenSSH at 70; one less when a leading + was taken for a diff marker.
_WIDTHS = (63, 64, 69, 70)
_UNLABELLED_RUN = 3


def redact_private_keys(text: str) -> str:
    if "PRIVATE KEY" not in text and not _FULL_WIDTH.search(text):
        return text
    lines = _INLINE.sub(_MARKER, text).split("\n")
    index = 0
    while index < len(lines):
        start = index
        while index < len(lines) and _material(lines[index], after_material=index > start):
            index += 1
        if index > start:
            _redact_run(lines, start, index)
        else:
            index += 1
    return "\n".join(lines)


def _material(line: str, *, after_material: bool) -> re.Match[str] | None:
    if len(line) < 16 and not after_material:
        return None
    if (alone := _ALONE.fullmatch(line)) and (after_material or len(alone[1]) >= 16):
        return alone
    return _AMID.match(line) if 40 <= len(line) <= 300 else None


def _redact_run(lines: list[str], start: int, end: int) -> None:
    """Redact these lines of base64 if their neighbours, or failing that their shape, show a private key."""
    before = start - 1
    while before > max(0, start - 6) and _PADDING.fullmatch(lines[before]):
        before -= 1
    edges = {
        index: armour
        for index, word in ((before, "BEGIN"), (end, "END"))
        if 0 <= index < len(lines) and (armour := _ARMOUR.search(lines[index])) and armour[1] == word
    }
    bodies = [_material(line, after_material=True) for line in lines[start:end]]
    private = {index: armour for index, armour in edges.items() if "PRIVATE KEY" in armour[2]}
    continued = before >= 0 and _MARKER in lines[before] and _full_lines(bodies) > 0
    if not private and not continued and (edges or _full_lines(bodies) < _UNLABELLED_RUN):
        return
    for index, armour in private.items():
        lines[index] = lines[index].replace(armour[0], _MARKER)
    for index, body in enumerate(bodies, start):
        if body:
            # With no armour in sight this may as well be the middle of a certificate.
            marker = _MARKER if private or continued else guess_marker("secret", body[1])
            lines[index] = lines[index][: body.start(1)] + marker + lines[index][body.end(1) :]


def _full_lines(bodies: list[re.Match[str] | None]) -> int:
    return sum(
        1
        for body in bodies
        if body and body.re is _ALONE and len(body[1]) in _WIDTHS and not _HEX.fullmatch(body[1])
    )


def _token(prefix: str, rest: str) -> re.Pattern[str]:
    # The look-behind follows the prefix so that the engine can skip ahead to it. An escaped
    # newline in JSON and an encoded = in a URL end in a word character, but still come before a token.
    start = rf"(?:(?<![A-Za-z0-9]{prefix})|(?<=\\[nrt]{prefix})|(?<=%[23][0-9A-F]{prefix}))"
    return re.compile(f"(?P<value>{prefix}{start}{rest})", re.ASCII)


def _after(lead: str, value: str) -> re.Pattern[str]:
    return re.compile(f"{lead}(?P<value>{value})", re.ASCII)


_FORMATS = (
    ("aws-access-key", _token("A[KSBC][IC]A", r"[A-Z0-9]{16}(?![A-Za-z0-9])")),
    ("github-token", _token("ghs_", r"[A-Za-z0-9]{1,40}+_[\w-]{8,600}+(?:\.[\w-]{8,}+){1,2}")),
    ("github-token", _token("gh[pousr]_", r"[A-Za-z0-9]{20,}+")),
    ("github-token", _token("github_pat_", r"\w{22,}+")),
    (
        "gitlab-token",
        _token("gl", r"(?:pat|dt|rt|ptt|cbt|oas|soat|ft|agent)-[\w-]{20,}+(?:(?:\.\w\w)?\.\w{7,}+)?"),
    ),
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
    ("google-key", _token(r"ya29\.", r"(?:\w\.)?[\w-]{20,}+(?:\.[\w-]{8,}+)*+")),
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
    # Inside a longer word, such as a file's name, the header is bounded so that no text is read twice.
    ("jwt", _token("eyJ", r"(?:(?<![\w-]eyJ)[\w-]{8,}+|[\w-]{8,200}+)(?:\.[\w-]{8,}+){2,4}")),
    ("azure-key", _after(r"(?:AccountKey|SharedAccessKey)=", r"[A-Za-z0-9+/]{20,}+=*")),
    ("azure-key", _after(r"sig=(?<=[?&;]sig=)", r"[A-Za-z0-9%+/]{40,}+=*")),
)
_STAND_IN = re.compile(r"[xX]{8}[^A-Za-z0-9]*$|EXAMPLE$|(?i:[-_]your[-_]|[-_]here$|placeholder)")


def redact_formats(text: str) -> str:
    for kind, pattern in _FORMATS:
        text = pattern.sub(partial(_replace, kind), text)
    return text


def _replace(kind: str, match: re.Match[str]) -> str:
    if _STAND_IN.search(match["value"]):
        return match[0]
    return match.string[match.start() : match.start("value")] + known_marker(kind)
