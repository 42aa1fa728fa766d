"""Reviews that the ledger records: running one, continuing it, and deciding on its findings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from typer import Argument, Option

from bot.caller import Caller
from bot.cli import install
from bot.cli.display import show_memory, show_overruled, show_review
from bot.cli.options import (
    FailOn,
    Paths,
    ReviewOptions,
    Wait,
)
from bot.cli.review import ReportDocument, Source, Unusable, exit_status
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.kinds import Reason
from bot.memory import memories
from bot.memory.json_export import memory_json
from bot.memory.records import Memory, Viewer
from bot.operating import housekeeping
from bot.redact import redact
from bot.repos.clone import Clone
from bot.review import feedback, reviews
from bot.review.mutes import is_serious
from bot.review.report import Review, ReviewRequest
from bot.review.verdicts import STILL_RAISED, Effect, Verdict
from bot.settings import Settings, reveal


@dataclass(frozen=True, slots=True)
class TerminalOutlet:
    terminal: Terminal
    caller: Caller
    options: ReviewOptions = field(default_factory=ReviewOptions)

    async def audience(self, review: Review) -> Viewer:
        return self.caller.viewer

    async def progress(self, review: Review, text: str) -> None:
        self.terminal.note(f"{text}.")

    async def deliver(self, review: Review) -> None:
        show_review(
            self.terminal,
            review,
            {} if self.terminal.as_json else await self.caller.memories(),
            self.options.show_memory,
            recorded=not self.options.memory_file,
        )

    async def run(self, review: Review) -> Review:
        services, clone = self.caller.services, Clone.find()
        if review.request.use_memory:
            await housekeeping.ready_to_search(services)
        while (
            review := await reviews.run(services, review.number, self, clone=clone)
        ).resume_at and self.options.wait:
            self.terminal.note(
                f"Waiting until {review.resume_at.astimezone():%d %b %H:%M} for the model's rate limit."
            )
            await services.clock.sleep(max((review.resume_at - self.caller.now).total_seconds(), 0))
        await self.deliver(review)
        return review


async def review_all(
    terminal: Terminal,
    sources: Sequence[Source],
    request: ReviewRequest,
    options: ReviewOptions,
    settings: Settings,
    document: ReportDocument,
    from_file: Sequence[Memory] | None,
) -> int:
    if from_file is not None:
        opened = install.with_only(terminal, from_file, settings)
    elif options.no_memory:
        opened = install.opened(terminal)
    else:
        # With no model, the order of memories decides nothing, so a commit does not wait for search.
        idle = options.staged and len(sources) == 1 and not reveal(settings.groq_api_key)
        opened = install.in_clone(terminal, options.repo, words_alone=idle)
    async with opened as caller:
        done: list[Review] = []
        for source in sources:
            if done:
                terminal.say()
            done.append(await _review_one(TerminalOutlet(terminal, caller, options), source, request))
            if options.format != "text":
                document.reviews.append(await reviews.with_diff(caller, done[-1]))
                document.memories = await caller.memories()
        return await _finish(terminal, caller, done, options)


async def _review_one(outlet: TerminalOutlet, source: Source, request: ReviewRequest) -> Review:
    try:
        read = outlet.caller.services.forges.parse_link(source) if isinstance(source, str) else source
    except Refused as error:
        read = Unusable(redact(str(source)), str(error))
    if isinstance(read, Unusable):
        return read.report(outlet.terminal, request)
    return await outlet.run(await reviews.open_review(outlet.caller, read, request))


async def continue_review(
    terminal: Terminal,
    review_id: Annotated[str, Argument(metavar="REVIEW_ID")],
    fail_on: FailOn = None,
    wait: Wait = False,
) -> int:
    options = ReviewOptions(fail_on=fail_on, wait=wait)
    async with install.in_clone(terminal, None) as caller:
        review = await reviews.get(caller, review_id)
        await reviews.reopen(caller, review)
        return await _finish(
            terminal, caller, [await TerminalOutlet(terminal, caller, options).run(review)], options
        )


async def _finish(terminal: Terminal, caller: Caller, done: Sequence[Review], options: ReviewOptions) -> int:
    findings = [finding for review in done for finding in review.having("open")]
    if findings and not options.memory_file:
        hint = f"\nDecide with `precedent feedback {findings[0].id} accept`, `reject` or `not-relevant`."
        terminal.say(hint, dim=True)
    await housekeeping.expire(caller.services)
    if any(review.request.use_memory and review.status != "refused" for review in done):
        await housekeeping.tidy_up(
            caller.services, degraded=any(each.report.memory == "degraded" for each in done)
        )
    return exit_status(done, options)


def show_effect(terminal: Terminal, effect: Effect) -> None:
    for memory in effect.memories:
        verb = "Confirmed" if memory in effect.confirmed else "Remembered as"
        show_memory(terminal, memory, f"{verb} {memory.id}")


async def give_feedback(
    terminal: Terminal,
    finding_id: Annotated[str, Argument(metavar="FINDING_ID")],
    word: Annotated[Literal["accept", "reject", "not-relevant", "undo"], Argument(metavar="VERDICT")],
    reason: Annotated[Reason | None, Option(help="Why it is rejected. Default: other.")] = None,
    note: Annotated[str | None, Option(help="With reject, this is remembered as an exception.")] = None,
    paths: Paths = None,
) -> None:
    if reason and word != "reject":
        raise Refused("--reason goes only with reject. Leave it out, or reject the finding.")
    reasons: dict[str, Reason] = {"reject": reason or "other", "not-relevant": "not_relevant"}
    verdict = Verdict(
        "reject" if word in reasons else "accept", reasons.get(word), note, tuple(paths) if paths else None
    )
    async with install.opened(terminal) as caller:
        effect = Effect()
        if word == "undo":
            await feedback.undo(caller, finding_id)
            terminal.say("Your verdict is undone, with what it created.")
        else:
            effect = await feedback.decide(caller, finding_id, verdict)
        terminal.emit(
            {"finding": finding_id.upper(), "verdict": word, "memories": [*map(memory_json, effect.memories)]}
        )
        show_effect(terminal, effect)
        finding = (await feedback.view(caller.services, finding_id, caller.viewer)).finding
        if note and word in reasons and finding.origin == "check" and is_serious(finding):
            terminal.say(STILL_RAISED)
        if effect.mute:
            show_overruled(terminal, effect.mute, await memories.closest(caller, effect.mute))
            terminal.say(f"Lift the mute with `precedent memory forget {effect.mute.id}`.")
        await housekeeping.index_changes(caller.services)
