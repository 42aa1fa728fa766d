"""Making a pull request agree with the ledger: findings, threads, the summary and the commit status."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bot.errors import Refused, Unavailable
from bot.review import fates, reviews
from bot.review.fates import Fate
from bot.review.findings import short_hash
from bot.review.report import Review
from bot.watch import audience, status, threads, tracking, wording
from bot.watch.posting import Poster
from bot.watch.status import PullStatus
from bot.watch.tracking import Tracked

_log = logging.getLogger(__name__)


class _Steps:
    """A locked conversation, a missing permission or one failing endpoint must not stop the other steps."""

    def __init__(self, tracked: Tracked) -> None:
        self._label = tracked.link.label
        self.refusal: Refused | None = None
        self.outage: Unavailable | None = None

    @contextmanager
    def to(self, what: str) -> Iterator[None]:
        try:
            yield
        except Refused as error:
            _log.warning("could not %s on %s: %s", what, self._label, error)
            self.refusal = self.refusal or Refused(f"could not {what}: {error}")
        except Unavailable as error:
            self.outage = self.outage or error


async def sync(tracked: Tracked) -> None:
    services, pull, steps = tracked.services, tracked.pull, _Steps(tracked)
    review, known = await _standing(tracked)
    if review and pull.state == "merged" and (pull.faults or not any(fate.merged_at for fate in known)):
        with steps.to("read the merged change"):
            await reviews.look_again(services, review)
        review, known = await _standing(tracked)
    # People resolve a thread as they push its fix, so the review of that push speaks first.
    if review and (pull.state == "merged" or pull.unreviewed or tracking.is_current(pull, review)):
        with steps.to("read the threads"):
            if await threads.take_dismissals(tracked, review, known):
                review, known = await _standing(tracked)
    if review and pull.state == "merged":
        await services.ledger.write(fates.record_merge, review, services.clock.now())
    if pull.state == "open":
        await _update(tracked, review, known, steps)
    if error := steps.outage or (steps.refusal if pull.state == "merged" else None):
        raise error


async def _standing(tracked: Tracked) -> tuple[Review | None, list[Fate]]:
    number = tracked.pull.review_id
    return await tracked.services.ledger.read(fates.current, number) if number else (None, [])


async def _update(tracked: Tracked, review: Review | None, known: Sequence[Fate], steps: _Steps) -> None:
    services, watch, poster = tracked.services, tracked.watch, Poster(tracked.services, tracked.link)
    if review and review.status != "queued" and watch.post != "none":
        with steps.to("post findings"):
            tracked = await _post_new(tracked, review, known, poster)
        if watch.post == "all" or tracked.comments:
            with steps.to("post the summary"):
                await _put_summary(tracked, review, known, poster)
            with steps.to("update threads"):
                await threads.update(tracked, review, known, poster)
    is_waiting = False
    if watch.status != "off" and (now := status.of(watch, tracked.pull, review)):
        with steps.to("set the commit status"):
            # No forge reports a resolved thread, so keep looking while one could unblock the merge.
            is_waiting = not await _set_status(tracked, now) or bool(now.blocking and tracked.comments)
    since = review.created_at if review else watch.created_at
    again_at = tracking.next_try(services, since) if is_waiting or steps.refusal else None
    if again_at or tracked.pull.sync_at:
        await tracked.update(sync_at=again_at)
    await tracked.note_fault("sync", str(steps.refusal) if steps.refusal else None)


async def _post_new(tracked: Tracked, review: Review, known: Sequence[Fate], poster: Poster) -> Tracked:
    """Whatever waits to be accepted, an author must be able to read what blocks their merge."""
    posted, posts_all = {comment.lead for comment in tracked.comments}, tracked.watch.post == "all"
    blocking = {finding.lead for finding in status.blocking(review, tracked.watch)}
    unposted = [group for group in review.groups() if group[0].lead not in posted]
    new = [group for group in unposted if posts_all or group[0].lead in blocking]
    shown = {fate.finding.lead for fate in known if fate.was_shown and posts_all}
    past = shown - posted - {group[0].lead for group in new}
    if not (await poster.recover(past, tracked.pull.key) or new):
        return tracked
    if new:
        readers = await audience.of_watched(tracked.services, tracked.link)
        await poster.findings(review, new, readers, pull=tracked.pull.key)
    return await tracking.load(tracked.services, tracked.pull.key) or tracked


async def _put_summary(tracked: Tracked, review: Review, known: Sequence[Fate], poster: Poster) -> None:
    pull, name, doubtful = tracked.pull, f"summary:{tracked.pull.key}", []
    if tracked.watch.post == "all" and (groups := review.groups("doubtful")):
        readers = await audience.of_watched(tracked.services, tracked.link)
        doubtful = [wording.listed(group, review, readers) for group in groups]
    urls = {comment.lead: comment.url for comment in tracked.comments}
    text = wording.summary(review, known, urls, status.blocking(review, tracked.watch), doubtful)
    if (digest := short_hash(text)) == pull.summary_hash:
        return None
    body, forge, link = f"{text}\n\n{poster.marker(name)}", tracked.forge, tracked.link
    if pull.summary_id and await forge.edit_comment(link, pull.summary_id, body):
        return await tracked.update(summary_hash=digest)
    if comment := await poster.find(name):
        await forge.edit_comment(link, comment.id, body)
    else:
        comment = await forge.add_comment(link, body)
    written_in = [*pull.threads, *filter(None, [comment.thread])]
    return await tracked.update(summary_id=comment.id, summary_hash=digest, threads=written_in)


async def _set_status(tracked: Tracked, now: PullStatus) -> bool:
    """False if the forge has no safe place for it yet."""
    sha = tracked.pull.sha or tracked.pull.head
    if not sha or (digest := short_hash(sha, now.state, now.words)) == tracked.pull.status_hash:
        return True
    # If the reply is lost, the forge may have either status, so neither may be taken for set.
    await tracked.update(status_hash="")
    if is_set := await tracked.forge.set_status(tracked.link, sha, now.state, now.words):
        await tracked.update(status_hash=digest)
    return is_set


async def after_comment(tracked: Tracked) -> None:
    services = tracked.services
    await services.ledger.write(tracking.share_verdicts, services.clock.now())
    if tracked.comments and (fresh := await tracking.load(services, tracked.pull.key)):
        await sync(fresh)
