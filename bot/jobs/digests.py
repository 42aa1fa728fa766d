"""The scheduled digest: one job for each period, however many processes notice it."""

import logging
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Protocol
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from apscheduler.triggers.cron import CronTrigger
from sqlmodel import Session

from bot.errors import Refused
from bot.memory import policy
from bot.services import Services
from bot.store import inbox, state
from bot.store.inbox import Job
from bot.upkeep.digest import digests

# When the digest is due, by a cron expression in a time zone.


_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun")


def _weekdays(field: str) -> str:
    """Cron counts from Sunday and APScheduler from Monday, so spell the days out."""
    days: list[str] = []
    for part in field.lower().split(","):
        numbered = re.sub("[a-z]+", lambda name: str(_DAYS.index(name[0])), part)
        span, _, step = numbered.partition("/")
        first, _, last = ("0-6" if span == "*" else span).partition("-")
        stop = int(last or (6 if step else first)) or (7 if int(first) else 0)
        days += [_DAYS[day] for day in range(int(first), stop + 1, int(step or 1))]
    return ",".join(dict.fromkeys(days))


def digest_trigger(cron: str, timezone: str | None) -> CronTrigger:
    try:
        zone = ZoneInfo(timezone) if timezone else None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Refused("PRECEDENT_TIMEZONE is not a known zone. Use a name such as Europe/London.") from None
    try:
        minute, hour, day, month, weekday = cron.split()
        return CronTrigger(
            minute=minute, hour=hour, day=day, month=month, day_of_week=_weekdays(weekday), timezone=zone
        )
    except (ValueError, IndexError):
        raise Refused(
            "PRECEDENT_DIGEST_CRON is not valid. Give five cron fields, such as `0 9 * * mon`."
        ) from None


def latest_period(trigger: CronTrigger, after: datetime, now: datetime) -> datetime | None:
    """The last time that the digest fell due since `after`. Several missed periods make one digest."""
    latest = None
    while (due := trigger.get_next_fire_time(None, (latest or after) + timedelta(seconds=1))) and due <= now:
        latest = due.astimezone(now.tzinfo)
    return latest


_log = logging.getLogger(__name__)


class DigestPoster(Protocol):
    async def post(self, key: str, channel: str, *, only_private: bool) -> object:
        """Silent when nothing needs a look. Raises `Refused` if the channel cannot be used."""


def queue_if_due(db: Session, trigger: CronTrigger, now: datetime) -> None:
    last = state.get(db, "digest").get("period")
    period = latest_period(trigger, datetime.fromisoformat(last), now) if last else now
    if period:
        state.put(db, "digest", {"period": period.isoformat()})
    if period and last:
        inbox.add(db, [Job(f"digest:{period:%Y%m%dT%H%M}", "digest", "digest")], now)


@dataclass(frozen=True, slots=True)
class DigestJobs:
    services: Services
    poster: DigestPoster

    async def run(self, job: Job) -> None:
        await digests.catch_up(self.services)
        team = await self.services.ledger.read(policy.team)
        main = team.digest_goes_to
        memories = await self.services.catalog.memories()
        private = {memory.scope.conversation for memory in memories.values() if memory.type != "decision"}
        if main is None:
            _log.info("the digest has no channel yet: choose one with /review config")
        for channel in dict.fromkeys(filter(None, [main, *private])):
            try:
                await self.poster.post(job.key, channel, only_private=channel != main)
            except Refused as error:
                _log.warning("no digest in %s: %s", channel, error)
        if main:
            await digests.note_posted(self.services)

    async def abandon(self, job: Job) -> None:
        _log.error("%s was not posted; /review digest shows it now", job.key)
