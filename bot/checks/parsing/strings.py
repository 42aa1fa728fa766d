"""Takes apart an expression that builds a string, and tells which of its values an outsider could choose."""

import re

from ast_grep_py import SgNode

from bot.checks.parsing.syntax import Syntax
from bot.checks.parsing.tokens import field_text, operands

Part = str | SgNode
"""Literal text, or a value that is put between the texts."""

_DEEPEST = 8
_STRINGS = ("string", "template_string", "string_literal", "interpreted_string_literal", "raw_string_literal")
_HOLES = ("interpolation", "template_substitution")
_SUMS = ("binary_operator", "binary_expression")
_CALLS = ("call", "call_expression", "method_invocation")
_CHOICES = ("conditional_expression", "ternary_expression")
_LITERAL = re.compile(r"integer|float|number|int_literal|character_literal|^(?:true|false|none|null|nil)$")
_CONSTANT = re.compile(
    r"(?:[\w.]+\.)?_*[A-Z][A-Z0-9_]+(?:\.(?:value|name)(?:\(\))?)?|__\w+__|sys\.executable"
)
_SENT_BY_A_CLIENT = re.compile(r"\b(?:req|request|params|query|body)\.", re.I)
# These return a number, or text that is quoted for the place it goes to.
_MAKES_SAFE = re.compile(
    r"(?i:(?<!un)(?:escape|quote|sanitize)\w*|literal|shlex\.join|list2cmdline)$"
    r"|(?:^|\.)(?:int|float|len|bool|round|Number|parse(?:Int|Long|Float|Double)|Itoa|Format(?:Int|Uint|Bool|Float)"
    r"|size|ordinal|getpid)$"
)
_NUMBER_TYPE = re.compile(r"(?:u?int\d*|float\d*|long|short|double|bool(?:ean)?|Integer|Long|Double|UUID)")
_PERCENT = re.compile(r"%(?:\((\w+)\)|\[?(\d+)[$\]])?[-+#0-9.]*([a-zA-Z%])")
_BRACES = re.compile(r"\{\{|\}\}|\{(\w*)[^{}]*\}")


def parts_of(node: SgNode, syntax: Syntax, depth: int = 0) -> list[Part]:
    kind = node.kind()
    if depth > _DEEPEST:
        return [node]
    if kind in _STRINGS:
        return _literal(node)
    if kind in ("concatenated_string", "parenthesized_expression"):
        pieces = operands(node)
    elif kind in _SUMS and field_text(node, "operator") == "+":
        pieces = _summands(node)
    elif kind == "method_invocation" and field_text(node, "name") == "append":
        pieces = _appended(node)
    else:
        return _formatted(node, syntax, depth) or [node]
    return [part for piece in pieces for part in parts_of(piece, syntax, depth + 1)]


def is_fixed(node: SgNode, syntax: Syntax, depth: int = 0) -> bool:
    """Whether the code alone decides the value, or has made it safe."""
    values = (part for part in parts_of(node, syntax) if not isinstance(part, str))
    return depth <= _DEEPEST and all(_is_fixed_value(value, syntax, depth + 1) for value in values)


def values_of(node: SgNode, syntax: Syntax) -> list[SgNode]:
    """What a variable is seen to be given."""
    bindings = syntax.bindings(node.text(), node) if node.kind() == "identifier" else []
    return [binding.value for binding in bindings if binding.value]


def callee(call: SgNode) -> str:
    if call.kind() == "method_invocation":
        return f"{field_text(call, 'object')}.{field_text(call, 'name')}".lstrip(".")
    return field_text(call, "function")


def _is_fixed_value(node: SgNode, syntax: Syntax, depth: int) -> bool:
    if _LITERAL.search(node.kind()):
        return True
    if node.kind() in _CALLS and _MAKES_SAFE.search(callee(node)[-80:]):
        return True
    if node.kind() in _CHOICES:
        first, second, third = (*operands(node), node, node, node)[:3]
        branches = (first if syntax.grammar == "python" else second, third)
        return all(is_fixed(branch, syntax, depth) for branch in branches)
    is_variable = node.kind() == "identifier" and not _CONSTANT.fullmatch(node.text())
    bindings = syntax.bindings(node.text(), node) if is_variable else []
    if not bindings:
        # In Go, `user.ID` is a field like any other.
        is_field = syntax.grammar == "go" and "." in node.text()
        return bool(_CONSTANT.fullmatch(node.text())) and not (
            is_field or _SENT_BY_A_CLIENT.search(node.text())
        )
    if syntax.grammar in ("java", "go") and any(_is_number(binding.holder) for binding in bindings):
        return True
    # Above a hunk there may be another assignment, unless the variable begins its life in sight.
    in_sight = syntax.from_the_top or any(each.declares or each.function for each in bindings)
    if syntax.grammar != "python" and not any(each.declares for each in bindings):
        return False
    return in_sight and all(each.value and is_fixed(each.value, syntax, depth + 2) for each in bindings)


def _is_number(holder: SgNode) -> bool:
    typed = holder.parent() if holder.kind() == "variable_declarator" else holder
    return typed is not None and bool(_NUMBER_TYPE.fullmatch(field_text(typed, "type")))


def _literal(node: SgNode) -> list[Part]:
    children = node.named_children()
    if children and children[0].kind() == "string_start" and "t" in children[0].text().lower():
        # A t-string keeps its values apart from its text.
        return [""]
    parts: list[Part] = []
    for child in children:
        if child.kind() in _HOLES:
            parts += operands(child)[:1]
        elif child.kind() not in ("string_start", "string_end"):
            parts.append(re.sub(r"\\[nrt\n]", " ", child.text()).replace("\\", ""))
    return parts or [""]


def _summands(node: SgNode) -> list[SgNode]:
    pieces: list[SgNode] = []
    while node.kind() in _SUMS and field_text(node, "operator") == "+" and len(sides := operands(node)) > 1:
        pieces.append(sides[-1])
        node = sides[0]
    return [node, *reversed(pieces)]


def _appended(node: SgNode) -> list[SgNode]:
    pieces: list[SgNode] = []
    current: SgNode | None = node
    while current and current.kind() == "method_invocation" and field_text(current, "name") == "append":
        pieces += _arguments(current)[:1]
        current = current.field("object")
    return pieces[::-1]


def _arguments(call: SgNode) -> list[SgNode]:
    arguments = call.field("arguments")
    return operands(arguments) if arguments else []


def _formatted(node: SgNode, syntax: Syntax, depth: int) -> list[Part] | None:
    """The parts of `a % b`, `a.format(b)`, `Sprintf(a, b)` and their like."""
    template: SgNode | None
    if node.kind() == "binary_operator" and field_text(node, "operator") == "%":
        template, right = operands(node)[0], operands(node)[-1]
        marks, values = _PERCENT, operands(right) if right.kind() in ("tuple", "dictionary") else [right]
    elif node.kind() not in _CALLS:
        return None
    elif (name := callee(node)) in ("fmt.Sprintf", "String.format", "util.format") and _arguments(node):
        marks, (template, *values) = _PERCENT, _arguments(node)
    elif name.endswith((".format", ".formatted")):
        template = (node.field("function") or node).field("object")
        marks, values = _BRACES if syntax.grammar == "python" else _PERCENT, _arguments(node)
    else:
        return None
    if template is None:
        return None
    given = values_of(template, syntax)
    parts = parts_of(given[0] if len(given) == 1 else template, syntax, depth + 1)
    return _filled(parts, marks, values) if any(isinstance(part, str) for part in parts) else None


def _filled(template: list[Part], marks: re.Pattern[str], values: list[SgNode]) -> list[Part]:
    keyed = (each for each in values if each.kind() in ("keyword_argument", "pair"))
    named = {(field_text(each, "name") or field_text(each, "key")).strip("'\""): each for each in keyed}
    parts: list[Part] = []
    used = 0
    for piece in template:
        if not isinstance(piece, str) or not values:
            parts.append(piece)
            continue
        end = 0
        for mark in marks.finditer(piece):
            parts.append(piece[end : mark.start()])
            end = mark.end()
            if mark[0] in ("%%", "%n", "{{", "}}"):
                parts.append(mark[0][0])
                continue
            key = mark[1] or (str(int(mark[2]) - 1) if marks is _PERCENT and mark[2] else "")
            value = named.get(key) or values[min(int(key) if key.isdecimal() else used, len(values) - 1)]
            used += not key
            is_number = marks is _PERCENT and mark[3] in "difgetb"
            parts.append("0" if is_number else (value.field("value") or value) if key in named else value)
        parts.append(piece[end:])
    return parts
