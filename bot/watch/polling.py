"""Asking a forge what has changed in a watched repository, and turning that into jobs."""

import logging
from dataclasses import replace
from datetime import datetime, timedelta

from pydantic import TypeAdapter
from sqlmodel import Session

from bot.errors import PrecedentError
from bot.forges.markdown import has_marker
from bot.forges.types import Account, News, PostedComment
from bot.review import renames
from bot.review.findings import short_hash
from bot.services import Services
from bot.store import inbox, state
from bot.store.inbox import Job
from bot.store.pull_tables import WatchRow as WatchRow
from bot.store.retention import JOB_DAYS
from bot.watch import memory_file, tracking, watching

_log = logging.getLogger(__name__)
COMMENT = TypeAdapter(PostedComment)
_LONGEST_SETTLING = 30


def settling_time(services: Services) -> timedelta:
    """How long a push waits for the next one."""
    return timedelta(seconds=min(2 * services.settings.watch_seconds, _LONGEST_SETTLING))


async def start_round(services: Services) -> list[WatchRow]:
    """The repositories to poll: none if another process has taken this period."""
    watches, now = await watching.rows(services), services.clock.now()
    period = int(now.timestamp() / services.settings.watch_seconds)

    def claim(db: Session) -> bool:
        if state.get(db, "polling").get("period") == period:
            return False
        state.put(db, "polling", {"period": period})
        tracking.share_verdicts(db, now)
        tracking.queue_due_syncs(db, now)
        return True

    is_ours = bool(watches) and await services.ledger.write(claim)
    return watches if is_ours else []


async def poll(services: Services, watch: WatchRow) -> None:
    """Writes nothing while nothing happens."""
    forge = services.forges[watch.forge]
    try:
        news = await forge.poll(watch.repo, watch.pulls_cursor, watch.comments_cursor)
        me = await forge.identity(watch.repo) if news.comments else None
    except PrecedentError as error:
        if str(error) != watch.error:
            _log.warning("could not poll %s: %s", watch.repo, error)
            await services.ledger.write(_note_failure, watch.repo, str(error))
        return
    if news.renamed:
        # The cursors stay, so the next poll gives the same news under the new name.
        await services.ledger.write(renames.follow, forge.pull_link(watch.repo, 0), news.renamed)
        return
    news = replace(news, fault=news.fault or await memory_file.keep_fresh(services, watch))
    stored = watch.pulls_cursor, watch.comments_cursor, watch.error
    if (news.pulls_cursor, news.comments_cursor, news.fault) != stored:
        await services.ledger.write(_record, services, watch, news, me)


def _note_failure(db: Session, repo: str, error: str) -> None:
    if row := db.get(WatchRow, repo):
        row.error = error


def _record(db: Session, services: Services, polled: WatchRow, news: News, me: Account | None) -> None:
    """The jobs and the cursors are saved together, so a crash loses nothing and repeats nothing."""
    row, now = db.get(WatchRow, polled.repo), services.clock.now()
    if not row or (row.pulls_cursor, row.comments_cursor) != (polled.pulls_cursor, polled.comments_cursor):
        return
    row.pulls_cursor, row.comments_cursor, row.error = news.pulls_cursor, news.comments_cursor, news.fault
    for pull in news.pulls:
        tracking.observe(db, pull, now, settling_time(services))
    jobs = []
    for comment in news.comments:
        # With a person's token, only the marker tells our comments from theirs.
        is_ours = me and comment.author.id == me.id and has_marker(comment.body)
        if not (is_ours or comment.author.is_bot or _is_late_edit(comment, row, now)):
            key = tracking.row_of(db, comment.link).key
            payload = {"pull": key, "comment": COMMENT.dump_python(comment, mode="json")}
            # An edit is a new job only if it could be a corrected mention.
            wording = f":{short_hash(comment.body)}" if "@" in comment.body else ""
            jobs.append(Job(f"comment:{key}:{comment.id}{wording}", "pull", key, payload))
    inbox.add(db, jobs, now)


def _is_late_edit(comment: PostedComment, watch: WatchRow, now: datetime) -> bool:
    """An edit brings a comment round again, and its job's key is kept for only so long."""
    since = max(watch.created_at, now - timedelta(days=JOB_DAYS - 1))
    return comment.updated_at > comment.created_at < since
