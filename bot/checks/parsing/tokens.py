"""Steps through a syntax tree token by token, which works the same in every grammar."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

_TEXT = re.compile(r"comment|string|heredoc|regex|text|template_(?:chars|literal)|char|haddock|symbol")


def is_comment(node: SgNode) -> bool:
    return "comment" in node.kind() or node.kind() == "haddock"


def is_code(leaf: SgNode) -> bool:
    """False for the words of a string or a comment."""
    parent = leaf.parent()
    return not _TEXT.search(leaf.kind()) and not (parent and is_comment(parent))


def before(node: SgNode) -> SgNode | None:
    """The token before this node, comments aside."""
    current: SgNode | None = node
    while current is not None:
        sibling = current.prev()
        if sibling is None:
            current = current.parent()
        elif is_comment(sibling):
            current = sibling
        else:
            while children := sibling.children():
                sibling = children[-1]
            if not is_comment(sibling):
                return sibling
            current = sibling
    return None


def parents(node: SgNode, most: int = 60) -> Iterator[SgNode]:
    """Innermost first. Each step costs the node's depth, so `ancestors()` is quadratic in nested code."""
    for _ in range(most):
        if (parent := node.parent()) is None:
            return
        yield (node := parent)


def first_token(node: SgNode) -> SgNode:
    while child := node.child(0):
        node = child
    return node


def operands(node: SgNode) -> list[SgNode]:
    return [child for child in node.named_children() if not is_comment(child)]


def tokens_of(node: SgNode) -> list[SgNode]:
    found, pending = [], [node]
    while pending:
        current = pending.pop()
        if is_comment(current):
            continue
        if children := current.children():
            pending += reversed(children)
        else:
            found.append(current)
    return found


def field_text(node: SgNode, name: str) -> str:
    child = node.field(name)
    return child.text() if child else ""
