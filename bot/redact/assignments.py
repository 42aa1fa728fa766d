"""Values that only their name gives away, in the ways that code, configuration and people pair the two."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from bot.redact.markers import Redaction
from bot.redact.names import NAME_WORDS, SecretName, Strength, secret_name
from bot.redact.source import FileTraits, SourceText, nested_lines
from bot.redact.values import is_words, marker_for

# How a value is written next to its name. Most patterns match from the end of the name.


_REMARK = r"(?:#|//)[^\n]{0,200}+"
_BREAK = r"\\?\r?\n[-+]?[ \t]{0,120}+"
# Spaces, or a line break with any comments and the next line's diff mark and indent.
_GAP = rf"[ \t]{{0,80}}+(?:(?:{_REMARK})?{_BREAK}(?:{_REMARK}{_BREAK}){{0,3}}+)?+"
_NEXT_LINE = r"[ \t]{0,80}+\r?\n[-+]?[ \t]{0,120}+"
_CLOSE = r"""(?:\\?["'`])?\]?"""
_QUOTED = (
    r"""(?:[bfrulN@$]|u8)?(?P<quote>\"\"\"|'''|\\?["'`])"""
    r"""(?P<value>(?:(?<=\w)''(?=\w)|(?!(?P=quote))(?:\\.|[^\n])){0,8000}+)(?P=quote)"""
)
_TYPE = (
    r"(?:\??:[ ]?[&\w][\w\[\]<>|.?' ]{0,40}?"
    r"|[ ]{1,20}(?:string|As String|\[\]byte|N?VARCHAR2?\(\d+\))|\[\d*\]|[ ]\{[ a-z;]{4,30}\})?"
)
_OPERATOR = r"(?P<operator>[ \t]{0,40}+(?::=|=>|<-|(?:\?|\|\||\?\?)?=(?![=~])|:(?!:))[ \t]{0,40}+)"
_SCALAR = r"(?P<value>[^\s\"'`#|>&*!\[{](?:[^\s]|[ ](?=[^\s#])){0,8000}+)"
_BARE = r"""(?P<value>[^\s"'`,;&<>(){}\[\]\\]{1,8000}+)(?![(\[{<])"""
_VALUE_KEY = r"""["']?(?:android:)?(?:value|default|ParameterValue)["']?[ ]{0,20}+[:=][ ]{0,20}+"""
_OPEN, _SHUT = r"(?:<|&lt;)", r"(?:>|&gt;)"
_ELEMENT_TEXT = (
    rf"{_SHUT}{_GAP}(?:{_OPEN}(?:value|string){_SHUT})?(?:{_OPEN}!\[CDATA\[)?"
    rf"(?P<value>(?:(?!\]\]|&lt;/)[^<\r\n]){{1,8000}}+)(?:\]\]{_SHUT})?"
    rf"(?:{_NEXT_LINE}(?P<replaced>[^\s<]++))?{_GAP}{_OPEN}/"
)


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


ASSIGNED = _pattern(rf"{_CLOSE}{_TYPE}(?:{_NEXT_LINE}(?==))?{_OPERATOR}(?:\(|&\w+ |!!str )?{_GAP}{_QUOTED}")
ASSIGNED_BARE = _pattern(rf"{_CLOSE}{_OPERATOR}{_BARE}")
SETTING = _pattern(rf"{_CLOSE}{_OPERATOR}(?:&\w+ |!!str )?{_SCALAR}")
BLOCK = _pattern(r"""["']?:(?P<style>[ ]++[|>][-+\d]{0,2})?[ ]*+(?=\r?\n)""")
LONG_STRING = _pattern(
    rf"""{_CLOSE}{_TYPE}{_OPERATOR}(?:\"\"\"|'''|`|<<[-~]?\w+)\\?{_NEXT_LINE}(?P<value>[^\s"'`]++)(?=\r?\n|["'`])"""
)
CONVERTED = _pattern(
    rf"{_CLOSE}{_TYPE}{_OPERATOR}{_GAP}(?:(?:new )?(?P<callee>[\w.:\[\]]{{1,40}}+)\(|[\[{{]){_GAP}{_QUOTED}"
)
CALLED = _pattern(rf"\({_GAP}{_QUOTED}(?=(?:\.\w+\(\))?,?{_GAP}\))")
SECOND_ARGUMENT = _pattern(rf"""["'],{_GAP}(?:default ?= ?)?{_QUOTED}(?=,?{_GAP}\))""")
FALLBACK = _pattern(rf"""["']?[\])]?{_GAP}(?:\|\||\?\?|\?:|or |\.unwrap_or\(){_GAP}{_QUOTED}""")
SHELL_DEFAULT = _pattern(r":[-=]?(?P<value>[^\s{}?+][^\s{}]{0,200}+)\}")
COMPARED = _pattern(rf"{_CLOSE}(?:[ ]?[=!]==?[ ]?|\.equals\(){_QUOTED}")
ELEMENT = _pattern(rf"""(?:["']|{_OPEN}/(?:key|name))?(?:[ ][^<>\n]{{1,200}}?)?{_ELEMENT_TEXT}""")
VALUE_AFTER = _pattern(
    rf"""["']?(?:[ ]?\{{|,)?{_GAP}"""
    rf"""(?:[\w:]{{1,30}}+[ ]{{0,20}}+=[ ]?(?:"[^"\n]{{0,200}}+"|\w+){_GAP}){{0,3}}?"""
    rf"{_VALUE_KEY}(?:{_QUOTED}|(?P<bare>[^\s\"'|>][^\s,}}]{{0,8000}}+))"
)
VALUE_BEFORE = _pattern(
    rf"""(?:<[\w:.-]+\s[^<>]*?|-[ ]|\{{[-+\s]*+){_VALUE_KEY}(?:{_QUOTED}|(?P<bare>[^\s"']++)),?{_GAP}"""
    rf"""(?:\w+="[^"\n]*+"{_GAP})*?["']?(?:android:)?(?:name|key)["']?[ ]?[:=][ ]?["']?\Z"""
)
SPACED = _pattern(
    rf"""(?:["'],)?[ \t]{{1,40}}+(?:\\{_NEXT_LINE})?"""
    rf"""(?:{_QUOTED}|(?P<bare>[^\s"'`;|<>()\\-][^\s"'`;|<>()\\]*+))"""
)
SPOKEN = _pattern(
    r"""(?P<link>(?: (?:for|of|on|to)(?: [\w.-]{1,30}+){1,3}?)?(?: is(?: now)?:?| was|:)| to)?"""
    r"""[ ]["'`*]?(?P<value>[^\s"'`,;<>(){}\[\]\\=]{7,8000}+={0,2}+)(?![(\[{\w])"""
)
MORE_QUOTED = _pattern(rf"(?:[ ]?[+.\\]?{_NEXT_LINE}(?:[+.][ ])?|[ ]\+[ ]){_QUOTED}(?![ ]?[:=])")
OTHER_SIDE = _pattern(
    rf"""[^\n]{{0,4}}\n\+[ \t]++(?:{_VALUE_KEY})?(?:{_QUOTED}(?![ ]?[:=])|(?<=: )(?P<bare>\S++))"""
)
MORE_LINES = _pattern(rf"""{_NEXT_LINE}(?P<value>[^\s"'`]{{8,}}+)(?=\r?\n|["'`])""")

REFERENCE = re.compile(r"[*&!@$]?[A-Za-z_]\w{0,30}(?:(?:\??\.|::|->)[A-Za-z_]\w{0,40})+[!:.]?")
NAMED_BY = _pattern(r"""(?:name|key|variable)["']?[ ]{0,20}[:=]?[ ]{0,20}["']?\Z""")
STORES = _pattern(r"""(?:env|get|put|set|define|fetch|add|property|header|config)\w{0,20}\([-+\s]*+["']\Z""")
DIRECTIVE = re.compile(r"""(?:(?:^|[\s"'`\[])--?|\b(?:ENV|ARG|define|setx?|setenv|config set) +)\Z""")
COMMENT = re.compile(r"(?:^[-+]?|\s)(?:#|//|/?\*|--)\s")
# Not a selector, a format or an expression.
OPAQUE = re.compile(r"[\w+/-]++=*$|[^\d\[(]*+\d")
# Digits scattered among letters, as in no variable or number.
SCATTERED = re.compile(r"(?!0[xXb])(?=[\w+/=-]{10,}+$)(?:\D*+\d++(?=[A-Za-z])){2}")
INDENT_ONLY = re.compile(r"[-+]?\s*(?:- )?")
VALUE_BLOCK = _pattern(rf"""["']?{_NEXT_LINE}(?P<key>value):[ ]++[|>]""")
ITEM = re.compile(r"""(?P<dash>- )?["']?(?P<value>[^\s"':]++)["']?""")
CALL = re.compile(r"[\w.]++[(\[](?:.*[)\],;])?$")
NESTED_VALUE = _pattern(rf"""["']?:(?:[ ]\{{)?{_GAP}{_VALUE_KEY}(?:{_QUOTED}|(?P<bare>[^\s"'|>,}}]++))""")
NEXT_ARGUMENT = _pattern(rf"""["']?{_NEXT_LINE}-[ ](?:{_QUOTED}|(?P<bare>[^\s"'-]\S*+))""")
UP_TO_SEMICOLON = _pattern(r"""=(?P<value>[^\s;"'=][^\n;"'=]{0,100}+);""")
LISTED = re.compile(r"=[^=;&\n]*+[;&](?:amp;| )?\Z|\w\?\Z")
CONVERSION = _pattern(
    r"(?:string|As String|str|byte|some|secret|string::from|buffer\.from|secret::new|optional\.of)\Z"
)
NEXT_ITEM = _pattern(rf",{_GAP}{_QUOTED}")
IN_TAG = _pattern(rf"(?:{_OPEN}(?:\w+:)?|(?:key|name){_SHUT})\Z")
SQL_LEAD = _pattern(r"\b(?:user|role|login)\b.*\b(?:with|encrypted|login) \Z")
IN_RESOURCE_NAME = re.compile(r"arn:[\w:*${}-]++(?<=:)\Z")
# An adjective or a participle describes a password, as in "password: mandatory".
PLAIN_WORD = re.compile(r"[a-z-]{8,}+(?<!ed|ly|al|ic)(?<![ao]ry|ive|ble)(?<!less|text|case)")


_NAME_PART = re.compile(r"(?:\w|[.-](?=\w))*+", re.ASCII)
_LONGEST_NAME = 100
_MOST_LINES = 200


@dataclass(frozen=True, slots=True)
class _Mention:
    """One place where a secret is named."""

    source: SourceText
    start: int
    end: int
    name: SecretName
    file: FileTraits
    before: str

    @property
    def spelling(self) -> str:
        return self.source.text[self.start : self.end]

    def followed_by(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.source.text, self.end)

    def judge(
        self, spans: Iterable[tuple[int, int]], at_most: Strength = Strength.CERTAIN, *, label: bool = False
    ) -> list[Redaction]:
        name = self.name._replace(strength=min(self.name.strength, at_most))
        return [
            Redaction(start, end, marker)
            for start, end in spans
            if (marker := marker_for(self.source.text[start:end], name, self.file, may_be_label=label))
        ]

    def judge_unless_words(self, spans: Iterable[tuple[int, int]]) -> list[Redaction]:
        """For syntax in which words are usually something else, such as a look-up's key."""
        values = ((span, self.source.text[slice(*span)].rstrip(".,:")) for span in spans)
        opaque = (span for span, value in values if OPAQUE.match(value) and not is_words(value))
        return self.judge(opaque, Strength.LIKELY)

    @property
    def starts_line(self) -> bool:
        return bool(INDENT_ONLY.fullmatch(self.before.removesuffix("export ")))


def assigned_values(source: SourceText) -> Iterator[Redaction]:
    done = 0
    for mention in _mentions(source):
        for form in _FORMS if mention.start >= done else ():
            if found := form(mention):
                done = max(redaction.end for redaction in found)
                yield from found
                break


def _mentions(source: SourceText) -> Iterator[_Mention]:
    text, end = source.text, 0
    for position in source.positions(NAME_WORDS):
        if position < end:
            continue
        head = _NAME_PART.match(text[max(0, position - _LONGEST_NAME) : position][::-1])
        tail = _NAME_PART.match(text, position)
        start, end = position - (head.end() if head else 0), tail.end() if tail else position
        name = secret_name(text[start:end]) if end - start < _LONGEST_NAME else None
        if name and not text.endswith(("[REDACTED:", "://"), 0, start):
            before = source.line_before(start)
            if not IN_RESOURCE_NAME.search(before):
                yield _Mention(source, start, end, name, source.file_at(start), before)


def _span(found: re.Match[str]) -> tuple[int, int]:
    return found.span("value" if found["value"] is not None else "bare")


def _with_continuations(found: re.Match[str], *more: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    """A value, the lines that it runs on to, and the line that replaces it in a diff."""
    text = found.string
    patterns = (*more, OTHER_SIDE) if "\n-" in found[0] else more
    for _ in range(_MOST_LINES):
        yield _span(found)
        following = next((part for pattern in patterns if (part := pattern.match(text, found.end()))), None)
        if not following:
            return
        found = following


def _literal(mention: _Mention) -> list[Redaction]:
    """`name = "value"`, on one line or wrapped."""
    if found := mention.followed_by(LONG_STRING):
        return mention.judge(_with_continuations(found, MORE_LINES))
    found = mention.followed_by(ASSIGNED)
    if not found or _closes_a_string(mention, found):
        return []
    colon = found["operator"].strip() in (":", "=>")
    if colon and "\n" in found[0] and mention.source.text.startswith(":", found.end()):
        return []  # A nested key.
    if colon and mention.before.rstrip("\"' ").endswith(("?", "case")):
        return mention.judge_unless_words([_span(found)])
    return mention.judge(_with_continuations(found, MORE_QUOTED), label=colon)


def _closes_a_string(mention: _Mention, found: re.Match[str]) -> bool:
    """In `"token=" + value + "&"` the quote after the name ends a string."""
    quote = found["quote"]
    return mention.before.count(quote) % 2 == 1 and not found[0].startswith(quote)


def _call(mention: _Mention) -> list[Redaction]:
    """`setPassword("value")`, or `put("password", "value")`."""
    if found := mention.followed_by(CALLED):
        method = secret_name(mention.spelling.rpartition(".")[2])
        if method and (method.words[0] in ("set", "with") or len(method.words) == 1):
            return mention.judge(_with_continuations(found))
        return mention.judge_unless_words([_span(found)]) if method else []
    if found := mention.followed_by(SECOND_ARGUMENT):
        if STORES.search(mention.source.text, max(0, mention.start - 80), mention.start):
            return mention.judge([_span(found)], label=True)
        return mention.judge_unless_words([_span(found)])
    return []


def _expression(mention: _Mention) -> list[Redaction]:
    """A literal in a fallback, a conversion, a list or a comparison."""
    if found := mention.followed_by(FALLBACK):
        return mention.judge([_span(found)], label=True)
    if mention.before.endswith("${") and (found := mention.followed_by(SHELL_DEFAULT)):
        return mention.judge([_span(found)])
    if found := mention.followed_by(CONVERTED):
        if not found["callee"]:
            return mention.judge_unless_words(_with_continuations(found, NEXT_ITEM))
        if CONVERSION.search(found["callee"]) and not re.search("(?i)get|read", found["callee"]):
            return mention.judge([_span(found)], label=True)
    found = found or mention.followed_by(COMPARED)
    return mention.judge_unless_words([_span(found)]) if found else []


def _element(mention: _Mention) -> list[Redaction]:
    """The text of an XML element that its tag, an attribute or the element before it names."""
    tail = mention.before[-50:]
    by_attribute = bool(NAMED_BY.search(tail))
    if (by_attribute or IN_TAG.search(tail)) and (found := mention.followed_by(ELEMENT)):
        return mention.judge([found.span("value"), found.span("replaced")], label=by_attribute)
    return []


def _record(mention: _Mention) -> list[Redaction]:
    """A name and a value as two fields, in either order."""
    if not NAMED_BY.search(mention.before[-50:]):
        found = mention.followed_by(NESTED_VALUE)
        literal = found and not (found["bare"] and mention.file.syntax == "code")
        return mention.judge([_span(found)], label=True) if found and literal else []
    if found := VALUE_BEFORE.search(mention.source.text, max(0, mention.start - 400), mention.start):
        return mention.judge([_span(found)])
    if found := mention.followed_by(VALUE_AFTER):
        variable = found["bare"] and mention.file.syntax == "code"
        return [] if variable else mention.judge(_with_continuations(found))
    found = mention.followed_by(VALUE_BLOCK)
    return mention.judge(_nested(mention, found.start("key"))) if found else []


def _nested(mention: _Mention, key: int) -> Iterator[tuple[int, int]]:
    return islice(nested_lines(mention.source, key), _MOST_LINES)


def _block(mention: _Mention) -> list[Redaction]:
    """A YAML block scalar, or plain values on the lines below their key."""
    found = mention.followed_by(BLOCK)
    if not found or not INDENT_ONLY.fullmatch(mention.before.rstrip("\"'")):
        return []
    lines = _nested(mention, mention.start)
    if found["style"]:
        return mention.judge(lines, label=True)
    if mention.file.syntax == "code":
        return []
    matched = (ITEM.fullmatch(mention.source.text, *line) for line in lines)
    items = [item for item in takewhile(bool, matched) if item]
    spans = [item.span("value") for item in items]
    if mention.file.syntax == "config" and items and not items[0]["dash"]:
        return mention.judge(spans, label=True)
    return mention.judge_unless_words(
        span for span, item in zip(spans, items, strict=True) if not _is_code(item)
    )


def _is_code(found: re.Match[str]) -> bool:
    return bool(CALL.match(found["value"]) or REFERENCE.fullmatch(found["value"]))


def _setting(mention: _Mention) -> list[Redaction]:
    """A line of a configuration file, whose value may hold any character."""
    found = mention.file.syntax == "config" and mention.starts_line and mention.followed_by(SETTING)
    if not found or CALL.match(found["value"]):
        return []
    value = found["value"]
    # After `NAME=value` a shell reads a command; YAML and INI read to the end of the line.
    if found["operator"] == "=" or " " not in value:
        value = value.split()[0].rstrip(";,")
    start = found.start("value")
    return mention.judge([(start, start + len(value))], label=":" in found["operator"])


def _unquoted(mention: _Mention) -> list[Redaction]:
    """`name=value`, which is a literal in configuration and inside a string, but a variable in code."""
    found, before = mention.followed_by(ASSIGNED_BARE), mention.before
    if not found or _is_code(found) or before.endswith("${"):
        return []
    in_code, tight = mention.file.syntax == "code", found["operator"] == "="
    in_string = any(before.count(quote) % 2 for quote in "\"'`") and found[0][0] not in "\"'`"
    # A connection string or a query string, which may have begun on an earlier line.
    listed = tight and LISTED.search(before[-80:])
    if listed and ";" in listed[0] and (whole := mention.followed_by(UP_TO_SEMICOLON)):
        return mention.judge([_span(whole)])
    if listed or (tight and (before.endswith("-") or (in_code and in_string))):
        return mention.judge([_span(found)])
    if mention.file.syntax == "config" and (tight or before.rstrip().endswith(("{", ","))):
        return mention.judge([_span(found)], label=not tight)
    if in_code and not in_string and not COMMENT.search(before):
        # The string that holds this line may have begun above the hunk.
        return mention.judge_unless_words([_span(found)]) if SCATTERED.match(found["value"]) else []
    return _unquoted_in_prose(mention, found)


def _unquoted_in_prose(mention: _Mention, found: re.Match[str]) -> list[Redaction]:
    """Chat, documents and comments mix code, configuration and remarks."""
    value, rest = found["value"], mention.source.text[found.end() : found.end() + 2]
    if found["operator"] == "=" and mention.spelling.isupper() and not value.isupper():
        return mention.judge([_span(found)])
    if rest[:1] in (",", ")", ";") and value.isidentifier() and len(value) < 20:
        in_call = mention.before.count("(") > mention.before.count(")")
        return [] if in_call or ":" not in found["operator"] else mention.judge_unless_words([_span(found)])
    if not is_words(value.rstrip(".")):
        return mention.judge([_span(found)])
    whole_line = mention.starts_line and (rest[:1] in ("", "\n", "\r") or rest == " #")
    if whole_line and found["operator"] in (": ", "=") and PLAIN_WORD.fullmatch(value):
        return mention.judge([_span(found)]) if mention.name.strength == Strength.CERTAIN else []
    return []


def _argument(mention: _Mention) -> list[Redaction]:
    """`--password value`, `ENV PASSWORD value`, or a directive that has its line to itself."""
    if mention.before.endswith("--") and (found := mention.followed_by(NEXT_ARGUMENT)):
        return mention.judge([_span(found)])
    found = mention.followed_by(SPACED)
    if not found:
        return []
    before, spaced = mention.before, found[0][0] in " \t"
    flag = before.endswith("--") or (not mention.starts_line and DIRECTIVE.search(before[-20:]))
    ends_line = mention.source.text[found.end() : found.end() + 1] in ("", "\n", "\r", ";")
    directive = spaced and mention.starts_line and ends_line
    if not found["bare"]:
        sql = spaced and (mention.spelling == "PASSWORD" or SQL_LEAD.search(before))
        if _closes_a_string(mention, found) or not (spaced or flag):
            return []
        if flag or directive or sql:
            return mention.judge([_span(found)])
        # Otherwise "pass" may be a verb, and what it quotes a piece of code.
        return mention.judge_unless_words([_span(found)]) if found["value"].isalnum() else []
    if not spaced or (found["bare"].isupper() and is_words(found["bare"])):
        return []
    config = mention.file.syntax == "config"
    if config and (flag or directive):
        return mention.judge([_span(found)])
    # In prose the next word is no argument: "never pass --password directly".
    header = config and ends_line and "-" in mention.spelling and found["bare"].isalnum()
    return mention.judge_unless_words([_span(found)]) if flag or header else []


def _sentence(mention: _Mention) -> list[Redaction]:
    found = mention.followed_by(SPOKEN)
    if not found or (mention.file.syntax == "code" and not COMMENT.search(mention.before)):
        return []
    value = found["value"].rstrip(".:?*")
    if (
        is_words(value.rstrip("="))
        or _is_code(found)
        or (len(value) < 20 and not any(map(str.isdigit, value)))
    ):
        return []
    strength = Strength.LIKELY if found["link"] and mention.name.kind == "password" else Strength.POSSIBLE
    if mention.name.kind == "password" and not value.islower() and not value.isupper():
        strength = Strength.LIKELY
    return mention.judge([(found.start("value"), found.start("value") + len(value))], strength)


_FORMS = (_literal, _call, _expression, _element, _record, _block, _setting, _unquoted, _argument, _sentence)
