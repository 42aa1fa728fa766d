"""One audit: memories and a repository in, evidence out. It blocks, and touches no ledger."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from bot.memory.records import Memory
from bot.upkeep.audit.marks import Marks
from bot.upkeep.audit.missing import Departures, Sightings
from bot.upkeep.audit.sources import Codebase
from bot.upkeep.audit.violations import Lines, Violation, check_of, scan, violations_of


class Cache(BaseModel):
    release: str = ""
    versions: dict[str, str] = {}
    hits: dict[str, Lines] = {}
    sightings: Sightings = Sightings()


@dataclass(frozen=True, slots=True)
class Evidence:
    memory: Memory
    check: str | None
    """The mark of its check. None if it has none that applies to any file here."""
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
    code: Codebase, memories: Sequence[Memory], followed: Collection[str], marks: Marks, cache: Cache
) -> AuditResult:
    known = cache.versions if cache.release == marks.release else {}
    unchanged = {path for path, version in code.versions.items() if known.get(path) == version}
    checks = {memory.id: check for memory in memories if (check := check_of(memory))}
    keys = {m.id: marks.of_check(checks[m.id], m.scope) for m in memories if m.id in checks}
    wanted = {keys[m.id]: (checks[m.id], m.scope) for m in memories if m.id in checks}
    found = scan(code, wanted, cache.hits, unchanged)
    departures = Departures(code, marks, cache.sightings, unchanged, followed)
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
    kept = Cache(release=marks.release, versions=versions, hits=found.hits, sightings=departures.now)
    return AuditResult([*map(evidence, memories)], found.read, found.unread, kept)
