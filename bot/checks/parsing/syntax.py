"""Parsed code, with what its names stand for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ast_grep_py import SgNode, SgRoot

from bot.checks.parsing.imports import IMPORT_WORDS, Import, Segments, imports_in, segments
from bot.checks.parsing.skeleton import SCRIPT_GRAMMARS
from bot.checks.parsing.tokens import field_text, operands, parents

_MOST_USES = 500
_MOST_RENAMINGS = 4
_DOTTED_NAME = r"^[\w$]+(\??\.[\w$]+)*$"
_FUNCTION = re.compile(
    r"(?:function|method|constructor)_(?:definition|declaration|expression)|arrow_f|func_lit"
)
_LISTS = re.compile(r"expression_list|.*pattern(?:_list)?$|as_pattern_target")
_DECLARATIONS = ("variable_declarator", "short_var_declaration", "const_spec", "var_spec")
_ASSIGNMENT = re.compile(r"assignment|named_expression")
_OTHER_BINDING = re.compile(r"param|for_|range_clause|_definition|function_declaration|catch_clause")


@dataclass(frozen=True, slots=True)
class Binding:
    """One place where a name is given a value."""

    holder: SgNode
    value: SgNode | None
    """None where the code does not show it, as for a parameter."""
    function: range | None
    """The offsets of the enclosing function."""

    @property
    def declares(self) -> bool:
        return self.holder.kind() in _DECLARATIONS


@dataclass
class Syntax:
    text: str
    grammar: str
    path: str | None = None
    from_the_top: bool = True
    """Whether the text starts where the file does, so that nothing is defined above it."""
    heading: str = ""
    header: "Syntax | None" = None
    """An earlier hunk of the file, which may hold its imports."""
    _words: dict[str, list[SgNode]] = field(default_factory=dict)
    _bindings: dict[str, list[Binding]] = field(default_factory=dict)

    @cached_property
    def root(self) -> SgNode:
        # The parser takes only valid UTF-8, and a lone surrogate is not.
        return SgRoot(self.text.encode(errors="replace").decode(), self.grammar).root()

    @cached_property
    def imports(self) -> list[Import]:
        return imports_in(self.root, self.grammar) if IMPORT_WORDS.search(self.text) else []

    @cached_property
    def aliases(self) -> dict[str, Segments]:
        own = {found.alias: found.path for found in self.imports if found.alias and found.alias != "*"}
        return (self.header.aliases if self.header else {}) | own

    @cached_property
    def wildcards(self) -> list[Segments]:
        own = [found.module for found in self.imports if found.alias == "*"]
        return (self.header.wildcards if self.header else []) + own

    @cached_property
    def taken(self) -> dict[tuple[str, int], Segments]:
        """What each name in `const { now } = Date` or `const D = Date` stands for, by name and offset."""
        if self.grammar not in SCRIPT_GRAMMARS:
            return {}
        found = self.root.find_all(kind="variable_declarator", has={"field": "value", "regex": _DOTTED_NAME})
        taken: dict[tuple[str, int], Segments] = {}
        for node in found:
            origin = segments(field_text(node, "value").replace("?", ""))
            for name, path in _unpacked(node.field("name"), origin):
                taken[name, node.range().start.index] = path
        return taken

    def resolve(self, path: Segments, seen_from: SgNode) -> Segments:
        """The path with its first name replaced by what the file took or imported under that name."""
        for _ in range(_MOST_RENAMINGS if self.taken else 0):
            bindings = self.bindings(path[0], seen_from)
            holder = bindings[0].holder if len(bindings) == 1 else None
            if not holder or not (origin := self.taken.get((path[0], holder.range().start.index))):
                break
            # `const now = Date.now` is itself a use of the name, so each `now` need not be one more.
            if len(path) == 1 and field_text(holder, "name") == path[0]:
                break
            path, seen_from = origin + path[1:], holder
        # In a browser or a worker `self` is the global object, unless the code gives it another meaning.
        if path[0] == "self" and self.grammar in SCRIPT_GRAMMARS and not self.bindings("self", seen_from):
            return ("globalThis", *path[1:])
        return self.aliases.get(path[0], path[:1]) + path[1:]

    def leaves(self, *words: str) -> list[SgNode]:
        """The tokens that are one of these words. Asking for many at once walks the tree once."""
        if new := [word for word in words if word not in self._words]:
            self._words |= {word: [] for word in new}
            if present := [re.sub(r"(\W)", r"[\1]", word) for word in new if word in self.text]:
                for node in self.root.find_all(regex=f"^(?:{'|'.join(present)})$"):
                    if node.is_leaf():
                        self._words[node.text()].append(node)
        return [node for word in dict.fromkeys(words) for node in self._words[word]]

    def bindings(self, name: str, seen_from: SgNode) -> list[Binding]:
        """Those of the innermost function around `seen_from` that has any, or else the file's."""
        if name not in self._bindings:
            leaves = self.leaves(name) if name.isidentifier() else []
            # Tracing a name costs the depth of each use, which in generated code has no bound.
            leaves = leaves if len(leaves) <= _MOST_USES else []
            self._bindings[name] = [binding for leaf in leaves if (binding := _binding(leaf))]
        if not self._bindings[name]:
            return []
        offset = seen_from.range().start.index
        visible = [each for each in self._bindings[name] if each.function is None or offset in each.function]
        local = [each for each in visible if each.function]
        shadows = self.grammar == "python" or any(each.declares or not each.value for each in local)
        return local if local and shadows else visible


def enclosing_function(node: SgNode) -> SgNode | None:
    return next((above for above in parents(node) if _FUNCTION.search(above.kind())), None)


def _unpacked(target: SgNode | None, path: Segments) -> Iterator[tuple[str, Segments]]:
    if target is None:
        return
    if target.kind() == "identifier":
        yield target.text(), path
    elif target.kind() == "shorthand_property_identifier_pattern":
        yield target.text(), (*path, target.text())
    elif target.kind() == "pair_pattern":
        yield from _unpacked(target.field("value"), (*path, field_text(target, "key").strip("\"'")))
    elif target.kind().endswith("assignment_pattern"):
        yield from _unpacked(target.field("left"), path)
    elif target.kind() == "object_pattern":
        for each in operands(target):
            yield from _unpacked(each, path)


def _binding(leaf: SgNode) -> Binding | None:
    target, holder = leaf, leaf.parent()
    while holder is not None and _LISTS.match(holder.kind()):
        target, holder = holder, holder.parent()
    if holder is None:
        return None
    value = holder.field("value") or holder.field("right")
    if holder.kind() == "with_item" and target.kind() == "as_pattern":
        value = operands(target)[0]
        if value.range() == leaf.range():
            return None
    elif value and value.range().start.index <= leaf.range().start.index:
        return None
    elif holder.kind() in _DECLARATIONS or _ASSIGNMENT.search(holder.kind()):
        if value and value.kind() == "expression_list":
            value = operands(value)[0] if len(operands(value)) == 1 else value
    elif _OTHER_BINDING.search(holder.kind()):
        value = None
    else:
        return None
    function = enclosing_function(holder)
    extent = function.range() if function else None
    return Binding(holder, value, range(extent.start.index, extent.end.index) if extent else None)
