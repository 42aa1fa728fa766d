"""Credentials that their place gives away: in a URL, a header, a command or a call that signs in."""

import re
from collections.abc import Iterator

from bot.diffs.secrets.markers import PRECAUTION, Redaction
from bot.diffs.secrets.names import SecretName, Strength
from bot.diffs.secrets.source import SourceText
from bot.diffs.secrets.values import is_words, marker_for

_PASSWORD = SecretName("password", Strength.CERTAIN)
_IN_URL = SecretName("url-password", Strength.CERTAIN)
_IN_HEADER = SecretName("authorization", Strength.LIKELY)

# The rest of one command, over continued lines.
_OPTIONS = r"(?:[^\n|;]|(?<=[\\^`])\n|(?<=\\\r)\n){0,600}?(?<=[\s\"'])"
_GAP = r"""(?:["'],[ ]?|[ =])"""
_ARGUMENT = r"""(?P<quote>\\?["'])?%s(?P<value>(?(quote)[^"'\\\n]|[^\s"'`\\;|<>]){1,200}+)"""
_VALUE = _ARGUMENT % ""
_USER_AND_VALUE = _ARGUMENT % r"""(?P<user>[^\s:"']{0,100}+):["']?"""
_SECOND_ARGUMENT = r"""[^,()\n]{1,80}+,[-+\s]{0,80}+(?P<quote>["'])(?P<value>[^"'\n]{1,200}+)(?P=quote)"""

_PLACES = tuple(
    (name, re.compile(pattern))
    for name, pattern in (
        (_IN_URL, r"://(?P<user>[^\s:/\"'<>\[]{0,100}+):(?!\d+[/?])(?P<value>[^\s\"'<>]{1,200}?)@(?=[\w\[${][^\s@/\"']{0,200}+(?!@))"),
        (SecretName("url-password", Strength.POSSIBLE), r"://(?P<value>[\w-]{20,200}+)(?::(?:x-oauth-basic)?)?@"),
        (_IN_URL, r":(?<=\w:)(?P<value>[^\s:\"'@]{1,100}+)@(?:tcp|unix)\("),
        (_IN_URL, r"jdbc:oracle:\w{3,4}:(?P<user>\w{1,60})/(?P<value>[^\s\"'@]{1,100}+)@"),
        (_PASSWORD, rf"curl\b{_OPTIONS}(?:-[a-zA-Z]{{0,5}}[uU]|--(?:proxy-)?user){_GAP}?{_USER_AND_VALUE}"),
        # The hunk may start below the command's first line.
        (_PASSWORD, rf"\n[-+ ]?[ \t]{{1,40}}+(?:-u|--user)[ =]{_USER_AND_VALUE}"),
        (_PASSWORD, rf"http(?<!\whttp)s? {_OPTIONS}(?:-a|--auth){_GAP}{_USER_AND_VALUE}"),
        (_PASSWORD, rf"m(?:ysql|ariadb)[a-z-]{{0,8}} {_OPTIONS}-p{_VALUE}"),
        (_PASSWORD, rf"sshpass -p ?{_VALUE}"),
        (_PASSWORD, rf"login {_OPTIONS}-p{_GAP}{_VALUE}"),
        (_PASSWORD, rf"mongo(?:sh|dump|restore|export|import) {_OPTIONS}-p {_VALUE}"),
        (_PASSWORD, rf"redis-cli {_OPTIONS}-a {_VALUE}"),
        (_PASSWORD, rf"sqlcmd {_OPTIONS}-P ?{_VALUE}"),
        (_PASSWORD, rf"login (?P<user>\S{{1,100}}+)[-+\s]{{1,40}}+password {_VALUE}(?=\r?\n|$)"),
        (_PASSWORD, r"IDENTIFIED (?:WITH \w{1,40} )?BY ['\"](?P<value>[^'\"\n]{1,200}+)['\"]"),
        (_PASSWORD, r"identified (?:with \w{1,40} )?by '(?P<value>[^'\n]{1,200}+)'"),
        (_PASSWORD, rf"Auth(?:(?<=BasicAuth)|(?<=DigestAuth)|(?<=PasswordAuth)entication)\({_SECOND_ARGUMENT}"),
        (_PASSWORD, rf"auth(?: ?= ?|(?<=basic_auth))\({_SECOND_ARGUMENT}"),
        (_PASSWORD, rf"Credentials?\({_SECOND_ARGUMENT}"),
        (_PASSWORD, rf"\.login\({_SECOND_ARGUMENT}"),
        (_PASSWORD, rf"getConnection\([^,()\n]{{1,200}}+,{_SECOND_ARGUMENT}"),
    )
)  # fmt: skip
_HEADERS = [
    re.compile(rf"{scheme} {{1,4}}(?P<value>[\w.~+/-]{{12,}}+=*)", re.ASCII)
    for scheme in ("Bearer", "bearer", "Basic", r"ion[\"']?[:,] [\"']?(?:[Tt]oken|basic|Api-?[Kk]ey|Bot|SSWS)")
]


def login_values(source: SourceText) -> Iterator[Redaction]:
    for name, pattern in _PLACES:
        for found in pattern.finditer(source.text):
            # postgres:postgres and guest:guest are what every tutorial and test database uses.
            if found["value"] != found.groupdict().get("user"):
                yield from _judge(source, found, name)
    for header in _HEADERS:
        for found in header.finditer(source.text):
            if not is_words(found["value"].rstrip(".")):
                yield from _judge(source, found, _IN_HEADER)


def _judge(source: SourceText, found: re.Match[str], name: SecretName) -> Iterator[Redaction]:
    value = found["value"]
    marker = marker_for(value, name, source.file_at(found.start("value")))
    # No field is named in such a place, so `my-db-pass` is the password itself.
    if not marker and re.fullmatch(r"[a-z]+(?:[.-][a-z]+)+", value):
        marker = PRECAUTION
    if marker:
        yield Redaction(*found.span("value"), marker)
