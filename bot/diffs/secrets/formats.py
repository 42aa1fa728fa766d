"""Credentials that their issuer made recognisable."""

import re
from functools import partial

from bot.diffs.secrets.markers import known_marker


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
