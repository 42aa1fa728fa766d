"""Holding memory against a repository's code, on request and before a digest."""

import asyncio
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlmodel import Session

from bot.caller import Caller
from bot.errors import PrecedentError, Refused
from bot.learn.imports.following import learned_repositories
from bot.memory.records import Memory, Viewer
from bot.memory.words import count, day, first_few
from bot.redact import redact
from bot.review.records import was_fetched
from bot.review.repositories import default_tree
from bot.services import Services
from bot.upkeep.audit import samples, scanning, trends
from bot.upkeep.audit.hashing import Hasher
from bot.upkeep.audit.samples import Sample
from bot.upkeep.audit.scanning import Violation
from bot.upkeep.audit.sources import Codebase
from bot.upkeep.audit.trends import Count
from bot.upkeep.reading import Progress, Reader, budget_of, rule_named

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Reading:
    """Asks an audit to have the model read for the rules that have no check."""

    only: Sequence[str] = ()
    tokens: int | None = None
    progress: Progress | None = None


@dataclass(frozen=True, slots=True)
class AuditedMemory:
    memory: Memory
    violations: Sequence[Violation]
    missing: Sequence[str]
    counts: Sequence[Count]
    """Its check's, oldest first, with one for each change."""
    sample: Sample | None = None
    """What a model read for it. That is no count of violations."""

    @property
    def violation_words(self) -> str:
        words = count(len(self.violations), "violation")
        if len(self.counts) < 2:
            return words
        first, last = self.counts[0], self.counts[-2]
        earlier = [f"{first.violations:,} {first.when(self.memory)}"]
        earlier += [f"{last.violations:,} on {day(last.at)}"] if len(self.counts) > 2 else []
        return f"{words} ({', '.join(earlier)})"


@dataclass(frozen=True, slots=True)
class AuditReport:
    name: str
    memories: Sequence[AuditedMemory]
    """Those with evidence, the most first."""
    audited: int
    checks: int
    files_read: int
    unread: Sequence[str]
    previous: datetime | None
    unchecked: int = 0
    """The rules that have no check."""
    reader: Reader | None = None
    """Set if a model was asked to read for them."""

    @property
    def summary(self) -> str:
        if not self.audited:
            return f"No memory applies to {self.name} yet. Teach or learn a rule first."
        violations = sum(len(each.violations) for each in self.memories)
        missing = len({name for each in self.memories for name in each.missing})
        counted = (
            f"{self.name}: {count(violations, 'violation')} of {count(self.checks, 'check')}, and "
            f"{count(missing, 'missing name or path', 'missing names or paths')}, "
            f"in {count(self.audited, 'memory', 'memories')}."
        )
        if not (self.reader and self.unchecked):
            return counted
        read = [each.sample for each in self.memories if each.sample and each.sample.places]
        places, broken = sum(each.places for each in read), sum(bool(each.broken) for each in read)
        return (
            f"{counted} The model read {count(places, 'place')} for {len(read)} of "
            f"{count(self.unchecked, 'rule')} with no check, and found {broken} of those rules broken."
        )

    @property
    def notes(self) -> list[str]:
        since = f" The rest are as they were on {day(self.previous)}." if self.previous else ""
        notes = [f"Read {count(self.files_read, 'file')} for the checks.{since}"] * bool(self.checks)
        if self.unread:
            notes.append(f"Not read, being over 1 MB or not text: {first_few(self.unread)}.")
        if self.reader and self.unchecked:
            used = f"It used {self.reader.spent:,} of {self.reader.budget:,} tokens."
            notes.append(f"What the model read is a sample of the likeliest places, and not a count. {used}")
            notes += ["Run it again to read more: what was read is kept."] * bool(self.reader.stopped)
        elif self.unchecked:
            notes.append(
                f"For {count(self.unchecked, 'rule')} with no check, only names and paths were looked for."
            )
        return notes


async def from_mirror(services: Services, viewer: Viewer, repo: str) -> Codebase:
    return Codebase(repo, await default_tree(services, viewer, repo))


async def is_on_a_forge(services: Services, repo: str) -> bool:
    """Unasked, a repository's name goes to a forge only if the team is known to use one."""
    if services.forges.is_set_up_for(repo):
        return True
    return await services.ledger.read(lambda db: was_fetched(db, repo) or repo in trends.mirrored(db))


async def audit(
    caller: Caller, code: Codebase, under: str = "", reading: Reading | None = None
) -> AuditReport:
    """The whole repository is audited and stored. `under` narrows the violations shown to one folder."""
    caller.actor.require("review")
    caller.actor.require_repo(code.repo)
    ledger, reader, sampled = caller.services.ledger, None, {}
    unchecked = [m for m in (await caller.memories()).values() if samples.is_readable(m, code.repo)]
    if reading:
        unchecked = [await _readable(caller, key, code) for key in dict.fromkeys(reading.only)] or unchecked
        reader = Reader(caller.services, code.repo, "audit", await budget_of(caller.services, reading.tokens))
        sampled = await samples.take(reader, code, unchecked, under, reading.progress)
    previous = await ledger.read(trends.last_audit, code.name)
    outcome = await _run(caller.services, code)
    history, visible = await ledger.read(trends.trends, code.name), await caller.services.catalog.memories()
    # A memory may have been forgotten while the audit ran.
    seen = [
        each for each in outcome.evidence if each.memory.id in visible and caller.viewer.sees(each.memory)
    ]
    found = []
    for each in seen:
        trend = history.get(each.memory.id, {}).get(code.name)
        counts = trend.counts(each.check) if trend and not under else []
        shown = redacted(violation for violation in each.violations if violation.path.startswith(under))
        if shown or each.missing or each.memory.id in sampled:
            found.append(AuditedMemory(each.memory, shown, each.missing, counts, sampled.get(each.memory.id)))
    found.sort(key=_most_evidence_first)
    checks, unread = sum(bool(each.check) for each in seen), [*map(redact, outcome.unread)]
    return AuditReport(
        code.name, found, len(seen), checks, outcome.files_read, unread, previous, len(unchecked), reader
    )


async def _readable(caller: Caller, memory_id: str, code: Codebase) -> Memory:
    rule = await rule_named(caller, memory_id)
    if not samples.is_readable(rule, code.repo):
        raise Refused(f"{rule.id} has a check, or is not in force in {code.name}. Audit without naming it.")
    return rule


def _most_evidence_first(each: AuditedMemory) -> tuple[int, ...]:
    sample = each.sample or Sample()
    return -len(each.violations), -sample.broken, not each.missing, not sample.places, each.memory.number


def redacted(violations: Iterable[Violation]) -> list[Violation]:
    """A file's name can hold a credential too."""
    found = list(violations)
    paths = {path: redact(path) for path in {each.path for each in found}}
    return [replace(each, path=paths[each.path]) for each in found]


async def _run(services: Services, code: Codebase) -> scanning.AuditResult:
    """Every memory is audited, whoever asks, so that the stored trend has no gaps."""
    stored = (await services.catalog.memories()).values()
    memories = [memory for memory in stored if memory.guides and memory.scope.repo in (None, code.repo)]

    def load(db: Session) -> tuple[dict[str, str], Hasher, scanning.Cache]:
        return trends.files_followed(db), Hasher.load(db), trends.load_cache(db, code.name, code.place)

    outcome = await asyncio.to_thread(scanning.audit, code, memories, *await services.ledger.read(load))
    if memories:
        await services.ledger.write(trends.save, code, outcome, services.clock.now())
    return outcome


async def learned(services: Services, viewer: Viewer) -> list[str]:
    scopes = await services.ledger.read(learned_repositories)
    return [scope.repo for scope in scopes if scope.repo and viewer.reaches(scope.repo, scope.conversation)]


async def _is_the_teams(services: Services, repo: str) -> bool:
    """A digest that is run in someone else's project must not bring evidence from it."""
    named = any(memory.scope.repo == repo for memory in (await services.catalog.memories()).values())
    return named or await services.ledger.read(trends.last_audit, repo) is not None


async def refresh(
    services: Services, viewer: Viewer, further: Iterable[str] = (), local: Codebase | None = None
) -> tuple[list[Codebase], list[str]]:
    """Before a digest: audit what was learned, mirrored before or is `further`. Also gives the failures."""
    repos = [repo for repo in await learned(services, viewer) if await is_on_a_forge(services, repo)]
    repos += [*await services.ledger.read(trends.mirrored), *further]
    repos += [local.name] if local and await _is_the_teams(services, local.name) else []
    audited, problems = [], []
    for repo in filter(viewer.may_use, dict.fromkeys(repos)):
        try:
            code = local if local and repo == local.name else await from_mirror(services, viewer, repo)
            await _run(services, code)
            audited.append(code)
        except PrecedentError as error:
            _log.warning("%s was not audited: %s", repo, error)
            problems.append(f"{repo} was not audited. {error}")
    return audited, problems
