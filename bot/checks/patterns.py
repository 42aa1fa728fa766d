"""Turns a pattern that a person wrote into an ast-grep rule, or says what is wrong with it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from ast_grep_py import Config, Pattern, Rule, SgNode, SgRoot

from bot.checks.by_name.targets import ANY, NamePattern, path_of, targets_of
from bot.checks.parsing.imports import segments
from bot.checks.parsing.references import GLOBAL_OBJECTS
from bot.checks.parsing.skeleton import SCRIPT_GRAMMARS
from bot.checks.types import Check
from bot.errors import Refused

_LONGEST = 2000
_WILDCARD = re.compile(r"\$\$\$(?:[A-Z_][A-Z0-9_]*)?|\$\$?[A-Z_][A-Z0-9_]*\b")
_STAND_IN = "wild_card"

# Many grammars read a bare expression as an error or as a declaration, so the pattern is tried in
# each of these places in turn.
_BARE = ("", "")
_C_BODY = (("void _f() { ", "; }"), ("void _f() { ", " }"), _BARE)
_METHOD_BODY = (
    ("class _C { void _m() { ", "; } }"),
    ("class _C { void _m() { ", " } }"),
    ("class _C { ", " }"),
    _BARE,
    ("", " class _C {}"),
    ("class _C { void _m() { try {} ", " } }"),
)
_SCRIPT = (_BARE, ("class _C { ", " }"), ("try {} ", ""), ("_ = { ", " }"))
_PLACES = {
    "go": (("func _f() {\n", "\n}"), ("", "\n")),
    "java": _METHOD_BODY,
    "csharp": _METHOD_BODY,
    "c": _C_BODY,
    "cpp": _C_BODY,
    "dart": _C_BODY,
    "rust": (("fn _f() { ", "; }"), _BARE),
    "zig": (("fn _f() void { ", "; }"), _BARE),
    "php": (("<?php ", ";"), ("<?php ", "")),
    "solidity": (("contract _C { function _f() public { ", "; } }"), ("contract _C { ", " }"), _BARE),
    "css": (("a { ", " }"), _BARE),
    "markdown": (("", "\n"),),
    "json": (("{", "}"), _BARE),
    "hcl": (_BARE, ("_ = ", "")),
    "python": (_BARE, ("try: pass\n", ""), ("", "\ndef _f(): pass")),
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
    "tsx": _SCRIPT,
}


@dataclass(frozen=True, slots=True)
class Compiled:
    config: Config
    needs: tuple[str, ...]
    """Words that are all in any code that matches."""


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str, grammar: str) -> Compiled:
    pattern = pattern.encode(errors="replace").decode().strip()
    if len(pattern) > _LONGEST:
        raise Refused(f"The pattern is over {_LONGEST} characters. Keep only the call or statement to flag.")
    literal = literal_part(pattern)
    if not re.search(r"[^\s()\[\]{};,.]", literal):
        raise Refused(
            "The pattern names nothing, so it would match almost any code. "
            "Put the name to look for in it, as in `recordRefund($$$)`."
        )
    code = pattern.removesuffix(";").rstrip()
    for before, after in _PLACES.get(grammar, (_BARE,)):
        for candidate in dict.fromkeys((code, pattern)):
            if rule := _rule(before, candidate, after, grammar, as_statement=candidate != pattern):
                return Compiled(Config(rule=rule), tuple(re.findall(r"[A-Za-z_]\w+", literal)))
    raise Refused(
        f"The pattern is not one complete {grammar} expression or statement. Check its brackets and quotes, "
        "and write `$NAME` for any one piece of code and `$$$` for any number, as in `recordRefund($$$)`."
    )


def literal_part(pattern: str) -> str:
    return _WILDCARD.sub(" ", pattern)


def _rule(before: str, code: str, after: str, grammar: str, *, as_statement: bool) -> Rule | None:
    """The rule for `code` in this place, if it is a single well-formed node there."""
    sample = _WILDCARD.sub(_STAND_IN, code)
    root = SgRoot(before + sample + after, grammar).root()
    node = _node_at(root, len(before), sample)
    if node is None or _has_errors(root):
        return None
    rule = Rule(pattern=Pattern(context=before + code + after, selector=node.kind(), strictness="smart"))
    parent = node.parent()
    # Asking for the parent, not for the semicolon, also finds statements that are written without one.
    if as_statement and parent and parent.kind() == "expression_statement":
        rule["inside"] = {"kind": "expression_statement"}
    try:
        return rule if root.find(Config(rule=rule)) else None
    except RuntimeError:
        return None


def _node_at(root: SgNode, start: int, text: str) -> SgNode | None:
    """The innermost named node that is exactly this text."""
    found = None
    node: SgNode | None = root
    while node is not None:
        if node is not root and node.is_named() and node.text().strip() == text:
            found = node
        node = next((child for child in node.children() if _covers(child, start, start + len(text))), None)
    return found


def _covers(node: SgNode, start: int, end: int) -> bool:
    extent = node.range()
    return extent.start.index <= start and end <= extent.end.index


def _has_errors(root: SgNode) -> bool:
    pending = [root]
    while pending:
        node = pending.pop()
        # A wildcard may stand where the grammar wants a whole statement, semicolon and all.
        if node.text() == _STAND_IN:
            continue
        invented = not node.text() and not node.is_named() and node.kind() != ";"
        if node.kind() == "ERROR" or invented or (not node.text() and "identifier" in node.kind()):
            return True
        pending += node.children()
    return False


# Rules out checks by the words of the code, which costs far less than parsing it.


_ONLY_WORDS = bytes(byte if chr(byte).isascii() and chr(byte).isalnum() else 32 for byte in range(256))


@dataclass(frozen=True, slots=True)
class _Needs:
    words: frozenset[bytes]
    literals: tuple[str, ...] = ()
    spelling: re.Pattern[str] | None = None

    def are_in(self, words: set[bytes], code: str) -> bool:
        if not (self.words <= words and all(literal in code for literal in self.literals)):
            return False
        return self.spelling is None or bool(self.spelling.search(code))


def possible_checks(checks: Mapping[str, Check], grammar: str, code: str) -> dict[str, Check]:
    """Those that can run, and whose words are all in the code."""
    words = _words(code) if checks else set()
    return {
        key: check
        for key, check in checks.items()
        if any(needs.are_in(words, code) for needs in _alternatives(check, grammar))
    }


def _words(text: str) -> set[bytes]:
    return set(text.encode(errors="replace").translate(_ONLY_WORDS).split())


@lru_cache(maxsize=4096)
def _alternatives(check: Check, grammar: str) -> tuple[_Needs, ...]:
    try:
        if check.by_name:
            return tuple(_target_needs(target, grammar) for target in targets_of(check.pattern))
        return (_Needs(frozenset(), compile_pattern(check.pattern, grammar).needs),)
    except Refused:
        return ()


def _target_needs(target: NamePattern, grammar: str) -> _Needs:
    if target.is_module:
        module = segments(target.name)[-1]
        name = re.escape(module)
        if grammar == "python" and module == target.name:
            return _Needs(
                frozenset(_words(module)), spelling=re.compile(rf"(?:import|from) (?:.*, *)?{name}\b")
            )
        return _Needs(frozenset(_words(module)))
    path = [part for part in path_of(target.name) if part != ANY]
    if grammar not in ("python", "go", *SCRIPT_GRAMMARS):
        # Here a name can be in scope with no mention of where it is from.
        return _Needs(frozenset(_words(path[-1])), (path[-1],))
    word = re.escape(path[-1])
    if len(path) == 1 or path[0] in GLOBAL_OBJECTS:
        # The word comes first so that the search can skip to it.
        called = rf"{word}(?<!\w{word})(?:\s*[(<`]|\?\.| as |: \w+[,\s]*[,}}]|(?<=@{word}))"
        is_called = target.kind == "call" and not target.name.endswith(ANY) and len(path) == 1
        return _Needs(frozenset(_words(path[-1])), (path[-1],), re.compile(called) if is_called else None)
    owner = re.escape(path[-2].lstrip("_"))
    if grammar == "python":
        renamed = rf" as | import (?:\*|(?:\([^)]*|.*)\b{word}\b)|[\"']\)"
    else:
        renamed = r"[\"'`/]| as |: [\w{]|[ \t]*(?:[;,\n]|$)"
    spelling = re.compile(rf"{owner}(?:[\s\\?!]*+(?:(?:#|//).*\s*+)*+\.[\s\\]*{word}\b|{renamed})")
    return _Needs(frozenset(_words(" ".join(path[-2:]))), (path[-1],), spelling)
