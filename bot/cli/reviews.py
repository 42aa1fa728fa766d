"""`precedent review` and `precedent continue`."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bot.cli import install
from bot.cli.display import show_review
from bot.cli.terminal import PARTIAL, REFUSED, THRESHOLD_REACHED, Terminal
from bot.diffs.read import read_limited
from bot.diffs.secrets import redact
from bot.errors import Refused
from bot.forges.links import Link
from bot.kinds import Severity, Voice, rank
from bot.memory.drafts import clean_repo
from bot.review import records
from bot.review.records import Paste
from bot.review.report import Order, Report, Review
from bot.review.sources import read_file, read_paste
from bot.store import retention
from bot.wiring import Services


async def review_sources(
    terminal: Terminal, sources: Sequence[str], repo: str | None, voice: Voice | None, use_memory: bool,
    fail_on: Severity | None, wait: bool,
) -> int:  # fmt: skip
    repo = clean_repo(repo) or install.origin_repo()
    async with install.opened(terminal) as services:
        settings = services.settings
        reviews: list[Review] = []
        order = Order(
            requester=install.operator().signature,
            voice=voice or settings.voice,
            repo=repo,
            use_memory=use_memory,
        )
        for name in sources:
            try:
                source = await _read(services, name)
            except Refused as error:
                report = Report(memory="on" if use_memory else "off")
                review = Review(
                    number=0, order=order, label=redact(name), created_at=services.clock.now(), report=report
                )
                review = replace(review, status="refused", error=str(error))
            else:
                number = await services.ledger.write(
                    records.open_review, source, order, settings.review_tokens, services.clock.now()
                )
                review = await _run(terminal, services, number, use_memory, wait)
            if reviews:
                terminal.say()
            await _report(terminal, services, review)
            reviews.append(replace(review, findings=tuple(review.having("open")[:1])))
        return await _finish(terminal, services, reviews, fail_on)


async def continue_review(terminal: Terminal, review_id: str, fail_on: Severity | None, wait: bool) -> int:
    async with install.opened(terminal) as services:
        review = await services.ledger.read(records.visible_review, review_id, install.operator().viewer)
        if review.order.channel:
            raise Refused(f"{review.id} was asked for in Slack. Press Continue in its thread.")
        await services.ledger.write(records.reopen, review.number, services.settings.review_tokens)
        review = await _run(terminal, services, review.number, review.order.use_memory, wait)
        await _report(terminal, services, review)
        return await _finish(terminal, services, [review], fail_on)


async def _read(services: Services, source: str) -> Paste | Link:
    if source == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise Refused("Nothing is piped in. Try `git diff | precedent review -`.")
        return await read_paste(read_limited(sys.stdin.buffer), "standard input")
    if not os.path.lexists(source) and ("://" in source or services.forges.find_links(source)):
        return services.forges.parse_link(source)
    return await read_file(Path(source), source)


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
    terminal.emit(review.as_json())
    if review.status == "refused":
        terminal.complain(f"{'standard input' if review.label == '-' else review.label}: {review.error}")
    elif not terminal.as_json:
        show_review(terminal, review, await services.catalog.memories())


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
    if any(review.order.use_memory and review.status != "refused" for review in reviews):
        await install.tidy_up(
            terminal, services, degraded=any(review.report.memory == "degraded" for review in reviews)
        )
    statuses = {review.status for review in reviews}
    if "refused" in statuses:
        return REFUSED
    if fail_on and any(rank(finding.severity) >= rank(fail_on) for finding in findings):
        return THRESHOLD_REACHED
    return PARTIAL if "partial" in statuses else 0
