"""Running the two arms, each in a throwaway memory that also holds its progress."""

import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from pydantic import BaseModel
from sqlmodel import Session

from bot.caller import operator
from bot.errors import Unavailable
from bot.kinds import PROTECTED_KINDS, Reason, Voice
from bot.replay.results import ARMS, ReplayedFinding, Results, Run, Step
from bot.review import feedback, reviews
from bot.review.findings import short_hash
from bot.review.report import Review, ReviewRequest, skipped_by_reason
from bot.review.sources import Paste
from bot.review.verdicts import Verdict
from bot.services import Services, open_services
from bot.store import state

_TEAM = "scripted team"
_WORTH_WAITING = timedelta(minutes=5)


@dataclass(frozen=True, slots=True)
class Script:
    """How the scripted team reviews and decides."""

    accepts: tuple[str, ...]
    reason: Reason
    voice: Voice
    runs: int


class _Progress(BaseModel):
    steps: list[Step] = []
    review: int | None = None
    """The review under way, whose finished requests need not be paid for again."""


class _Paused(Exception):
    pass


async def replay(
    host: Services, changes: Sequence[Paste], script: Script, announce: Callable[[str], None]
) -> Results:
    """The same call picks up an interrupted replay where it stopped."""
    model = host.model.name if host.model else None
    folder = host.settings.home / "replays" / short_hash(model, script, *changes)
    runs: list[Run] = []
    try:
        await host.index.start()
    except Unavailable as error:
        announce(str(error))
    try:
        for number in range(script.runs):
            runs.append({arm: [] for arm in ARMS})
            await _run(host, folder / str(number), changes, script, runs[-1], announce)
    except _Paused as pause:
        return Results(model, [change.label for change in changes], runs, str(pause))
    shutil.rmtree(folder)
    return Results(model, [change.label for change in changes], runs)


async def _run(
    host: Services,
    folder: Path,
    changes: Sequence[Paste],
    script: Script,
    run: Run,
    announce: Callable[[str], None],
) -> None:
    async with AsyncExitStack() as stack:
        arms = {}
        for arm in ARMS:
            settings = host.settings.model_copy(update={"home": folder / arm, "database_url": None})
            arms[arm] = await stack.enter_async_context(
                open_services(settings, host.clock, announce, beside=host)
            )
            run[arm] = (await arms[arm].ledger.read(_progress)).steps
        try:
            for index, change in enumerate(changes):
                for arm in (arm for arm in ARMS if len(run[arm]) == index):
                    announce(f"{index + 1} of {len(changes)}, memory {arm}: {change.label}")
                    run[arm].append(await _step(arms[arm], change, script, use_memory=arm == "on"))
        finally:
            # A replay that resumes rebuilds its bank from the ledger, so none is ever left behind.
            with suppress(Unavailable):
                await arms["on"].index.drop()


def _progress(db: Session) -> _Progress:
    return _Progress.model_validate(state.get(db, "replay"))


async def _step(services: Services, change: Paste, script: Script, *, use_memory: bool) -> Step:
    team, progress = operator(services, _TEAM), await services.ledger.read(_progress)
    if progress.review is None:
        request = ReviewRequest(_TEAM, script.voice, "replay/history", use_memory)
        progress.review = (await reviews.open_review(team, change, request)).number
        await services.ledger.write(state.put, "replay", progress.model_dump())
    if use_memory:
        with suppress(Unavailable):
            await services.indexer.sync()
    started = time.perf_counter()
    review = await _whole_review(services, progress.review)
    step = Step(
        comments=[
            ReplayedFinding(
                kind=finding.kind,
                place=finding.place,
                shown=finding.state == "open",
                accepted=finding.kind in script.accepts,
                serious=finding.kind in PROTECTED_KINDS or finding.severity in ("high", "critical"),
            )
            for finding in review.findings
        ],
        tokens=review.tokens,
        seconds=time.perf_counter() - started,
        partial=review.status == "partial",
        degraded=review.report.memory == "degraded",
    )
    for first, *_ in review.groups() if use_memory else ():
        verdict = Verdict("accept") if first.kind in script.accepts else Verdict("reject", script.reason)
        await feedback.decide(team, first.id, verdict, whole_group=True)
    await services.ledger.write(state.put, "replay", _Progress(steps=[*progress.steps, step]).model_dump())
    return step


async def _whole_review(services: Services, number: int) -> Review:
    while (review := await reviews.run(services, number)).resume_at:
        wait = review.resume_at - services.clock.now()
        if wait > _WORTH_WAITING:
            raise _Paused(f"The model's limit is used up until {review.resume_at:%d %b %H:%M} UTC")
        await services.clock.sleep(max(wait.total_seconds(), 0))
    if review.report.model_failed:
        raise _Paused(
            f"The model failed on {review.label}: {next(iter(skipped_by_reason(review))).rstrip('.')}"
        )
    return review
