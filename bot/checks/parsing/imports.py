"""What a file imports, and under which names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from bot.checks.parsing.skeleton import SCRIPT_GRAMMARS, skeleton_of
from bot.checks.parsing.tokens import field_text, operands

Segments = tuple[str, ...]

IMPORT_WORDS = re.compile(r"import|require|include|\b(?:use|using|alias|source|export)\b")
RELATIVE = "."

_DOTTED = {
    "java": "import_declaration", "kotlin": "import_header", "scala": "import_declaration",
    "swift": "import_declaration", "rust": "use_declaration", "csharp": "using_directive",
    "php": "namespace_use_declaration", "haskell": "import", "elixir": "call",
}  # fmt: skip
_QUOTED = {
    "go": "import_spec", "c": "preproc_include", "cpp": "preproc_include", "dart": "import_specification",
    "solidity": "import_directive", "css": "import_statement", "ruby": "call", "lua": "function_call",
    "zig": "builtin_function", "bash": "command",
}  # fmt: skip
# Where an import is an ordinary call, how its text starts.
_CALLED = {
    "ruby": r"^require(_relative)?[ (]", "lua": r"^require[ (\x22']", "zig": r"^@import\(",
    "elixir": r"^(import|alias|use|require) ", "bash": r"^(source|\.) ",
}  # fmt: skip
_KEYWORDS = re.compile(
    r"\A(?:\s*(?:pub(?:\([^)]*\))?|@\w+|(?:global|import|using|use|alias|require|static|qualified|function|const)\b))+"
)
_QUOTE = re.compile(r"""["'<`]([^"'>`\n]+)["'>`]|^(?:source|\.) +(\S+)""")
_RENAMED = re.compile(r"(.*?)(?:,? as:? | ?=> ?)(\w+)", re.S)


@dataclass(frozen=True, slots=True)
class Import:
    statement: SgNode
    module: Segments
    alias: str | None = None
    """The name that the file knows it by. `*` brings in every member."""
    member: SgNode | None = None
    """The one name taken from the module, as in `from time import sleep`."""

    @property
    def path(self) -> Segments:
        return (*self.module, self.member.text()) if self.member else self.module


def segments(name: str) -> Segments:
    parts = re.findall(r"[^\s./\\:>]+", name.replace("->", ".").removeprefix("node:"))
    return (RELATIVE, *parts) if name.startswith((".", "@/", "~/")) else tuple(parts)


def imports_in(root: SgNode, grammar: str) -> list[Import]:
    if grammar == "python":
        return list(_python(root))
    if grammar in SCRIPT_GRAMMARS:
        return [*_modules(root), *_requires(root)]
    kind = _DOTTED.get(grammar) or _QUOTED.get(grammar)
    if kind is None:
        return []
    nodes = (
        root.find_all(kind=kind, regex=_CALLED[grammar]) if grammar in _CALLED else root.find_all(kind=kind)
    )
    read = _dotted if grammar in _DOTTED else _quoted
    return [found for node in nodes for found in read(node, grammar)]


def _python(root: SgNode) -> Iterator[Import]:
    for node in root.find_all(any=[{"kind": "import_statement"}, {"kind": "import_from_statement"}]):
        module = segments(field_text(node, "module_name"))
        if node.text().endswith("*"):
            yield Import(node, module, "*")
        for item in node.field_children("name"):
            name, alias = item.field("name") or item, field_text(item, "alias")
            if module:
                yield Import(node, module, alias or name.text(), name)
            else:
                path = segments(name.text())
                yield Import(node, path, alias or (path[0] if len(path) == 1 else None))


def _modules(root: SgNode) -> Iterator[Import]:
    for node in root.find_all(any=[{"kind": "import_statement"}, {"kind": "export_statement"}]):
        clause = next(iter(operands(node)), node)
        source = node.field("source") or clause.field("source")
        if source is None:
            continue
        module = segments(source.text()[1:-1])
        yield Import(node, module)
        for item in operands(clause) if node.kind() == "import_statement" else ():
            if item.kind() in ("identifier", "namespace_import"):
                yield Import(node, module, item.text().split()[-1])
            for specifier in operands(item) if item.kind() == "named_imports" else ():
                if name := specifier.field("name"):
                    yield Import(node, module, field_text(specifier, "alias") or name.text(), name)


def _requires(root: SgNode) -> Iterator[Import]:
    for node in root.find_all(kind="call_expression", regex=r"^(require|import) ?\("):
        name = required_module(node)
        holder = node.parent()
        if name is None or holder is None:
            continue
        module, member = segments(name), holder.field("property")
        yield Import(node, module)
        if member or holder.kind() == "await_expression":
            holder = holder.parent() or holder
        target = holder.field("name") if holder.kind() == "variable_declarator" else None
        if target and target.kind() == "identifier":
            yield Import(node, module, target.text(), member)
        for item in operands(target) if target else ():
            yield Import(node, module, field_text(item, "value") or item.text(), item.field("key") or item)


def required_module(call: SgNode) -> str | None:
    """The module in `require("x")`, and its like in other languages."""
    found = re.fullmatch(
        r"""(?:require|@?import|__import__) ?\(\s*["'`]([^"'`$]+)["'`],?\s*\)""", call.text()
    )
    return found[1] if found else None


def _quoted(node: SgNode, grammar: str) -> Iterator[Import]:
    if quote := _QUOTE.search(node.text()):
        module = segments(quote[1] or quote[2])
        alias = None
        if grammar == "go" and module:
            unversioned = [part for part in module if not re.fullmatch(r"v\d+", part)] or module
            alias = field_text(node, "name").replace(".", "*") or unversioned[-1]
        elif renamed := re.search(r" as (\w+)", node.text()):
            alias = renamed[1]
        yield Import(node, module, alias)


def _dotted(node: SgNode, grammar: str) -> Iterator[Import]:
    text = _KEYWORDS.sub("", skeleton_of(node.text(), grammar).text).strip().rstrip(";")
    if grammar == "haskell":
        text = re.sub(r"\s*(?:hiding\s*)?\(.*| qualified\b", "", text, flags=re.S)
    elif grammar == "elixir":
        text = re.sub(r",\s*(?!as:)\w+:.*", "", text, flags=re.S)
    elif grammar == "csharp":
        text = re.sub(r"(\w+)\s*=\s*(.*)", r"\2 as \1", text) if "=" in text else f"{text}.*"
    for item in _expanded(text):
        renamed = _RENAMED.fullmatch(item)
        path = tuple(part for part in segments(renamed[1] if renamed else item) if part != "self")
        if path and path[-1] in ("*", "_"):
            yield Import(node, path[:-1], "*")
        elif path:
            yield Import(node, path, renamed[2] if renamed else path[-1])


def _expanded(text: str) -> Iterator[str]:
    """`a::{b, c::{d}}` is `a::b` and `a::c::d`."""
    if "{" not in text:
        yield text
        return
    prefixes: list[str] = []
    for item, mark in re.findall(r"([^{},]*)([{},])", text):
        if mark == "{":
            prefixes.append(item.strip())
            continue
        if item.strip():
            yield "".join(prefixes) + item.strip()
        if mark == "}" and prefixes:
            prefixes.pop()
