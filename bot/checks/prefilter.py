"""Rules out checks by the words of the code, which costs far less than parsing it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from bot.checks.imports import segments
from bot.checks.patterns import compile_pattern
from bot.checks.targets import ANY, Target, path_of, targets_of
from bot.checks.types import Check
from bot.errors import Refused

_ONLY_WORDS = bytes(byte if chr(byte).isascii() and chr(byte).isalnum() else 32 for byte in range(256))


@dataclass(frozen=True, slots=True)
class _Needs:
    words: frozenset[bytes]
    literals: tuple[str, ...] = ()
    any_of: tuple[re.Pattern[str], ...] = ()

    def are_in(self, words: set[bytes], code: str) -> bool:
        if not (self.words <= words and all(literal in code for literal in self.literals)):
            return False
        return not self.any_of or any(pattern.search(code) for pattern in self.any_of)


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


def _target_needs(target: Target, grammar: str) -> _Needs:
    if target.is_module:
        module = segments(target.name)[-1]
        imported = re.compile(rf"(?:import|from) [^\n]*\b{re.escape(module)}\b")
        is_top_level = grammar == "python" and module == target.name
        return _Needs(frozenset(_words(module)), any_of=(imported,) if is_top_level else ())
    path = [part for part in path_of(target.name) if part != ANY]
    word = re.escape(path[-1])
    if len(path) == 1 or grammar != "python":
        # Elsewhere a name can be in scope with no mention of where it is from.
        named = path[-1:] if grammar == "cpp" else path[-2:]
        return _Needs(frozenset(_words(" ".join(named))), (path[-1],))
    owner = re.escape(path[-2].lstrip("_"))
    spelled = rf"{owner}(?:[\s\\]*\.[\s\\]*{word}\b| as | import (?:\*|(?:\([^)]*|[^\n]*)\b{word}\b)|[\"']\))"
    return _Needs(frozenset(_words(" ".join(path[-2:]))), any_of=(re.compile(spelled),))
