"""The reasons to look at a memory again that audits give."""

from collections.abc import Iterator, Mapping

from bot.memory.audit.marks import Marks
from bot.memory.audit.references import named_in
from bot.memory.audit.trends import Count, Trend
from bot.memory.audit.violations import check_of
from bot.memory.details import MemoryDetails
from bot.memory.hygiene.doubts import Doubt, growing, last_kept
from bot.memory.records import Memory
from bot.memory.words import count, first_few

_MORE_VIOLATIONS = 3
_GROWTH = 1.25
_NAMES_SHOWN = 3


def from_audits(
    details: MemoryDetails, trends: Mapping[str, Trend], marks: Marks, *, in_file: bool
) -> Iterator[Doubt]:
    """`trends` are by repository. Keep and Edit settle the evidence as it stood then."""
    memory, kept = details.memory, last_kept(details, "edited")
    for repo, trend in trends.items():
        gone = trend.missing() - (trend.missing(kept) if kept else set())
        # A guideline still holds when the code that it gave as an example has gone.
        relied_on = (each for each in named_in(memory.text) if not (in_file and each.is_example))
        if names := [each.text for each in relied_on if marks.of(each.text) in gone]:
            listed = first_few([f"`{name}`" for name in names], _NAMES_SHOWN)
            evidence = (
                f"{memory.id} names {listed}, which {'are' if names[1:] else 'is'} no longer in {repo}."
            )
            yield Doubt("names_gone", evidence, 5 + growing(len(names), 1), group=(repo, *sorted(names)))
        globs = [glob for glob in memory.scope.paths if not glob.startswith("!")]
        if globs and all(marks.of(glob) in gone for glob in globs):
            yield no_such_paths(memory, repo)
        if counts := counts_of(memory, trend, marks):
            then, now = [counts[0], *(each for each in counts if kept and each.at <= kept)][-1], counts[-1]
            if now.violations >= max(then.violations + _MORE_VIOLATIONS, then.violations * _GROWTH):
                evidence = (
                    f"{memory.id} had {count(then.violations, 'violation')} {then.when(memory)}, "
                    f"and has {now.violations:,} in {repo}."
                )
                yield Doubt("violations", evidence, 5 + growing(now.violations - then.violations, 10))


def counts_of(memory: Memory, trend: Trend, marks: Marks) -> list[Count]:
    check = check_of(memory)
    return trend.counts(marks.of_check(check, memory.scope)) if check else []


def no_such_paths(memory: Memory, repo: str) -> Doubt:
    evidence = f"No file in {repo} matches {', '.join(memory.scope.paths)} any more."
    return Doubt("paths_gone", evidence, 4.5, group=(repo, memory.scope.paths))
