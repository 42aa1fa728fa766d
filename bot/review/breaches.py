"""Checking code against given rules and nothing else. Nothing is stored."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from bot.diffs.types import FileDiff
from bot.errors import Refused
from bot.kinds import Use
from bot.memory.records import Memory
from bot.review.annotating import note_waivers
from bot.review.checking import run_checks
from bot.review.evidence import with_evidence
from bot.review.findings import Finding
from bot.review.identity import merge_duplicates
from bot.review.loading import excused_findings
from bot.review.model_pass import prompt
from bot.review.model_pass.batches import pieces_of
from bot.review.model_pass.scheduler import ask_model
from bot.review.mutes import set_aside
from bot.review.prose import add_prose
from bot.review.report import WATCHER, Report, Review, ReviewRequest
from bot.review.work import FileWork, Work
from bot.services import Services

if TYPE_CHECKING:
    from bot.model.client import Model


@dataclass(frozen=True, slots=True)
class Breaches:
    findings: list[Finding]
    """Each cites one of the rules. What an exception or a waiver hides is left out."""
    tokens: int
    unread: dict[str | None, str]
    """By path, why a file was not fully read."""


async def find_breaches(
    services: Services,
    files: Sequence[FileDiff],
    rules: Sequence[Memory],
    *,
    use: Use,
    repo: str | None,
    tokens: int,
    conversation: str | None = None,
    title: str | None = None,
    description: str | None = None,
    commit_messages: Sequence[str] = (),
    sources: Mapping[str, str] | None = None,
    note: str = "",
    priority: Literal["review", "background"] = "review",
) -> Breaches:
    """Run the rules' checks, and spend at most `tokens` on the model. With 0, no model is needed.

    The text must be redacted. A file in no rule's scope is only named. `sources` are the whole files after
    the change, by path, and `note` ends the model's instructions.
    """
    model = services.model if tokens else None
    if tokens and not model:
        raise Refused("Only a model can read code against a rule. Set GROQ_API_KEY, then try again.")
    asker = WATCHER if priority == "background" else ""
    request = ReviewRequest(asker, services.settings.voice, repo, conversation=conversation)
    review = Review(
        number=0, request=request, label="", created_at=services.clock.now(), report=Report(), title=title,
        ceiling=tokens,
    )  # fmt: skip
    known = (await services.catalog.memories()).values()
    memories = {rule.id: rule for rule in rules} | {
        m.id: m for m in known if m.type == "exception" and m.scope.covers_review(repo, conversation)
    }
    targets = [FileWork(file) for file in files]
    work = Work(review, description, commit_messages, targets, memories, model.name if model else None)
    work.rule_tokens = max(services.settings.rule_tokens, work.rule_tokens)
    add_prose(work)
    for each in work.files:
        each.recalled = tuple(filter(each.under, rules))
        each.source = (sources or {}).get(each.file.path or "")
    await asyncio.to_thread(run_checks, work)
    spent = await _read(services, work, model, use, note) if model else 0
    wanted = {rule.id for rule in rules}
    for each in work.files:
        each.checked, each.modelled = (
            [spotted for spotted in found if wanted.intersection(spotted.finding.memory_ids)]
            for found in (each.checked, each.modelled)
        )
    for stage in (note_waivers, merge_duplicates, lambda work: set_aside(work, 0)):
        await asyncio.to_thread(stage, work)
    findings = [finding for each in work.files for finding in each.findings if finding.state == "open"]
    return Breaches(findings, spent, {each.file.path: each.unread for each in work.files if each.unread})


async def _read(services: Services, work: Work, model: "Model", use: Use, note: str) -> int:
    async def quietly(_: str) -> None:
        pass

    work.excused = await services.ledger.read(excused_findings, work.review.request)
    covered = (each for each in work.files if each.recalled and not each.file.skipped)
    pieces, spent = [piece for each in covered for piece in pieces_of(each)], 0
    system = prompt.RULES_ALONE + note
    async for reply in ask_model(work, pieces, model, services.clock, quietly, system, use):
        spent += reply.tokens
        for item in with_evidence(reply).found:
            item.add_to_its_file()
    return spent
