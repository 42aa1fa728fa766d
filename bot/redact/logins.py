"""Credentials that their place gives away: in a URL, a header, a command or a call that signs in."""

import re
from collections.abc import Iterator

from bot.redact.markers import PRECAUTION, Redaction
from bot.redact.names import SecretName, Strength
from bot.redact.source import SourceText
from bot.redact.values import is_random, is_words, marker_for

_PASSWORD = SecretName("password", Strength.CERTAIN)
_IN_URL = SecretName("url-password", Strength.CERTAIN)
_RANDOM = SecretName("secret", Strength.POSSIBLE)
_IN_HEADER = SecretName("authorization", Strength.LIKELY)

_GAP = r"""(?:["'],[ ]?|[ =])"""
_ARGUMENT = r"""(?P<quote>\\?["'])?%s(?P<value>(?(quote)[^"'\\\n]|[^\s"'`\\;|<>]){1,200}+)"""
_VALUE = _ARGUMENT % ""
_USER_AND_VALUE = _ARGUMENT % r"""(?P<user>[^\s:"']{0,100}+):["']?"""
_SECOND_ARGUMENT = (
    r"""[^,()\n]{1,80}+,[-+\s]{0,80}+(?P<quote>["'])(?P<value>(?:\\.|(?!(?P=quote)).){1,200}+)(?P=quote)"""
)


def _command(name: str) -> str:
    """A command and its words up to some option, over continued lines but not into its next use."""
    space = r"(?:[ \t]++|(?<=[\\^`])\r?\n)"
    return rf"""{name}(?:(?:(?!{name})[^\s|]){{0,300}}+{space}){{1,60}}?["']?"""


_USER = r"""(?P<user>[^\s:/"'<>\[]{0,100}+)"""
_LAST_AT = r"""@(?=[\w\[${][^\s@/"']{0,200}+(?!@))"""
_CURL = _command("curl")
_PATTERNS = {
    _IN_URL: (
        rf"""://{_USER}:(?!\d+[/?]|//)(?=[^\s@]{{1,200}}+@)(?P<value>[^\s"'<>]{{1,200}}?){_LAST_AT}""",
        r""":(?<=\w:)(?P<value>[^\s:"'@\]]{1,100}+)@(?:tcp|unix)\(""",
        rf"""jdbc:oracle:\w{{3,4}}:{_USER}/(?P<value>[^\s"'@]{{1,100}}+)@""",
    ),
    # A token in place of the user.
    _RANDOM: (
        r"://(?P<value>[\w-]{20,200}+)(?::(?:x-oauth-basic)?)?@",
        rf"""{_CURL}(?:-u|--user){_GAP}["']?(?P<value>[\w-]{{20,200}}+):(?:api_token|[xX])?[\s"']""",
    ),
    _PASSWORD: (
        rf"{_CURL}(?:-[a-zA-Z]{{0,5}}[uU]|--(?:proxy-)?user){_GAP}?{_USER_AND_VALUE}",
        # The hunk may start below the command's first line.
        rf"\n[-+ ]?[ \t]{{1,40}}+(?:-u|--user)[ =]{_USER_AND_VALUE}",
        rf"{_command('http(?=s? )')}(?:-a|--auth){_GAP}{_USER_AND_VALUE}",
        rf"{_command('m(?:ysql|ariadb)')}-p{_VALUE}",
        rf"{_command('login(?= )')}-p{_GAP}{_VALUE}",
        rf"{_command('mongo(?=sh|dump|restore|export|import)')}-p{_GAP}{_VALUE}",
        rf"{_command('redis-cli')}-a{_GAP}{_VALUE}",
        rf"{_command('sqlcmd')}-P ?{_VALUE}",
        rf"{_command('create secret')}--from-literal[ =][\"']?(?!user)[\w.-]{{1,100}}+={_VALUE}",
        rf"echo (?:-n )?{_VALUE}[\"']? ?\| ?[^\n|]{{1,200}}?--password-stdin",
        rf"sshpass -p ?{_VALUE}",
        rf"""echo {_USER_AND_VALUE}["']? ?\| ?(?:sudo )?chpasswd""",
        rf"htpasswd -\w{{0,3}}b\w{{0,3}} (?:[^\s|>&;]{{1,200}}+ (?![|>&;])){{1,4}}+{_VALUE}",
        rf"""ConvertTo-SecureString (?:-String )?(?=["']){_VALUE}""",
        rf"login {_USER}[-+\s]{{1,40}}+password {_VALUE}(?=\r?\n|$)",
        r"""IDENTIFIED (?:WITH \w{1,40} )?BY ['"](?P<value>[^'"\n]{1,200}+)['"]""",
        r"identified (?:with \w{1,40} )?by '(?P<value>[^'\n]{1,200}+)'",
        rf"Auth(?:(?<=BasicAuth)|(?<=DigestAuth)|(?<=PasswordAuth)entication)\({_SECOND_ARGUMENT}",
        rf"auth(?: ?= ?|(?<=basic_auth))\({_SECOND_ARGUMENT}",
        rf"Credentials?\({_SECOND_ARGUMENT}",
        rf"\.login\({_SECOND_ARGUMENT}",
        rf"getConnection\([^,()\n]{{1,200}}+,{_SECOND_ARGUMENT}",
    ),
}
_PLACES = [(name, re.compile(pattern)) for name, patterns in _PATTERNS.items() for pattern in patterns]
_HEADERS = [
    re.compile(rf"{scheme} {{1,4}}(?P<value>[\w.~+/-]{{12,}}+(?::\w{{12,}}+)?=*)", re.ASCII)
    for scheme in (
        "Bearer",
        "bearer",
        "Basic",
        r"ion[\"']?[:,] [\"']?(?:[Tt]oken|basic|Api-?[Kk]ey|Bot|SSWS)",
    )
]

_PGPASS_LINE = re.compile(r":(?:\d{1,5}|\*):[^\s:]{1,63}+:[^\s:]{1,63}+:(?P<value>[^\r\n]{1,200}+)")
_ARGUMENT_STRING = re.compile(
    r"""[(,][-+\s]{0,80}+b?(["'])(?P<value>[^\s"'\\]{12,200}+)\1(?=[-+\s]{0,80}+[,)])"""
)
_COOKIE = re.compile(r"""ookie["']?[:,] ?["']?[\w.-]{1,40}+=(?P<value>[\w%.+/=-]{16,2000}+)""")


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
    for found in _PGPASS_LINE.finditer(source.text):
        if "pgpass" in source.file_at(found.start()).path:
            yield from _judge(source, found, _PASSWORD)


def unnamed_values(source: SourceText) -> Iterator[Redaction]:
    """Random text that is passed to a call or as a cookie. It may be only an id, so it is not reported."""
    for pattern in (_ARGUMENT_STRING, _COOKIE):
        for found in pattern.finditer(source.text):
            if is_random(found["value"]) and not source.file_at(found.start("value")).examples:
                yield Redaction(*found.span("value"), PRECAUTION)


def _judge(source: SourceText, found: re.Match[str], name: SecretName) -> Iterator[Redaction]:
    # No field or variable is named in such a place, even in code.
    file = source.file_at(found.start("value"))._replace(syntax="config")
    if marker := marker_for(found["value"], name, file):
        yield Redaction(*found.span("value"), marker)
