"""How a value is written next to its name. Most patterns match from the end of the name."""

import re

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
