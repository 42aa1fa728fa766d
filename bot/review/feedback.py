"""Deciding on findings, taking a verdict back, and reading where a finding stands."""

from dataclasses import dataclass

from sqlmodel import Session

from bot.caller import Caller
from bot.memory import memories
from bot.memory.actors import id_of
from bot.memory.drafts import Draft
from bot.memory.records import Memory, Scope, Viewer
from bot.review import deciding, fates, records, saving
from bot.review.fates import Fate
from bot.review.findings import Finding, worst_first
from bot.review.report import Review
from bot.review.verdicts import Effect, Standing, Verdict, standing
from bot.services import Services

_SAME_LESSON = 0.85


@dataclass(frozen=True, slots=True)
class FindingView:
    finding: Finding
    review: Review
    """The latest that reported it."""
    group: list[Finding]
    verdicts: list[Standing]
    cited: list[Memory]
    fates: dict[int, Fate]
    """Of the group's findings, by number."""

    @property
    def places(self) -> list[Finding]:
        """The group's findings that are not closed, or all of them once every one is."""
        left = [finding for finding in self.group if not self.fates[finding.number].closing]
        return sorted(left or self.group, key=worst_first)

    @property
    def mutes(self) -> dict[str, Memory]:
        return {each.effect.mute.id: each.effect.mute for each in self.verdicts if each.effect.mute}


async def view(
    services: Services, finding_id: str, viewer: Viewer, review: Review | None = None
) -> FindingView:
    known = await services.catalog.memories()

    def load(db: Session) -> FindingView:
        row = records.visible_finding(db, finding_id, viewer)
        group, latest = deciding.group_of(db, row), review or records.load_review(db, row.review_id)
        cited = [known[key] for key in row.memory_ids if key in known and viewer.sees(known[key])]
        numbers = [finding.number for finding in group]
        known_fates = {fate.finding.number: fate for fate in fates.of_findings(db, numbers)}
        return FindingView(records.to_finding(row), latest, group, standing(db, numbers), cited, known_fates)

    return await services.ledger.read(load)


async def decide(caller: Caller, finding_id: str, verdict: Verdict, *, whole_group: bool = False) -> Effect:
    services, actor, twin = caller.services, caller.actor, None
    row = await services.ledger.read(records.visible_finding, finding_id, actor.viewer)
    # A model words one lesson differently each time. A check's lesson is found by its rule.
    if verdict.verdict == "accept" and row.lesson and not (row.memory_ids or row.rule):
        near = await services.twins.near(
            row.lesson, Scope(row.repo, (), row.language, row.conversation), actor.viewer
        )
        twin = next((memory.id for memory, closeness in near if closeness >= _SAME_LESSON), None)
    await caller.write(
        "verdict",
        lambda db: deciding.give(
            db, finding_id, verdict, actor, caller.now, whole_group=whole_group, twin=twin
        ),
    )
    given = await services.ledger.read(standing, [row.number])
    return next((each.effect for each in given if id_of(each.person) == actor.id), Effect())


async def undo(caller: Caller, finding_id: str, *, whole_group: bool = False) -> None:
    await caller.write(
        "undo", lambda db: deciding.undo(db, finding_id, caller.actor, caller.now, whole_group=whole_group)
    )


async def say_fixed(caller: Caller, review: Review, finding_id: str | None = None) -> None:
    """Have the next review ask about a finding's group, or all, though the model saw the same changes."""

    def claim(db: Session) -> None:
        lead = finding_id and records.visible_finding(db, finding_id, caller.viewer).lead
        unfixed = (fate.finding for fate in fates.of_subject(db, review.subject) if fate.state == "open")
        meant = (each for each in unfixed if each.state != "doubtful" and lead in (None, each.lead))
        db.add_all(fates.move(finding.number, "claimed", review, caller.now) for finding in meant)

    await caller.write("fixed", claim, "review")


async def restore(caller: Caller, review: Review, finding_id: str) -> int:
    """Bring back a muted finding's group. Returns the group's lead."""
    lead = (await caller.services.ledger.read(records.visible_finding, finding_id, caller.viewer)).lead
    await caller.write("restore", lambda db: saving.restore(db, review.number, lead))
    return lead


async def teach(caller: Caller, finding_id: str, draft: Draft) -> Memory:
    """A lesson in a person's own words, about a finding."""
    return await memories.saved(
        caller, "teach", lambda db: deciding.teach(db, finding_id, draft, caller.actor, caller.now)
    )
