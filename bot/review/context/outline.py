"""The functions, calls and imports of one file. Line numbers start at 1."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from bot.checks.languages import grammar_for

if TYPE_CHECKING:
    from ast_grep_py import SgNode


@dataclass(frozen=True, slots=True)
class Grammar:
    """What a function, a call, a class and an import are in one language, as ast-grep's kinds of node."""

    functions: str
    calls: str
    classes: str
    before: str
    """A regular expression for what precedes a name that is being defined. It may match too much."""
    after: str = ""
    imports: str = ""
    """Left empty where a function can be called without importing it."""
    implicit_self: bool = False
    """Whether a bare `name()` can call a method."""
    folder_is_module: bool = False

    def defined_in(self, line: str) -> str | None:
        """The name that this line seems to define."""
        match = re.search(rf"(?:{self.before})\b(\w+)\b(?={self.after})", line[:300])
        return match[1] if match else None


# A line that ends in a semicolon with no body before it is a call or a prototype.
_NOT_A_STATEMENT = r"(?![^\n{>]*;[ \t\r]*$)"
_TYPED = (
    r"^(?:[ \t]*(?!(?:return|new|else|await|throw|yield|case)\b)(?:[\w<>\[\],.?*&:@]+[ \t]+){1,12}[*&]*)?"
    r"(?:\w+::)*"
)
_PARAMETERS = r"[ \t]*[(<]" + _NOT_A_STATEMENT

_JAVASCRIPT = Grammar(
    "function_declaration generator_function_declaration method_definition "
    "arrow_function function_expression",
    "call_expression new_expression",
    "class_declaration class",
    r"\bfunction[ *]+|\b(?:const|let|var|class) +|\b(?:exports|prototype)\."
    r"|^[ \t]+(?:(?:public|private|protected|static|async|override|readonly) +)*"
    r"(?=\w+(?:[(<][^\n]*\{[ \r]*$|\([ \r]*$|\([^\n]*\)[^\n]*\{| *[=:] *(?:async|function|\()))",
    imports="import_statement",
)
_C = Grammar("function_definition", "call_expression", "", _TYPED, _PARAMETERS)

GRAMMARS = {
    "python": Grammar(
        "function_definition",
        "call",
        "class_definition",
        r"\b(?:def|class) +",
        imports="import_statement import_from_statement",
    ),
    "javascript": _JAVASCRIPT,
    "typescript": replace(_JAVASCRIPT, classes="class_declaration abstract_class_declaration class"),
    "go": Grammar(
        "function_declaration method_declaration func_literal",
        "call_expression",
        "",
        r"^func +(?:\([^)\n]*\) *)?",
        imports="import_spec",
        folder_is_module=True,
    ),
    "java": Grammar(
        "method_declaration constructor_declaration",
        "method_invocation object_creation_expression",
        "class_declaration interface_declaration enum_declaration record_declaration",
        _TYPED,
        _PARAMETERS,
        implicit_self=True,
    ),
    "csharp": Grammar(
        "method_declaration constructor_declaration local_function_statement",
        "invocation_expression object_creation_expression",
        "class_declaration interface_declaration struct_declaration record_declaration",
        _TYPED,
        _PARAMETERS,
        implicit_self=True,
    ),
    "kotlin": Grammar(
        "function_declaration",
        "call_expression",
        "class_declaration object_declaration",
        r"\bfun +(?:<[^(\n]*> *)?(?:[\w<>?]+\.)?",
        implicit_self=True,
    ),
    "ruby": Grammar(
        "method singleton_method",
        "call",
        "class module",
        r"\bdef +(?:self\.)?",
        implicit_self=True,
    ),
    "rust": Grammar(
        "function_item",
        "call_expression",
        "impl_item trait_item",
        r"\bfn +",
        imports="use_declaration",
    ),
    "php": Grammar(
        "function_definition method_declaration",
        "function_call_expression member_call_expression nullsafe_member_call_expression "
        "scoped_call_expression object_creation_expression",
        "class_declaration trait_declaration interface_declaration",
        r"\b(?:function|class) +&?",
    ),
    "c": _C,
    "cpp": replace(_C, classes="class_specifier struct_specifier", implicit_self=True),
    "swift": Grammar(
        "function_declaration",
        "call_expression",
        "class_declaration",
        r"\bfunc +",
        implicit_self=True,
    ),
    "scala": Grammar(
        "function_definition",
        "call_expression",
        "class_definition object_definition trait_definition",
        r"\bdef +",
        implicit_self=True,
    ),
}

_Located = tuple[int, int, "SgNode"]

_CONSTRUCTORS = ("__init__", "constructor", "__construct")
_NAMED_BY_PARENT = {
    "variable_declarator": "name",
    "public_field_definition": "name",
    "field_definition": "property",
    "pair": "key",
    "assignment_expression": "left",
}
_NOT_SIGNATURE = ("comment", "attribute_list", "modifiers", "decorator", "field_initializer_list")
_REQUIRE = re.compile(r"\b(?:const|let|var) [^=;]{1,500}= *require\([^)]*\)")
_LAST_NAME = re.compile(r"(?:(\w*)\s*(\?\.|\.|->|::|\\)\s*)?\b(\w+[?!]?)\s*(?:(?:::)?<[^()]*>)?$")


@dataclass(frozen=True, slots=True)
class Function:
    path: str
    name: str
    """Empty if it has none. A constructor has its class's name."""
    owner: str | None
    """The class of a method."""
    first: int
    signature_end: int
    last: int
    signature: str
    """Without layout and annotations, for telling whether it changed."""
    local: bool
    """Whether only its own file can call it."""


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    receiver: str | None
    """The word before the dot: empty after an expression, None when there is no dot."""
    first: int
    last: int


class Outline:
    def __init__(self, path: str, language: str, text: str) -> None:
        from ast_grep_py import SgRoot

        # Headers are as often C++ as C, and that grammar reads both.
        language = "cpp" if path.endswith(".h") else language
        self.path, self.text, self.grammar = path, text, GRAMMARS[language]
        self.lines = text.split("\n")
        self._named: dict[str, list[Function]] = {}
        self._root = SgRoot(text, grammar_for(language, path)).root()

    def functions_in(self, first: int, last: int) -> list[Function]:
        """Those that overlap these lines. Outer ones come before those inside them."""
        return [self._function(node) for node in _overlapping(self._functions, first, last)]

    def functions_named(self, name: str) -> list[Function]:
        if name not in self._named:
            nodes = [node for own, node in self._names if own == name or own in _CONSTRUCTORS]
            self._named[name] = [found for found in map(self._function, nodes) if found.name == name]
        return self._named[name]

    def calls_in(self, first: int, last: int) -> list[Call]:
        calls = map(_call, _overlapping(self._calls, first, last))
        return [call for call in calls if call and call.first <= last]

    def calls_to(self, name: str) -> list[Call]:
        calls = map(_call, self._find(self.grammar.calls, regex=re.escape(name)))
        return [call for call in calls if call and call.name == name]

    # Reading a node from Python is slow, and a large file has thousands, so only those asked for are read.
    @cached_property
    def _functions(self) -> list[_Located]:
        return _located(self._find(self.grammar.functions))

    @cached_property
    def _calls(self) -> list[_Located]:
        return _located(self._find(self.grammar.calls))

    @cached_property
    def _names(self) -> list[tuple[str, "SgNode"]]:
        return [(_split(_name(node))[1], node) for _, _, node in self._functions]

    @cached_property
    def imports(self) -> list[str]:
        required = _REQUIRE.findall(self.text) if "require(" in self.text else []
        return [node.text() for node in self._find(self.grammar.imports)] + required

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.text))

    def _find(self, kinds: str, regex: str = "") -> list["SgNode"]:
        if not kinds:
            return []
        return self._root.find_all(
            all=[{"any": [{"kind": kind} for kind in kinds.split()]}, {"regex": regex}]
        )

    def _function(self, node: "SgNode") -> Function:
        owner, name = _split(_name(node))
        nested = False
        for ancestor in node.ancestors():
            if nested := ancestor.kind() in self.grammar.functions.split():
                break
            if ancestor.kind() in self.grammar.classes.split():
                owner = owner or _split(_name(ancestor))[1]
                break
        if node.kind() == "method_declaration" and (receiver := node.field("receiver")):
            owner = "".join(re.findall(r"\w+", receiver.text().partition("[")[0])[-1:])
        if owner and name in (*_CONSTRUCTORS, owner) and not self.grammar.folder_is_module:
            name, owner = owner, None
        head = list(_head(node)) or [node]
        signature = " ".join(part.text() for part in head if not part.kind().endswith(_NOT_SIGNATURE))
        parent = node.parent()
        start = parent if parent and parent.kind() == "decorated_definition" else node
        return Function(
            self.path,
            name,
            owner or None,
            first=start.range().start.line + 1,
            signature_end=head[-1].range().end.line + 1,
            last=node.range().end.line + 1,
            signature=re.sub(r"@\w+|\s+|,\s*(?=\))", "", signature),
            local=nested or (self.path.endswith(".c") and signature.startswith("static")),
        )


def _located(nodes: list["SgNode"]) -> list[_Located]:
    return [((span := node.range()).start.line + 1, span.end.line + 1, node) for node in nodes]


def _overlapping(nodes: list[_Located], first: int, last: int) -> Iterator["SgNode"]:
    return (node for start, end, node in nodes if start <= last and end >= first)


def _name(node: "SgNode") -> str:
    if declarator := node.field("declarator"):
        return declarator.text().partition("(")[0].strip()
    if name := node.field("name") or (node.field("type") if node.kind() == "impl_item" else None):
        return name.text()
    if node.kind() in ("arrow_function", "function_expression"):
        parent = node.parent()
        field = _NAMED_BY_PARENT.get(parent.kind()) if parent else None
        name = parent.field(field) if parent and field else None
        return name.text().rpartition(".")[2] if name else ""
    if node.kind() == "func_literal":
        return ""
    # Kotlin's grammar has no field names.
    names = (child for child in node.children() if child.kind() in ("simple_identifier", "type_identifier"))
    return next((child.text() for child in names), "")


def _head(function: "SgNode") -> Iterator["SgNode"]:
    body = function.field("body")
    for child in function.children():
        if child.kind() in ("function_body", "end") or (body and child.range() == body.range()):
            return
        if not child.kind().endswith("comment"):
            yield child


def _split(text: str) -> tuple[str | None, str]:
    """`a.b.send` as `b` and `send`."""
    if text.isidentifier():
        return None, text
    match = _LAST_NAME.search(text[-100:])
    return (match[1] if match[2] else None, match[3]) if match else (None, "")


def _call(node: "SgNode") -> Call | None:
    if callee := node.field("method") or node.field("name"):
        target = node.field("receiver") or node.field("object") or node.field("scope")
        receiver, name = _split(target.text())[1] if target else None, callee.text()
    else:
        named = (child for child in node.children() if child.is_named())
        if not (callee := node.field("function") or next(named, None)):
            return None
        receiver, name = _split(callee.text())
    # In a chain, the call starts where its own name is.
    return Call(name, receiver, callee.range().end.line + 1, node.range().end.line + 1) if name else None
