"""Rules out checks by the words of the code, which costs far less than parsing it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from bot.checks.by_name.targets import ANY, NamePattern, path_of, targets_of
from bot.checks.parsing.imports import segments
from bot.checks.parsing.references import GLOBAL_OBJECTS
from bot.checks.parsing.skeleton import SCRIPT_GRAMMARS
from bot.checks.patterns import compile_pattern
from bot.checks.types import Check
from bot.errors import Refused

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
        renamed = r"[\"'`/]| as |: \w"
    spelling = re.compile(rf"{owner}(?:[\s\\?!]*+(?:(?:#|//).*\s*+)*+\.[\s\\]*{word}\b|{renamed})")
    return _Needs(frozenset(_words(" ".join(path[-2:]))), (path[-1],), spelling)
