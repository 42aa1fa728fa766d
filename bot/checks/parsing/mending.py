"""Completes a hunk into a program, by guessing the openings above it and the closings below.

The parser does recover from errors, but it recovers by dropping structure: a dangling `except`
stops being a handler, and a call that is cut short looks as if it had no more arguments.
"""

import re
from dataclasses import dataclass, field
from typing import Literal

from bot.checks.parsing.skeleton import SCRIPT_GRAMMARS, skeleton_of, without_leading_text

_Contents = Literal["statements", "cases", "members", "properties", "values"]

# Stands for the code below the hunk, so that a block or call that is cut short is never empty.
_UNSEEN = "__unseen__"
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_BRACKET = re.compile(r"([()\[\]{}])")
_NOT_BRACKETED = ("html", "markdown", "yaml")
_LONG = 5000
_TOO_LONG = 20_000
_DEEPEST = 500
_DOCTEST = re.compile(r'^[ \t]*(?:>>>|\.\.\.) (?!.*""").*', re.M)

_FIRST_WORD = re.compile(r"\s*(\w*)")
_CASE = re.compile(r"^[ \t]*(?:case\b[^\n]*:|default:)", re.M)
_PROPERTY = re.compile(
    r'^[ \t]*(?:(?!default\b)[\w$]+|""|\[\]):[^\n;]*(?:,|\{\})[ \t]*$|\A\s*+[\w$]*,[ \t]*$', re.M
)
_METHOD = re.compile(
    r"^[ \t]*(?:(?:public|private|protected|static|readonly) |(?:(?:async|get|set) )?"
    r"(?!(?:if|for|while|switch|catch|function|synchronized|try)\b)[\w$#]+ ?\(\)(?::[^\n;=]{1,200}?)? ?\{)",
    re.M,
)
_DECLARATION = re.compile(
    r"^(?:func|package|import|type|var|const|class|contract|void|[ \t]*function)\b", re.M
)
# Outside a function these grammars read `f(x)` as a declaration or a conversion.
_FUNCTION_BODIES = {"go": "func _() {", "dart": "void _f() {", "solidity": "contract _C { function _f() {"}
_FUNCTION_HEADS = {"go": "func _() {", "solidity": "function _f() {"}
_PARAMETER = re.compile(r"^[ \t]*(?:self,|\*,|\w+: )", re.M)
_KEY = re.compile(r'^[ \t]*"":', re.M)
_PYTHON_OPENERS = {"except": "try:", "finally": "try:", "else": "if _:", "elif": "if _:"}


@dataclass(frozen=True, slots=True)
class Mended:
    source: str
    first_row: int
    """The row of `source`, from 0, that holds the hunk's first line."""


@dataclass(slots=True)
class _Level:
    """The code at one depth whose opening is above the hunk, with nested brackets emptied."""

    pieces: list[str] = field(default_factory=list)
    closer: str = ""

    @property
    def text(self) -> str:
        return "".join(self.pieces)


def mend(code: str, grammar: str, *, starts_in_code: bool) -> Mended:
    if grammar in _NOT_BRACKETED:
        return Mended(code, 0)
    code = without_long_lines(code, grammar)
    if not starts_in_code:
        code = without_leading_text(code, grammar)
        if grammar == "python":
            code = _DOCTEST.sub("", code)
    skeleton = skeleton_of(code, grammar)
    levels, still_open = _levels(skeleton.text)
    if grammar == "python":
        above, below = _python_ends(levels, still_open, skeleton.text)
    else:
        above, below = _brace_ends(levels, still_open, skeleton.text, grammar)
    return Mended(f"{above}\n{code}\n{skeleton.unclosed}{below}\n", above.count("\n") + 1)


def is_too_long(line: str) -> bool:
    """Reading a node takes time that grows with its line and with its depth in one expression."""
    if not _LONG <= len(line) < _TOO_LONG:
        return len(line) >= _TOO_LONG
    return any(sum(map(piece.count, ".+([{")) > _DEEPEST for piece in re.split("[,;]", line))


def without_long_lines(code: str, grammar: str) -> str:
    lines = code.split("\n")
    if max(map(len, lines)) < _LONG:
        return code
    return "\n".join(_shortened(line, grammar) if is_too_long(line) else line for line in lines)


def _shortened(line: str, grammar: str) -> str:
    """The line with its strings emptied, if that is enough."""
    shrunk = skeleton_of(line, grammar)
    # An emptied f-string would look like one with no placeholders.
    code = shrunk.text.replace('f""', '""')
    return ("" if is_too_long(code) else code) + shrunk.unclosed.replace("*/", "/*")


def _levels(skeleton: str) -> tuple[list[_Level], list[str]]:
    """The depths that the code climbs out of, innermost first, and the brackets that it leaves open."""
    levels = [_Level()]
    still_open: list[str] = []
    for piece in _BRACKET.split(skeleton):
        if piece in _CLOSERS:
            if not still_open:
                levels[-1].pieces.append(piece + _CLOSERS[piece])
            still_open.append(piece)
        elif piece not in (")", "]", "}"):
            if not still_open:
                levels[-1].pieces.append(piece)
        elif still_open:
            still_open.pop()
        else:
            levels[-1].closer = piece
            levels.append(_Level())
    return levels, still_open


def _closings(still_open: list[str], skeleton: str, *, in_block: bool) -> str:
    if not still_open:
        return ""
    # A name straight after another value would be a syntax error.
    expects_value = skeleton.rstrip().endswith((*"([{,:=+-*/&|?.;", "=>"))
    filler = _UNSEEN if expects_value or in_block else ""
    return filler + "".join(_CLOSERS[bracket] for bracket in reversed(still_open))


def _python_ends(levels: list[_Level], still_open: list[str], skeleton: str) -> tuple[str, str]:
    rest_of_line, *later = levels[-1].text.replace("\\\n", " ").split("\n")
    later = [line for line in later if line.strip()]
    lines = [rest_of_line, *later] if rest_of_line.strip() else later
    opening = "".join({")": "_(", "]": "_[", "}": "{"}[level.closer] for level in levels[-2::-1])
    below = _closings(still_open, skeleton, in_block=False)
    finished = lines[:-1] if still_open else lines
    if finished and all(line.rstrip().endswith(",") for line in finished):
        # Nothing but items: the brackets around them are out of sight on both sides.
        items = levels[-1].text
        if _PARAMETER.search(items):
            return f"def _({opening}", f"{below}): {_UNSEEN}"
        return ("{" + opening, below + "}") if _KEY.search(items) else (f"_({opening}", f"{below})")
    if opening:
        opening = _python_opening(opening, rest_of_line, later, levels[-2].text)
        lines = [opening, *later]
    last = lines[-1].rstrip() if lines else ""
    if still_open and _first_word(last) in ("def", "class", "if", "elif", "while", "for", "with", "async"):
        below += f": {_UNSEEN}"
    elif not still_open and last.endswith(":"):
        below = f"{_indent(last)} {_UNSEEN}"
    return "\n".join([*_python_headers(lines), opening]), below


def _python_opening(brackets: str, rest_of_line: str, later: list[str], inside: str) -> str:
    """The start of the statement that the hunk begins in the middle of."""
    indent = _indent(inside.rpartition("\n")[2])
    below = _indent(later[0]) if later else None
    if not rest_of_line.rstrip().endswith((":", ": ...")):
        return max(indent, below or "", key=len) + brackets
    if below is not None and len(below) <= len(indent):
        indent = below[:-1]
    if "->" in rest_of_line or _PARAMETER.search(inside) or inside.rstrip().endswith(","):
        return f"{indent}def {brackets}"
    return indent + ("with " if " as " in rest_of_line else "if ") + brackets


def _python_headers(lines: list[str]) -> list[str]:
    """One header for each indentation that the lines fall back to, outermost first."""
    headers: list[str] = []
    depth: int | None = None
    needs_match = False
    for line in lines:
        indent = _indent(line)
        if depth is not None and len(indent) >= depth:
            continue
        is_case = bool(_CASE.match(line))
        opener = "case _:" if is_case else _PYTHON_OPENERS.get(_first_word(line))
        if needs_match:
            headers.append(f"{indent}match _:")
        elif depth is not None:
            headers.append(indent + (opener or "if _:"))
        elif opener:
            headers.append(f"{indent}{opener} {_UNSEEN}")
        depth, needs_match = len(indent), is_case
    if depth:
        headers.append("match _:" if needs_match else "if _:")
    return headers[::-1]


def _brace_ends(levels: list[_Level], still_open: list[str], skeleton: str, grammar: str) -> tuple[str, str]:
    texts = [level.text for level in levels]
    holder = _contents(texts[-1], grammar)
    openings = []
    if grammar in _FUNCTION_BODIES and not _DECLARATION.search(skeleton):
        openings.append(_FUNCTION_BODIES[grammar])
    elif grammar == "solidity" and len(levels) > 1:
        # The hunk leaves one function and goes on to the next.
        openings.append("contract _C {")
    elif grammar == "zig" and not re.search(r"\bfn\b", skeleton):
        openings.append("fn _f() void {")
    elif grammar == "hcl" and len(levels) == 1 and "=" not in skeleton and "{" not in skeleton:
        return "_ = [", _brace_closings(still_open, skeleton, grammar) + "]"
    if holder != "statements" and grammar in (*SCRIPT_GRAMMARS, "java", "go"):
        openings.append(_block_opening(holder, "statements", "", grammar))
    closing = "\n}" * "".join(openings).count("{")
    for index in range(len(levels) - 2, -1, -1):
        closer, after = levels[index].closer, texts[index + 1].lstrip()
        contents = _contents(texts[index], grammar) if closer == "}" else "values"
        if closer == "}":
            openings.append(_block_opening(contents, holder, after, grammar))
        else:
            openings.append(_bracket_opening(levels[index], holder, after, grammar))
        holder = contents
    if re.match(r"\s*+\??\.\w", skeleton):
        openings.append("_")
    return " ".join(openings), _brace_closings(still_open, skeleton, grammar) + closing


def _brace_closings(still_open: list[str], skeleton: str, grammar: str) -> str:
    in_block = still_open[-1:] == ["{"]
    closings = _closings(still_open, skeleton, in_block=in_block)
    if grammar == "java" and in_block:
        closings = closings.replace(_UNSEEN, f"int {_UNSEEN};")
    needs_semicolons = grammar not in (*SCRIPT_GRAMMARS, "go", "hcl")
    return re.sub(r"\)(?=\}|$)", ");", closings) if needs_semicolons else closings


def _contents(inside: str, grammar: str) -> _Contents:
    """What a pair of braces holds, judged by the code directly inside it."""
    if _CASE.search(inside):
        return "cases"
    if grammar in (*SCRIPT_GRAMMARS, "go") and _PROPERTY.search(inside):
        return "properties"
    if grammar in (*SCRIPT_GRAMMARS, "java") and _METHOD.search(inside):
        return "members"
    return "statements"


def _block_opening(contents: _Contents, holder: _Contents, after: str, grammar: str) -> str:
    if grammar == "hcl":
        return "block {"
    go = grammar == "go"
    key = {"properties": "_: ", "values": ""}.get(holder)
    if contents == "properties":
        return ("_ = " if key is None else key) + ("T{" if go else "{")
    if contents == "members":
        return "class _C {"
    if key is not None:
        head = key + ("func() {" if go else "() -> {" if grammar == "java" else "() => {")
    elif holder == "members":
        head = "void _m() {" if grammar == "java" else "_m() {"
    elif _first_word(after) in ("catch", "finally"):
        head = "try {"
    elif contents == "cases":
        return "switch (_) { case _:"
    elif grammar in _FUNCTION_HEADS and _DECLARATION.match(after):
        head = _FUNCTION_HEADS[grammar]
    else:
        head = "if (_) {"
    return head


def _bracket_opening(level: _Level, holder: _Contents, after: str, grammar: str) -> str:
    key = "_: " if holder == "properties" else ""
    if grammar == "hcl":
        return "_ = [" if level.closer == "]" else "_ = _("
    if level.closer == "]":
        return key + ("[" if grammar in SCRIPT_GRAMMARS else "_[")
    if holder == "members":
        return "void _m(" if grammar == "java" else "_m("
    if after.startswith("=>"):
        return key + "("
    if after.startswith("{") and grammar == "go":
        return "func _("
    if after.startswith(("{", ":")) and grammar in SCRIPT_GRAMMARS and _PARAMETER.search(level.text):
        return "function _("
    if after.startswith("{"):
        return "if ("
    return key + "_("


def _first_word(line: str) -> str:
    word = _FIRST_WORD.match(line)
    return word[1] if word else ""


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
