"""Where checks match in a repository, reading only the files that changed since the last time."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from bot.checks.builtin import has_rule
from bot.checks.taught import applies_to
from bot.checks.whole_files import AnyCheck, WholeFile, run_on_files
from bot.memory.records import Memory, Scope
from bot.repos.tree import is_binary
from bot.upkeep.audit.sources import Codebase

Lines = dict[str, list[int]]
"""By path."""


@dataclass(frozen=True, slots=True, order=True)
class Violation:
    path: str
    line: int


@dataclass(slots=True)
class Scan:
    hits: dict[str, Lines] = field(default_factory=dict)
    covered: dict[str, int] = field(default_factory=dict)
    """How many files each check applies to."""
    read: int = 0
    unread: list[str] = field(default_factory=list)
    """Too large, or not text."""


def check_of(memory: Memory) -> AnyCheck | None:
    """Its own check, or the built-in one that it was learned from."""
    if memory.type == "exception":
        return None
    return memory.check or (memory.rule if memory.rule and has_rule(memory.rule) else None)


def scan(
    code: Codebase,
    checks: Mapping[str, tuple[AnyCheck, Scope]],
    earlier: Mapping[str, Lines],
    unchanged: Collection[str],
) -> Scan:
    """What `earlier` says of a check still holds in the `unchanged` files."""
    result, due = Scan(), defaultdict(list)
    covered: dict[tuple[Scope, frozenset[str]], list[str]] = {}
    languages = set(code.languages.values())
    for key, (check, scope) in checks.items():
        own = frozenset(language for language in languages if _reads(check, language))
        if (scope, own) not in covered:
            covered[scope, own] = [
                path for path, each in code.languages.items() if each in own and scope.covers_file(path, each)
            ]
        result.covered[key] = len(covered[scope, own])
        result.hits[key] = {path: lines for path, lines in earlier.get(key, {}).items() if path in unchanged}
        for path in covered[scope, own]:
            if key not in earlier or path not in unchanged:
                due[path].append(key)
    files = (
        WholeFile(path, code.languages[path], data, due[path])
        for path, data in code.tree.read_raw(due)
        if not is_binary(data)
    )
    unread = set(due)
    for path, hits in run_on_files({key: check for key, (check, _) in checks.items()}, files, len(due)):
        if hits is not None:
            unread.discard(path)
            for key, lines in hits.items():
                result.hits[key][path] = lines
    result.read, result.unread = len(due) - len(unread), sorted(unread)
    return result


def _reads(check: AnyCheck, language: str) -> bool:
    return has_rule(check, language) if isinstance(check, str) else applies_to(check, language)


def violations_of(
    memory: Memory, hits: Lines, code: Codebase, exceptions: Sequence[Memory]
) -> list[Violation]:
    """Without those where the team made an exception to it."""
    excused = [
        each.scope
        for each in exceptions
        if each.overrides(memory) and each.scope.visible_in(memory.scope.conversation)
    ]
    return sorted(
        Violation(path, line)
        for path, lines in hits.items()
        if not any(scope.covers_file(path, code.languages[path]) for scope in excused)
        for line in lines
    )
