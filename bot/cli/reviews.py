"""Running reviews in the terminal."""

from collections.abc import Sequence

from bot.cli import install
from bot.cli.display import show_review
from bot.cli.sources import Source, Unusable
from bot.cli.terminal import PARTIAL, REFUSED, THRESHOLD_REACHED, Terminal
from bot.diffs.secrets import redact
from bot.errors import Refused
from bot.kinds import Severity, rank
from bot.review import records
from bot.review.report import Review, ReviewRequest
from bot.store import retention
from bot.wiring import Services


async def review_all(
    terminal: Terminal,
    sources: Sequence[Source],
    request: ReviewRequest,
    fail_on: Severity | None,
    wait: bool,
) -> int:
    async with install.opened(terminal) as services:
        ceiling = services.settings.review_tokens
        reviews: list[Review] = []
        for source in sources:
            if reviews:
                terminal.say()
            try:
                read = services.forges.parse_link(source) if isinstance(source, str) else source
            except Refused as error:
                read = Unusable(redact(str(source)), str(error))
            if isinstance(read, Unusable):
                reviews.append(read.report(terminal, request))
                continue
            number = await services.ledger.write(
                records.open_review, read, request, ceiling, services.clock.now()
            )
            reviews.append(await _run(terminal, services, number, request.use_memory, wait))
            await _report(terminal, services, reviews[-1])
        return await _finish(terminal, services, reviews, fail_on)


async def continue_review(terminal: Terminal, review_id: str, fail_on: Severity | None, wait: bool) -> int:
    async with install.opened(terminal) as services:
        review = await services.ledger.read(records.visible_review, review_id, install.operator().viewer)
        if review.request.channel:
            raise Refused(f"{review.id} was asked for in Slack. Press Continue in its thread.")
        if review.status not in ("queued", "partial") or not services.model:
            raise Refused(
                f"{review.id} has nothing more that a model could read. "
                "Review the diff again for a fresh look."
            )
        await services.ledger.write(records.reopen, review.number, services.settings.review_tokens)
        review = await _run(terminal, services, review.number, review.request.use_memory, wait)
        await _report(terminal, services, review)
        return await _finish(terminal, services, [review], fail_on)


async def _run(terminal: Terminal, services: Services, number: int, use_memory: bool, wait: bool) -> Review:
    async def progress(text: str) -> None:
        terminal.note(f"{text}.")

    if use_memory:
        await install.ready_to_search(terminal, services)
    while (review := await services.reviewer.run(number, progress)).resume_at and wait:
        terminal.note(
            f"Waiting until {review.resume_at.astimezone():%d %b %H:%M} for the model's rate limit."
        )
        await services.clock.sleep(max((review.resume_at - services.clock.now()).total_seconds(), 0))
    return review


async def _report(terminal: Terminal, services: Services, review: Review) -> None:
    show_review(terminal, review, {} if terminal.as_json else await services.catalog.memories())


async def _finish(
    terminal: Terminal, services: Services, reviews: Sequence[Review], fail_on: Severity | None
) -> int:
    findings = [finding for review in reviews for finding in review.having("open")]
    if findings:
        terminal.say(
            f"\nDecide with `precedent feedback {findings[0].id} accept`, `reject` or `not-relevant`.",
            dim=True,
        )
    await services.ledger.write(retention.expire, services.clock.now(), services.settings.diff_days)
    if any(review.request.use_memory and review.status != "refused" for review in reviews):
        await install.tidy_up(
            terminal, services, degraded=any(review.report.memory == "degraded" for review in reviews)
        )
    statuses = {review.status for review in reviews}
    if "refused" in statuses:
        return REFUSED
    if fail_on and any(rank(finding.severity) >= rank(fail_on) for finding in findings):
        return THRESHOLD_REACHED
    return PARTIAL if "partial" in statuses else 0
