"""Opening, running, continuing and reading reviews."""

import logging
from contextlib import suppress
from dataclasses import replace
from functools import partial

from sqlmodel import Session

from bot.caller import Caller
from bot.diffs.stored import load_diff
from bot.errors import PrecedentError, Refused
from bot.forges.links import Link
from bot.logs import tagged
from bot.memory import policy
from bot.memory.records import Viewer
from bot.repos.clone import Clone
from bot.review import fates, records
from bot.review.formats.annotations import Reviewed
from bot.review.outlets import Outlet
from bot.review.pipeline import follow_up, run_pipeline
from bot.review.report import Review, ReviewRequest
from bot.review.repositories import tree_of
from bot.review.sources import Paste
from bot.services import Services
from bot.store import inbox

_log = logging.getLogger(__name__)


async def open_review(
    caller: Caller,
    source: Paste | Link,
    request: ReviewRequest,
    step: str = "",
    previous: Review | None = None,
) -> Review:
    """Record a review, for `queue` or `run`. Asked to follow one that has been followed, it returns that."""
    settings, actor = caller.services.settings, caller.actor
    actor.require_repo(source.repo if isinstance(source, Link) else request.repo)
    request = replace(
        request, requester=actor.signature, channel=caller.channel, conversation=actor.viewer.conversation
    )

    def record(db: Session) -> int:
        if previous and (successor := records.successor(db, previous)):
            return successor
        if inbox.unfinished(db, kind="review", lane=actor.id) >= settings.max_waiting:
            raise Refused(
                f"You already have {settings.max_waiting} reviews waiting. "
                "Send this one again when some have finished."
            )
        return records.open_review(db, source, request, settings.review_tokens, caller.now, previous)

    # The last release recorded None for a review that had been followed.
    number = await caller.write(step, record, "review") or (previous.number if previous else 0)
    return await caller.services.ledger.read(records.load_review, number)


async def open_again(caller: Caller, review: Review, repo: str | None = None) -> Review:
    ledger = caller.services.ledger
    source = review.link or Paste(
        review.label, (await ledger.read(records.stored_diff, review.number)).content
    )
    return await open_review(
        caller, source, replace(review.request, repo=repo or review.request.repo), "again", review
    )


def _job(caller: Caller, number: int, turn: str) -> inbox.Job:
    return inbox.Job(f"review:{number}:{turn}", "review", caller.actor.id, {"review": number})


async def queue(caller: Caller, review: Review) -> None:
    def add(db: Session) -> None:
        inbox.add(db, [_job(caller, review.number, "first")], caller.now)
        if caller.channel and caller.viewer.conversation is None:
            policy.note_public_channel(db, caller.channel)

    await caller.services.ledger.write(add)


async def reopen(caller: Caller, review: Review) -> bool:
    """Let a partial review spend another ceiling. A job also queues it. False if it is under way."""

    def change(db: Session) -> bool:
        if review.request.channel != caller.channel:
            place = (
                "Slack. Press Continue in its thread"
                if review.request.channel
                else "a terminal. Continue it there"
            )
            raise Refused(f"{review.id} was asked for in {place}.")
        if inbox.unfinished(db, prefix=f"review:{review.number}:"):
            return False
        if review.status not in ("queued", "partial") or not caller.services.model:
            raise Refused(
                f"{review.id} has nothing more that a model could read. Review it again for a fresh look."
            )
        records.reopen(db, review.number, caller.services.settings.review_tokens)
        inbox.add(db, [_job(caller, review.number, caller.job)] if caller.job else [], caller.now)
        return True

    return await caller.write("continue", change, "review")


async def _quietly(_: str) -> None:
    pass


async def run(
    services: Services,
    number: int,
    outlet: Outlet | None = None,
    *,
    clone: Clone | None = None,
    retry: bool = False,
    again: bool = False,
) -> Review:
    """Do as much of a review as the model's limit allows. Safe to repeat.

    With `retry`, a forge's passing failure is raised and the review stays queued. Else it ends the review.
    With `again`, one that has ended is run once more, for what an outage kept from it.
    """
    review = await services.ledger.read(records.load_review, number)
    if review.status not in ("queued", "partial") and not again:
        return review
    if review.status == "refused":
        review = await services.ledger.write(records.requeue, number)
    if services.model:
        services.model.prepare()
    progress = partial(outlet.progress, review) if outlet else _quietly
    find_tree = partial(tree_of, services, await outlet.audience(review) if outlet else Viewer(), clone)
    with tagged(review=review.id):
        try:
            review = await run_pipeline(services, review, find_tree, progress)
        except PrecedentError as error:
            if not isinstance(error, Refused) and (
                retry or await services.ledger.read(records.has_diff, number)
            ):
                await progress("A service is not answering, so I will try again")
                raise
            _log.info("review refused: %s", error)
            return await halt(services, number, str(error))
        _log.info("review %s: %d findings, %d tokens", review.status, len(review.findings), review.tokens)
        return review


async def look_again(services: Services, review: Review) -> None:
    """If its pull request has moved on unreviewed, close what was fixed since. It adds no finding."""
    if not (review.link and review.having("open")):
        return
    forge = services.forges[review.link.forge]
    if (await forge.pull_request(review.link)).sha != review.sha:
        find_tree = partial(tree_of, services, Viewer(), None)
        await follow_up(services, review, await forge.fetch(review.link), find_tree)


async def halt(services: Services, number: int, reason: str) -> Review:
    await services.ledger.write(records.halt, number, reason)
    return await services.ledger.read(records.load_review, number)


async def get(caller: Caller, review_id: str) -> Review:
    return await caller.services.ledger.read(records.visible_review, review_id, caller.viewer)


async def as_it_stands(services: Services, review: Review) -> Review:
    """With the verdicts that were given since, or taken back."""
    return (await services.ledger.read(lambda db: fates.current(db, review.number, is_latest=False)))[0]


async def in_thread(caller: Caller, thread: str | None) -> Review | None:
    number = await caller.services.ledger.read(records.latest_in_thread, caller.channel, thread or "")
    return await get(caller, str(number)) if number else None


async def first_in_thread(services: Services, review: Review) -> int:
    return await services.ledger.read(records.first_in_thread, review)


async def move_to_thread(services: Services, number: int, thread: str | None, url: str | None) -> None:
    await services.ledger.write(records.move_to_thread, number, thread, url)


async def with_diff(caller: Caller, review: Review) -> Reviewed:
    """The formats know only the new file, so a removed line or an unread file is placed by the diff."""
    if review.status == "partial" or any(finding.side == "old" for finding in review.having("open")):
        with suppress(Refused):
            stored = await caller.services.ledger.read(records.stored_diff, review.number)
            return Reviewed(review, load_diff(stored.content).files)
    return Reviewed(review)
