"""A review by checks alone that nothing records. A commit hook waits for it, so it loads no database."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from bot.diffs.types import Diff
from bot.memory.records import Memory
from bot.memory.search.recall import Recaller
from bot.repos.clone import Clone
from bot.review.annotating import note_waivers
from bot.review.checking import run_checks
from bot.review.context.stage import add_context, in_clone
from bot.review.coverage import report_of, status_of
from bot.review.findings import risk, worst_first
from bot.review.identity import group_key, merge_duplicates
from bot.review.mutes import set_aside
from bot.review.preparing import recall, work_on
from bot.review.report import Review
from bot.settings import Settings


@dataclass(frozen=True, slots=True)
class _FromFile:
    known: Mapping[str, Memory]

    async def memories(self) -> Mapping[str, Memory]:
        return self.known


async def check(
    review: Review, diff: Diff, memories: Mapping[str, Memory], settings: Settings, first_number: int
) -> Review:
    """The stages of `run_pipeline` that need neither a model nor earlier reviews."""
    work = work_on(review, diff, None, memories, None, settings.rule_tokens)
    await add_context(work, partial(in_clone, Clone.find()), for_model=False)
    await recall(work, Recaller(_FromFile(memories), None))
    run_checks(work)
    note_waivers(work)
    merge_duplicates(work)
    set_aside(work, settings.min_confidence)

    leads: dict[str, int] = {}
    findings = [
        replace(finding, number=number, lead=leads.setdefault(group_key(finding), number))
        for number, finding in enumerate((f for each in work.files for f in each.findings), first_number)
    ]
    report = report_of(work)
    return replace(
        review,
        report=report,
        status=status_of(report, findings),
        findings=tuple(sorted(findings, key=worst_first)),
        risk=risk(finding.severity for finding in findings if finding.state == "open"),
    )
