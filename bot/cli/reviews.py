"""Running reviews in the terminal."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.app import memories, operations, reviews
from bot.app.caller import Caller
from bot.cli import install
from bot.cli.display import show_review
from bot.cli.options import ReviewOptions
from bot.cli.sources import Source, Unusable
from bot.cli.terminal import PARTIAL, REFUSED, THRESHOLD_REACHED, Terminal
from bot.diffs.secrets import redact
from bot.errors import Refused
from bot.kinds import Severity, rank
from bot.memory.records import Viewer
from bot.repos.clone import Clone
from bot.review.report import Review, ReviewRequest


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
            {} if self.terminal.as_json else await memories.visible(self.caller),
            self.options.show_memory,
        )

    async def run(self, review: Review) -> Review:
        services, clone = self.caller.services, Clone.find()
        if review.request.use_memory:
            await operations.ready_to_search(services)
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
    terminal: Terminal, sources: Sequence[Source], request: ReviewRequest, options: ReviewOptions
) -> int:
    async with install.opened(terminal) as caller:
        done: list[Review] = []
        for source in sources:
            if done:
                terminal.say()
            try:
                read = caller.services.forges.parse_link(source) if isinstance(source, str) else source
            except Refused as error:
                read = Unusable(redact(str(source)), str(error))
            if isinstance(read, Unusable):
                done.append(read.report(terminal, request))
            else:
                review = await reviews.open_review(caller, read, request)
                done.append(await TerminalOutlet(terminal, caller, options).run(review))
        return await _finish(terminal, caller, done, options.fail_on)


async def continue_review(terminal: Terminal, review_id: str, options: ReviewOptions) -> int:
    async with install.opened(terminal) as caller:
        review = await reviews.get(caller, review_id)
        await reviews.reopen(caller, review)
        return await _finish(
            terminal, caller, [await TerminalOutlet(terminal, caller, options).run(review)], options.fail_on
        )


async def _finish(
    terminal: Terminal, caller: Caller, done: Sequence[Review], fail_on: Severity | None
) -> int:
    findings = [finding for review in done for finding in review.having("open")]
    if findings:
        hint = f"\nDecide with `precedent feedback {findings[0].id} accept`, `reject` or `not-relevant`."
        terminal.say(hint, dim=True)
    await operations.expire(caller.services)
    if any(review.request.use_memory and review.status != "refused" for review in done):
        await operations.tidy_up(
            caller.services, degraded=any(each.report.memory == "degraded" for each in done)
        )
    statuses = {review.status for review in done}
    if "refused" in statuses:
        return REFUSED
    if fail_on and any(rank(finding.severity) >= rank(fail_on) for finding in findings):
        return THRESHOLD_REACHED
    return PARTIAL if "partial" in statuses else 0
