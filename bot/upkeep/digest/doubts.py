"""The reasons to look at a memory again: those that its own record gives, and those that audits give."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.memory.details import MemoryDetails
from bot.memory.records import Memory
from bot.memory.words import count, day, first_few
from bot.settings import Settings
from bot.store.audit_tables import SampleRow
from bot.upkeep.audit.hashing import Hasher
from bot.upkeep.audit.missing import named_in
from bot.upkeep.audit.samples import verdict
from bot.upkeep.audit.scanning import check_of
from bot.upkeep.audit.trends import Count, Trend
from bot.upkeep.digest.relations import Relation

_REJECTIONS = 2
_QUIET_REVIEWS = 20
_HIDDEN = 10
_MORE_VIOLATIONS = 3
_GROWTH = 1.25
_NAMES_SHOWN = 3
_SAMPLE_DAYS = 30


@dataclass(frozen=True, slots=True)
class Doubt:
    code: str
    evidence: str
    """A sentence. It may quote the memory's names and paths, and nothing else of its text."""
    weight: float
    """From 0, for age alone, to about 7."""
    twin: Memory | None = None
    relation: Relation | None = None
    group: Hashable = None
    """Doubts with the same code and group can be answered together."""


def growing(amount: float, threshold: float) -> float:
    """From 0 towards 1, so that more evidence ranks higher within one reason but never jumps to the next."""
    return amount / (amount + max(threshold, 1))


def last_kept(details: MemoryDetails, *or_actions: str) -> datetime | None:
    return max(
        (event.at for event in details.history if event.action in ("confirmed", *or_actions)), default=None
    )


def was_kept_lately(details: MemoryDetails, settings: Settings, now: datetime) -> bool:
    kept = last_kept(details)
    return kept is not None and kept >= now - timedelta(days=settings.stale_days)


def has_ended(memory: Memory, now: datetime) -> bool:
    return memory.until is not None and memory.until <= now


def is_snoozed(details: MemoryDetails, now: datetime) -> bool:
    return details.use.snoozed_until is not None and details.use.snoozed_until > now


def is_stale(memory: Memory, settings: Settings, now: datetime, *, in_file: bool) -> bool:
    ages = not (memory.pinned or in_file) and (settings.age_incidents or memory.type != "incident")
    return ages and (now - memory.confirmed_at).days >= settings.stale_days


def from_record(
    details: MemoryDetails, settings: Settings, now: datetime, *, in_file: bool
) -> Iterator[Doubt]:
    memory, use, since = details.memory, details.use, day(details.memory.confirmed_at)
    if memory.until and has_ended(memory, now):
        evidence = f"It ended on {day(memory.until)} and no longer applies. Keep brings it back for good."
        yield Doubt("ended", evidence, 6)
        return
    if use.times_rejected >= _REJECTIONS:
        evidence = f"{use.times_rejected} findings that cite it were rejected since {since}."
        yield Doubt("rejected", evidence, 6 + growing(use.times_rejected, _REJECTIONS))
    if use.paths_gone:
        evidence = f"Its paths may be gone: {use.paths_gone}."
        yield Doubt("paths_gone", evidence, 4, group=(memory.scope.repo, use.paths_gone))
    if memory.type == "mute" and use.times_hidden >= _HIDDEN:
        evidence = f"This mute has hidden {use.times_hidden:,} findings since {since}."
        yield Doubt("hides_many", evidence, 2 + growing(use.times_hidden, _HIDDEN))
    if memory.check and use.quiet_reviews >= _QUIET_REVIEWS:
        evidence = (
            f"Its check has not fired in {use.quiet_reviews:,} reviews of its scope, "
            "so the code may be fixed everywhere."
        )
        yield Doubt("check_quiet", evidence, 1 + growing(use.quiet_reviews, _QUIET_REVIEWS))
    if is_stale(memory, settings, now, in_file=in_file):
        age = (now - memory.confirmed_at).days
        evidence = f"Not confirmed by a person for {count(age, 'day')} (since {since})."
        yield Doubt(
            "stale",
            evidence,
            growing(age, settings.stale_days),
            group=(since, memory.author, memory.scope.repo),
        )


def from_audits(
    details: MemoryDetails, trends: Mapping[str, Trend], hasher: Hasher, *, in_file: bool
) -> Iterator[Doubt]:
    """`trends` are by repository. Keep and Edit settle the evidence as it stood then."""
    memory, kept = details.memory, last_kept(details, "edited")
    for repo, trend in trends.items():
        gone = trend.missing() - (trend.missing(kept) if kept else set())
        # A guideline still holds when the code that it gave as an example has gone.
        relied_on = (each for each in named_in(memory.text) if not (in_file and each.is_example))
        if names := [each.text for each in relied_on if hasher.of(each.text) in gone]:
            listed = first_few([f"`{name}`" for name in names], _NAMES_SHOWN)
            evidence = (
                f"{memory.id} names {listed}, which {'are' if names[1:] else 'is'} no longer in {repo}."
            )
            yield Doubt("names_gone", evidence, 5 + growing(len(names), 1), group=(repo, *sorted(names)))
        globs = [glob for glob in memory.scope.paths if not glob.startswith("!")]
        if globs and all(hasher.of(glob) in gone for glob in globs):
            yield no_such_paths(memory, repo)
        if counts := counts_of(memory, trend, hasher):
            then, now = [counts[0], *(each for each in counts if kept and each.at <= kept)][-1], counts[-1]
            if now.violations >= max(then.violations + _MORE_VIOLATIONS, then.violations * _GROWTH):
                evidence = (
                    f"{memory.id} had {count(then.violations, 'violation')} {then.when(memory)}, "
                    f"and has {now.violations:,} in {repo}."
                )
                yield Doubt("violations", evidence, 5 + growing(now.violations - then.violations, 10))


def is_recent(sample: SampleRow, now: datetime) -> bool:
    return (now - sample.at).days < _SAMPLE_DAYS


def from_samples(
    details: MemoryDetails, rows: Iterable[SampleRow], settings: Settings, now: datetime, *, in_file: bool
) -> Iterator[Doubt]:
    """A rule that is broken more than it is kept is in doubt. Of any other, a sample only adds to its age."""
    for row in (row for row in rows if row.places and not was_kept_lately(details, settings, now)):
        places, broken = len(row.places), sum(map(bool, row.places.values()))
        when = "" if is_recent(row, now) else f" on {day(row.at)}"
        words = f"{verdict(places, broken)} in {row.repo}{when}"
        words += f", such as {', '.join(row.examples)}" if broken else ""
        if broken > max(places / 2, 1):
            yield Doubt("broken", f"{words}: is it still the rule?", 5 + broken / places / 2)
        elif is_stale(details.memory, settings, now, in_file=in_file):
            yield Doubt("sampled", f"{words}.", 1 + broken / places)


def counts_of(memory: Memory, trend: Trend, hasher: Hasher) -> list[Count]:
    check = check_of(memory)
    return trend.counts(hasher.of_check(check, memory.scope)) if check else []


def no_such_paths(memory: Memory, repo: str) -> Doubt:
    evidence = f"No file in {repo} matches {', '.join(memory.scope.paths)} any more."
    return Doubt("paths_gone", evidence, 4.5, group=(repo, memory.scope.paths))
