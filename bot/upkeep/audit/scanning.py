"""An audit without a model: memories and a repository in, evidence out. It blocks, and touches no ledger."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel

from bot.checks.builtin import has_rule
from bot.checks.taught import applies_to
from bot.checks.whole_files import AnyCheck, WholeFile, run_on_files
from bot.memory.records import Memory, Scope
from bot.repos.tree import is_binary
from bot.upkeep.audit.hashing import Hasher
from bot.upkeep.audit.missing import Departures, Sightings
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


class Cache(BaseModel):
    release: str = ""
    versions: dict[str, str] = {}
    hits: dict[str, Lines] = {}
    sightings: Sightings = Sightings()


@dataclass(frozen=True, slots=True)
class Evidence:
    memory: Memory
    check: str | None
    """The hash of its check. None if it has none that applies to any file here."""
    violations: Sequence[Violation]
    missing: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class AuditResult:
    evidence: list[Evidence]
    """For every memory that was audited, even if the code says nothing of it."""
    files_read: int
    unread: list[str]
    cache: Cache


def audit(
    code: Codebase, memories: Sequence[Memory], followed: Collection[str], hasher: Hasher, cache: Cache
) -> AuditResult:
    known = cache.versions if cache.release == hasher.release else {}
    unchanged = {path for path, version in code.versions.items() if known.get(path) == version}
    checks = {memory.id: check for memory in memories if (check := check_of(memory))}
    keys = {m.id: hasher.of_check(checks[m.id], m.scope) for m in memories if m.id in checks}
    wanted = {keys[m.id]: (checks[m.id], m.scope) for m in memories if m.id in checks}
    found = scan(code, wanted, cache.hits, unchanged)
    departures = Departures(code, hasher, cache.sightings, unchanged, followed)
    missing = departures.of(memories)
    exceptions = [memory for memory in memories if memory.type == "exception"]

    def evidence(memory: Memory) -> Evidence:
        key = keys.get(memory.id)
        if key is None or not found.covered[key]:
            return Evidence(memory, None, [], missing[memory.id])
        return Evidence(
            memory, key, violations_of(memory, found.hits[key], code, exceptions), missing[memory.id]
        )

    # An unread file stays changed, so that every audit names it.
    unread = set(found.unread)
    versions = {path: version for path, version in code.versions.items() if path not in unread}
    kept = Cache(release=hasher.release, versions=versions, hits=found.hits, sightings=departures.now)
    return AuditResult([*map(evidence, memories)], found.read, found.unread, kept)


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
    """Reads only what has changed: what `earlier` says of a check still holds in the `unchanged` files."""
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


def excused_scopes(memory: Memory, exceptions: Sequence[Memory]) -> list[Scope]:
    """An exception for one piece of code excuses no whole file."""
    return [
        each.scope
        for each in exceptions
        if each.overrides(memory) and not each.code and each.scope.visible_in(memory.scope.conversation)
    ]


def violations_of(
    memory: Memory, hits: Lines, code: Codebase, exceptions: Sequence[Memory]
) -> list[Violation]:
    """Without those where the team made an exception to it."""
    excused = excused_scopes(memory, exceptions)
    return sorted(
        Violation(path, line)
        for path, lines in hits.items()
        if not any(scope.covers_file(path, code.languages[path]) for scope in excused)
        for line in lines
    )
