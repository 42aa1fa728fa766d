"""Audits in the ledger: storing one, and reading how the evidence has moved."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby

from sqlmodel import Session, col, delete, func, select

from bot.memory.records import Memory
from bot.memory.words import day
from bot.store.audit_tables import AuditCacheRow, AuditRow, EvidenceRow
from bot.store.tables import MemoryRow
from bot.upkeep.audit.hashing import Hasher
from bot.upkeep.audit.scanning import AuditResult, Cache, Evidence
from bot.upkeep.audit.sources import MIRROR, Codebase

_MOST_COPIES = 3
"""CI checks a repository out into ever new folders."""


@dataclass(frozen=True, slots=True)
class Count:
    at: datetime
    violations: int

    def when(self, memory: Memory) -> str:
        is_first_day = abs(self.at - memory.created_at) < timedelta(days=1)
        return "when it was taught" if is_first_day else f"on {day(self.at)}"


@dataclass(frozen=True, slots=True)
class Trend:
    """One memory in one repository, oldest first, with a row for each change."""

    rows: Sequence[EvidenceRow]

    def counts(self, check: str | None) -> list[Count]:
        counts = (Count(row.at, row.violations) for row in self.rows if check and row.check == check)
        return [next(same) for _, same in groupby(counts, lambda each: each.violations)]

    def missing(self, at: datetime | None = None) -> set[str]:
        audited = [row for row in self.rows if not row.is_preview and (at is None or row.at <= at)]
        return set(audited[-1].missing) if audited else set()


def trends(db: Session, repo: str | None = None) -> dict[str, dict[str, Trend]]:
    """By memory id, then by repository."""
    query = select(EvidenceRow).order_by(col(EvidenceRow.id))
    rows: dict[str, dict[str, list[EvidenceRow]]] = defaultdict(lambda: defaultdict(list))
    for row in db.exec(query.where(EvidenceRow.repo == repo) if repo else query):
        rows[f"M{row.memory_id}"][row.repo].append(EvidenceRow(**row.model_dump()))
    return {key: {name: Trend(each) for name, each in by_repo.items()} for key, by_repo in rows.items()}


def files_followed(db: Session) -> dict[str, str]:
    """For each memory that is still in a guideline file, that file's key."""
    rows = db.exec(select(MemoryRow.id, MemoryRow.import_key).where(col(MemoryRow.import_key).is_not(None)))
    return {f"M{number}": key for number, key in rows if key}


def mirrored(db: Session) -> list[str]:
    """The repositories that an audit has read from their forge."""
    return list(db.exec(select(AuditCacheRow.repo).where(AuditCacheRow.place == MIRROR)))


def last_audit(db: Session, repo: str) -> datetime | None:
    return db.exec(select(func.max(AuditRow.at)).where(AuditRow.repo == repo)).one()


def load_cache(db: Session, repo: str, place: str) -> Cache:
    """This copy's, with what every copy has shown about whose a name is."""
    rows = db.exec(select(AuditCacheRow).where(AuditCacheRow.repo == repo))
    caches = {row.place: Cache.model_validate(row.content) for row in rows}
    cache = caches.pop(place, Cache())
    for other in caches.values():
        cache.sightings.own |= other.sightings.own
        cache.sightings.foreign |= other.sightings.foreign
    return cache


def save(db: Session, code: Codebase, outcome: AuditResult, now: datetime) -> None:
    hasher, earlier = Hasher.load(db), trends(db, code.name)
    total = sum(len(each.violations) for each in outcome.evidence)
    db.add(AuditRow(repo=code.name, at=now, sha=code.tree.sha, violations=total))
    for each in outcome.evidence:
        trend = earlier.get(each.memory.id, {}).get(code.name, Trend([]))
        counts, missing = trend.counts(each.check), {hasher.of(name) for name in each.missing}
        last = next((row.check for row in reversed(trend.rows) if not row.is_preview), None)
        is_same_count = not counts or counts[-1].violations == len(each.violations)
        if not (is_same_count and last == each.check and missing == trend.missing()):
            db.add(_row(each, code, now, missing=sorted(missing)))
    forgotten = select(MemoryRow.id).where(col(MemoryRow.forgotten_by).is_not(None))
    db.exec(delete(EvidenceRow).where(col(EvidenceRow.memory_id).in_(forgotten)))
    others = select(AuditCacheRow).where(
        AuditCacheRow.repo == code.name, col(AuditCacheRow.place).not_in([code.place, MIRROR])
    )
    for row in sorted(db.exec(others), key=lambda row: row.content["at"], reverse=True)[_MOST_COPIES - 1 :]:
        db.delete(row)
    content = outcome.cache.model_dump(mode="json") | {"at": now.isoformat()}
    db.merge(AuditCacheRow(repo=code.name, place=code.place, content=content))


def save_baseline(db: Session, code: Codebase, evidence: Evidence, now: datetime) -> None:
    """What a check on offer matches. Its trend starts here, if it is saved."""
    db.exec(
        delete(EvidenceRow).where(
            col(EvidenceRow.memory_id) == evidence.memory.number,
            col(EvidenceRow.repo) == code.name,
            col(EvidenceRow.check) == evidence.check,
            col(EvidenceRow.is_preview),
        )
    )
    db.add(_row(evidence, code, now, is_preview=True))


def _row(
    evidence: Evidence,
    code: Codebase,
    now: datetime,
    *,
    missing: Sequence[str] = (),
    is_preview: bool = False,
) -> EvidenceRow:
    return EvidenceRow(
        memory_id=evidence.memory.number,
        repo=code.name,
        at=now,
        check=evidence.check,
        violations=len(evidence.violations),
        missing=list(missing),
        is_preview=is_preview,
    )
