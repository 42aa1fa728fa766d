"""Tells code from strings and comments in text that may begin or end inside either."""

import keyword
import re
from dataclasses import dataclass
from functools import cache

SCRIPT_GRAMMARS = ("javascript", "typescript", "tsx")

_HASH_COMMENTS = ("python", "ruby", "bash", "elixir", "nix", "hcl")
_DASH_COMMENTS = ("lua", "haskell")
_CHARACTER_LITERALS = ("c", "cpp", "csharp", "go", "haskell", "java", "kotlin", "rust", "scala", "zig")
_TRIPLE_QUOTES = ("python", "java", "kotlin", "scala", "swift", "dart", "elixir", "csharp")

# Every alternative accepts a missing end, so that no stretch of text is scanned twice.
_DOUBLE = r'(?<!\\)"(?:[^"\\\n]|\\.)*+"?'
# After three letters, more than any string prefix has, a quote is an apostrophe.
_SINGLE = r"(?<![A-Za-z]{3})(?<!\\)'(?:[^'\\\n]|\\.)*+'?"
_CHARACTER = r"'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'"
_REGEX = r"(?:(?<=[=(,:!&|?\[])|(?<=return)) ?/(?![/*>])(?:[^/\\\n\[]|\\.|\[[^\]\n]{0,80}\]){1,200}+/"
_TEMPLATE_BODY = r"(?:\$\{(?:[^`{}]|`[^`]{0,400}`|\{[^`{}]{0,400}\}){0,400}+\}|[^`\\]|\\.?)*+"

_PLAIN_WORD = rf"(?!(?:{'|'.join([*keyword.kwlist, *keyword.softkwlist, 'type', 'print'])})\b)[A-Za-z]++"
_PROSE = re.compile(rf"\b{_PLAIN_WORD} {_PLAIN_WORD}\b|^ *(?:>>> |:\w|(?:Args|Returns|Examples?):$)", re.M)
_FOLLOWS_A_STRING = re.compile(r"\s*(?:[;,)\]}]|\.\w+\(|% |\+ )")
_LEADS_TO_A_STRING = re.compile(r"(?:[=(\[{,:+?]|=>|\breturn|\b[rbfuRBFU]{1,2})\s*$")
_TEMPLATE_TAG = re.compile(r"(?:[=(,:]|=>|\breturn|\bawait|\bdefault)\s*[\w.$]+(?:<\w+>|\(\w+\))?$")
_LEADS_TO_A_DOCSTRING = re.compile(r"(?:[=(\[{,+]|\)(?: *->.*)?:|\bclass \w+:)$")
_COMMENT_TAIL = re.compile(r"\*/[ \t}]*$", re.M)
_STARRED_LINES = re.compile(r"(?:[ \t]*\*(?:[ \t][^\n]*)?(?:\n|\Z))+")


@dataclass(frozen=True, slots=True)
class Skeleton:
    text: str
    """The code with each string shrunk to `""` and each comment removed."""
    unclosed: str
    """What would end the string or comment that the code stops in."""


def skeleton_of(code: str, grammar: str) -> Skeleton:
    unclosed = ""

    def shrink(token: re.Match[str]) -> str:
        nonlocal unclosed
        parts = token.groupdict()
        if parts.get("open") and not parts["close"]:
            unclosed = parts["open"]
        elif parts.get("block") and not parts["block_end"]:
            unclosed = "*/"
        return "" if parts["comment"] else '""'

    text = _tokens(grammar).sub(shrink, code)
    return Skeleton(text, unclosed)


def rows_inside_text(code: str, grammar: str) -> set[int]:
    """The lines, from 0, that begin inside a string or a comment."""
    rows: set[int] = set()
    row = position = 0
    for token in _tokens(grammar).finditer(code):
        if breaks := token[0].count("\n"):
            row += code.count("\n", position, token.start())
            rows.update(range(row + 1, row + breaks + 1))
            row, position = row + breaks, token.end()
    return rows


def without_leading_text(code: str, grammar: str) -> str:
    """Blanks the end of a string or comment that began above the code. Lines keep their places."""
    if grammar not in _HASH_COMMENTS + _DASH_COMMENTS and (end := _comment_end(code)):
        return "\n" * code.count("\n", 0, end) + code[end:]
    first = next((token for token in _tokens(grammar).finditer(code) if token.groupdict().get("open")), None)
    if first is None:
        all_docstring = grammar == "python" and _prose_lines(code) > 1
        return "\n" * code.count("\n") if all_docstring else code
    if not _closes_a_string(code, first, grammar):
        return code
    return _blank_through(code, first.end("open"))


def _blank_through(code: str, end: int) -> str:
    last_line = code[code.rfind("\n", 0, end) + 1 : end]
    indent = last_line[: len(last_line) - len(last_line.lstrip())]
    return "\n" * code.count("\n", 0, end) + indent + '""' + code[end:]


def _comment_end(code: str) -> int:
    tail = _COMMENT_TAIL.search(code)
    if tail and "/*" not in code[: tail.end()]:
        return tail.start() + 2
    starred = _STARRED_LINES.match(code)
    return starred.end() if starred else 0


def _closes_a_string(code: str, token: re.Match[str], grammar: str) -> bool:
    """A long string opens and closes with the same mark, so only its neighbours can tell which this is."""
    above, _, before = code[: token.start()].rpartition("\n")
    before = before[-200:]
    after = code[token.end("open") :].partition("\n")[0]
    if after.strip():
        return bool(_FOLLOWS_A_STRING.match(after)) and token["open"] not in after
    if before.strip():
        tagged = grammar in SCRIPT_GRAMMARS and _TEMPLATE_TAG.search(before)
        return not (tagged or _LEADS_TO_A_STRING.search(before))
    if grammar == "python":
        if_opening, if_closing = _prose_lines(code), _prose_lines(code[token.end("open") :])
        if if_opening != if_closing:
            return if_closing < if_opening
    return not _LEADS_TO_A_DOCSTRING.search(skeleton_of(above, grammar).text.rstrip()[-200:])


def _prose_lines(code: str) -> int:
    """How many lines would be English, not Python, if the text began outside a string."""
    return sum(1 for line in skeleton_of(code, "python").text.split("\n") if _PROSE.search(line))


@cache
def _tokens(grammar: str) -> re.Pattern[str]:
    if grammar in _HASH_COMMENTS:
        comment = r"#[^\n]*"
    elif grammar in _DASH_COMMENTS:
        comment = r"--[^\n]*"
    else:
        comment = r"//[^\n]*|(?P<block>/\*)(?:[^*]|\*(?!/))*+(?P<block_end>\*/)?"
    tokens = [f"(?P<comment>{comment})"]
    if grammar in SCRIPT_GRAMMARS:
        tokens += [rf"(?P<open>`){_TEMPLATE_BODY}(?P<close>`)?", _REGEX]
    elif grammar == "go":
        tokens.append(r"(?P<open>`)[^`]*+(?P<close>`)?")
    elif grammar in _TRIPLE_QUOTES:
        tokens.append(r"(?P<open>\"{3}|'{3})(?:[^\"'\\]++|\\.?|(?!(?P=open)).)*+(?P<close>(?P=open))?")
    single = _CHARACTER if grammar in _CHARACTER_LITERALS else _SINGLE
    return re.compile("|".join([*tokens, _DOUBLE, single]), re.S)
