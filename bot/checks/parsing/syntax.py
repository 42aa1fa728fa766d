"""Parsed code, with what its names stand for."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from ast_grep_py import SgNode, SgRoot

from bot.checks.parsing.imports import IMPORT_WORDS, Import, Segments, imports_in
from bot.checks.parsing.tokens import operands, parents

_MOST_USES = 500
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
