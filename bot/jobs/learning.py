"""The job that learns a repository for a conversation: a preview of its rules, then proposals."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from bot.errors import NotAllowed, PrecedentError, Refused
from bot.learn import previews
from bot.learn.mining import mining
from bot.learn.mining.comments import Report, throttled
from bot.learn.mining.mining import Mined
from bot.learn.previews import LearnRequest, Preview
from bot.memory import config
from bot.repos.git import RepositoryUnavailable
from bot.services import Services
from bot.store.inbox import Job

_REPORT_SECONDS = 5
_MOST_RUNS = 24
_PRIVATE = "Past review comments are read only from a public channel, since the whole team sees proposals."


class LearningOutlet(Protocol):
    """Each call rewrites the one message that has this key."""

    async def say(self, key: str, wanted: LearnRequest, text: str) -> None: ...

    async def preview(self, key: str, wanted: LearnRequest, preview: Preview) -> None: ...

    async def proposals(self, key: str, wanted: LearnRequest, mined: Mined) -> None: ...


@dataclass(frozen=True, slots=True)
class LearnJobs:
    services: Services
    outlet: LearningOutlet

    async def run(self, job: Job) -> datetime | None:
        wanted = LearnRequest.model_validate(job.payload)
        repo, private = wanted.scope.repo or "", bool(wanted.scope.conversation)
        comments_key = f"{job.key}:comments"
        caller = await config.admit(
            self.services, wanted.person, wanted.is_admin, wanted.channel, private, job.key
        )
        try:
            report = self._report(job.key, wanted)
            preview = await previews.prepare(caller, previews.id_of(job.key), wanted, report)
        except (Refused, RepositoryUnavailable) as error:
            await self.outlet.say(job.key, wanted, f"I could not learn {repo}. {error}")
            return None
        # After a wait for a rate limit, people may be in the middle of the preview.
        if preview and (job.attempt == 0 or job.failures):
            await self.outlet.preview(job.key, wanted, preview)
        if not wanted.comments:
            return None
        if private:
            await self.outlet.say(comments_key, wanted, _PRIVATE)
            return None
        try:
            mined = await mining.mine(
                caller,
                repo,
                forge=preview.found.forge if preview else wanted.forge,
                wanted=wanted.comments,
                offered=[entry.draft.text for entry in preview.plan.add] if preview else [],
                report=self._report(comments_key, wanted),
            )
        except NotAllowed as error:
            mined = Mined(notes=[str(error)])
        mined.resume_at = mined.resume_at if job.attempt < _MOST_RUNS else None
        await self.outlet.proposals(comments_key, wanted, mined)
        return mined.resume_at

    async def abandon(self, job: Job) -> None:
        wanted = LearnRequest.model_validate(job.payload)
        text = f"Learning {wanted.scope.repo} failed. Try again, or else ask an admin to check the log."
        await self.outlet.say(f"{job.key}:failed", wanted, text)

    def _report(self, key: str, wanted: LearnRequest) -> Report:
        async def report(text: str) -> None:
            with suppress(PrecedentError):
                await self.outlet.say(key, wanted, f"Learning {wanted.scope.repo}. {text}")

        return throttled(report, _REPORT_SECONDS)
