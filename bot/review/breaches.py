"""Having the model read code against given rules and nothing else. Nothing is stored."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bot.diffs.types import FileDiff
from bot.errors import Refused
from bot.kinds import Use
from bot.memory.records import Memory
from bot.review.annotating import note_waivers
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
    priority: Literal["review", "background"] = "review",
) -> Breaches:
    """Spends at most `tokens`. The text must be redacted. A file in no rule's scope is not sent."""
    if not (model := services.model):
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
    targets = [each for each in map(FileWork, files) if any(map(each.under, rules))]
    work = Work(review, description, commit_messages, targets, memories, model.name)
    work.rule_tokens = max(services.settings.rule_tokens, work.rule_tokens)
    work.excused = await services.ledger.read(excused_findings, request)
    add_prose(work)
    for each in work.files:
        each.recalled = tuple(filter(each.under, rules))

    async def quietly(_: str) -> None:
        pass

    pieces = [piece for each in work.files if not each.file.skipped for piece in pieces_of(each)]
    spent, wanted = 0, {rule.id for rule in rules}
    async for reply in ask_model(work, pieces, model, services.clock, quietly, prompt.RULES_ALONE, use):
        spent += reply.tokens
        for item in with_evidence(reply).found:
            if not wanted.isdisjoint(item.finding.memory_ids):
                item.add_to_its_file()
    for stage in (note_waivers, merge_duplicates, lambda work: set_aside(work, 0)):
        await asyncio.to_thread(stage, work)
    findings = [finding for each in work.files for finding in each.findings if finding.state == "open"]
    return Breaches(findings, spent, {each.file.path: each.unread for each in work.files if each.unread})
