"""What a function, a call and an import look like in each language."""

import re
from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Grammar:
    """`functions`, `calls`, `classes` and `imports` are ast-grep node kinds, separated by spaces."""

    suffixes: str
    """Of the files that can call each other."""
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
    ".js .jsx .mjs .cjs .ts .tsx .mts .cts",
    "function_declaration generator_function_declaration method_definition "
    "arrow_function function_expression",
    "call_expression new_expression",
    "class_declaration class",
    r"\bfunction[ *]+|\b(?:const|let|var|class) +|\b(?:exports|prototype)\."
    r"|^[ \t]+(?:(?:public|private|protected|static|async|override|readonly) +)*"
    r"(?=\w+(?:[(<][^\n]*\{[ \r]*$|\([ \r]*$|\([^\n]*\)[^\n]*\{| *[=:] *(?:async|function|\()))",
    imports="import_statement",
)
_C = Grammar(
    ".c .h .cpp .cc .cxx .hpp .hh .hxx", "function_definition", "call_expression", "", _TYPED, _PARAMETERS
)

GRAMMARS = {
    "python": Grammar(
        ".py",
        "function_definition",
        "call",
        "class_definition",
        r"\b(?:def|class) +",
        imports="import_statement import_from_statement",
    ),
    "javascript": _JAVASCRIPT,
    "typescript": replace(_JAVASCRIPT, classes="class_declaration abstract_class_declaration class"),
    "go": Grammar(
        ".go",
        "function_declaration method_declaration func_literal",
        "call_expression",
        "",
        r"^func +(?:\([^)\n]*\) *)?",
        imports="import_spec",
        folder_is_module=True,
    ),
    "java": Grammar(
        ".java",
        "method_declaration constructor_declaration",
        "method_invocation object_creation_expression",
        "class_declaration interface_declaration enum_declaration record_declaration",
        _TYPED,
        _PARAMETERS,
        implicit_self=True,
    ),
    "csharp": Grammar(
        ".cs",
        "method_declaration constructor_declaration local_function_statement",
        "invocation_expression object_creation_expression",
        "class_declaration interface_declaration struct_declaration record_declaration",
        _TYPED,
        _PARAMETERS,
        implicit_self=True,
    ),
    "kotlin": Grammar(
        ".kt .kts",
        "function_declaration",
        "call_expression",
        "class_declaration object_declaration",
        r"\bfun +(?:<[^(\n]*> *)?(?:[\w<>?]+\.)?",
        implicit_self=True,
    ),
    "ruby": Grammar(
        ".rb .rake",
        "method singleton_method",
        "call",
        "class module",
        r"\bdef +(?:self\.)?",
        implicit_self=True,
    ),
    "rust": Grammar(
        ".rs",
        "function_item",
        "call_expression",
        "impl_item trait_item",
        r"\bfn +",
        imports="use_declaration",
    ),
    "php": Grammar(
        ".php",
        "function_definition method_declaration",
        "function_call_expression member_call_expression nullsafe_member_call_expression "
        "scoped_call_expression object_creation_expression",
        "class_declaration trait_declaration interface_declaration",
        r"\b(?:function|class) +&?",
    ),
    "c": _C,
    "cpp": replace(_C, classes="class_specifier struct_specifier", implicit_self=True),
    "swift": Grammar(
        ".swift",
        "function_declaration",
        "call_expression",
        "class_declaration",
        r"\bfunc +",
        implicit_self=True,
    ),
    "scala": Grammar(
        ".scala",
        "function_definition",
        "call_expression",
        "class_definition object_definition trait_definition",
        r"\bdef +",
        implicit_self=True,
    ),
}
