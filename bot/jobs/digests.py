"""The scheduled digest: one job for each period, however many processes notice it."""

import logging
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from apscheduler.triggers.cron import CronTrigger
from sqlmodel import Session

from bot.app import digests
from bot.errors import Refused
from bot.jobs.schedule import latest_period
from bot.memory import policy
from bot.services import Services
from bot.store import inbox, state
from bot.store.inbox import Job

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
