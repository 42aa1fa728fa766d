"""Finds where code refers to a name, however it was imported, in any grammar."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from bot.checks.parsing.imports import Segments, required_module, segments
from bot.checks.parsing.syntax import Syntax
from bot.checks.parsing.tokens import before, field_text, first_token, is_code, is_comment, operands, parents

UNNAMED = "?"
"""Stands for a receiver that is not a name, such as the result of a call."""

_MOST_SEGMENTS = 8
_SEPARATORS = {
    "php": ("->", "?->", "::", "\\"), "c": (".", "->"), "cpp": (".", "->", "::"), "lua": (".", ":"),
    "ruby": (".", "&.", "::"), "rust": (".", "::"), "java": (".", "::"), "kotlin": (".", "?.", "::"),
    "bash": (),
}  # fmt: skip
GLOBAL_OBJECTS = ("window", "globalThis", "global", "builtins", "Kernel")
_WITHOUT_BRACKETS = ("ruby", "elixir", "bash", "haskell", "nix")
_NAME = re.compile(r"[@#:]?[\w$][\w$.]*[!?]?")
_TYPE_ARGUMENTS = ("type_arguments", "type_argument_list", "template_argument_list")
_TRAILING = ("call_suffix", "template_string", "block", "case_block", "string", "table_constructor")
_DEFINITION = re.compile(
    r"definition|declarat|signature|function_(?:item|statement|expression)|^(?:singleton_)?method$|method_elem"
    r"|parameter|^(?:class|module|function|bind)$"
)
_DEFINING_WORDS = ("def", "defp", "fn", "func", "fun", "function", "class")
_BOUNDARY = re.compile(r"statement|^(?:argument_list|arguments|assignment|command)$")
_IMPORT = re.compile(r"import|^use_|using_directive|namespace_use|package_")


@dataclass(frozen=True, slots=True)
class Reference:
    node: SgNode
    """The whole call, or just the name where it is not called."""
    written: Segments = ()
    resolved: Segments = ()
    """With the first segment replaced by what the file imports or declares under that name."""
    arguments: tuple[SgNode, ...] | None = None
    """None unless it is called."""

    def keyword(self, name: str) -> SgNode | None:
        """The value of a Python keyword argument."""
        named = (each for each in self.arguments or () if each.kind() == "keyword_argument")
        return next((each.field("value") for each in named if field_text(each, "name") == name), None)

    @property
    def positional(self) -> list[SgNode]:
        return [each for each in self.arguments or () if each.kind() != "keyword_argument"]


def references(syntax: Syntax, words: Iterable[str]) -> Iterator[Reference]:
    """Every use of a name that ends in one of these words. Definitions and imports are not uses."""
    wanted = set(words)
    known = [*syntax.aliases.items(), *((name, path) for (name, _), path in syntax.taken.items())]
    renamed = [alias for alias, path in known if path and path[-1] in wanted]
    for leaf in syntax.leaves(*sorted(wanted), *renamed):
        if is_code(leaf) and (reference := _reference(leaf, syntax)):
            yield reference


def _reference(leaf: SgNode, syntax: Syntax) -> Reference | None:
    parent, previous = leaf.parent(), before(leaf)
    if parent is None or (previous and previous.text() in _DEFINING_WORDS) or _is_label(leaf, parent):
        return None
    if any(_IMPORT.search(above.kind()) for above in parents(leaf, 6)):
        return None
    call, arguments = _call(leaf, syntax.grammar)
    if arguments is not None and _DEFINITION.search(call.kind()):
        return None
    written = _qualified(leaf, syntax.grammar)
    resolved = without_global_object(syntax.resolve(written, leaf))
    return Reference(call, written, resolved, arguments)


def without_global_object(path: Segments) -> Segments:
    return path[1:] if len(path) > 1 and path[0] in GLOBAL_OBJECTS else path


def _is_label(leaf: SgNode, parent: SgNode) -> bool:
    """Whether the word names something new here: a definition, a key or a keyword argument."""
    if not (_DEFINITION.search(parent.kind()) or parent.kind() in ("keyword_argument", "pair", "assignment")):
        return False
    name = parent.field("name") or parent.field("key") or parent.field("left")
    return name is not None and name.range() == leaf.range()


def _qualified(leaf: SgNode, grammar: str) -> Segments:
    separators = _SEPARATORS.get(grammar, (".", "?."))
    path: Segments = (leaf.text(),)
    while (mark := before(leaf)) and mark.text() in separators and mark.kind() != "operator":
        receiver = before(mark)
        while receiver and receiver.text() in ("?", "!", "!!"):
            receiver = before(receiver)
        if len(path) > _MOST_SEGMENTS:
            return (UNNAMED, *path)
        if receiver is None or not _NAME.fullmatch(receiver.text()) or receiver.kind() in ("return", "new"):
            return path if mark.text() in ("\\", "::") else (*_computed(receiver), *path)
        path = (*segments(receiver.text()), *path)
        leaf = receiver
    return path


def _computed(last_token: SgNode | None) -> Segments:
    """A receiver that is not a name may still be a module: `require("fs").readFileSync`."""
    above = list(parents(last_token, 2)) if last_token and last_token.text() == ")" else []
    module = required_module(above[-1]) if above else None
    return segments(module) if module else (UNNAMED,)


def _call(leaf: SgNode, grammar: str) -> tuple[SgNode, tuple[SgNode, ...] | None]:
    following = _following(leaf)
    holder = following.parent() if following else None
    if following and holder:
        opening = first_token(following)
        is_a_value = re.search("statement|parenthesized|tuple", following.kind())
        if opening.text() == "(" and not is_a_value and grammar not in ("haskell", "nix", "bash"):
            listed = [each for each in opening.next_all() if each.is_named() and not is_comment(each)]
            return holder, (following,) if following.kind() == "generator_expression" else tuple(listed)
        if following.kind() in ("argument_list", "arguments", "token_tree"):
            return holder, tuple(operands(following))
        if following.kind() in _TRAILING and re.search("call", holder.kind()):
            return holder, ()
        if holder.kind() in ("command", "apply", "apply_expression"):
            if grammar == "bash" and next(parents(leaf)).kind() != "command_name":
                return leaf, None
            return holder, (following, *following.next_all())
    parent = leaf.parent()
    if grammar == "bash":
        return leaf, () if parent and parent.kind() == "command_name" else None
    is_receiver = following is not None and following.text() in (".", "&.", "::") and not leaf.prev()
    constructed = parent is not None and parent.kind() == "new_expression"
    return leaf, () if constructed or (grammar in _WITHOUT_BRACKETS and not is_receiver) else None


def _following(node: SgNode) -> SgNode | None:
    """The node after a name and its type arguments, within the same expression."""
    current: SgNode | None = node
    while current is not None and not _BOUNDARY.search(current.kind()):
        after = current.next()
        if after is None:
            current = current.parent()
        elif is_comment(after) or after.kind() in _TYPE_ARGUMENTS or _joins_a_call(after):
            current = after
        else:
            return after
    return None


def _joins_a_call(token: SgNode) -> bool:
    """The marks in `println!(…)`, `log?.(…)` and `parse::<T>(…)`."""
    after = token.next()
    if after is None or token.kind() not in ("!", "?.", "optional_chain", "::"):
        return False
    return after.kind() in ("token_tree", "arguments", *_TYPE_ARGUMENTS)
