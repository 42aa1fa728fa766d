"""One install, driven in this process through the functions that Slack and the terminal call."""

import os
from contextlib import asynccontextmanager
from dataclasses import replace
from unittest.mock import patch

from bot.caller import Caller
from bot.memory import editing
from bot.memory.actors import ALL_RIGHTS, Actor
from bot.memory.drafts import Draft
from bot.memory.records import Scope, Viewer
from bot.review import feedback, records, reviews
from bot.review.report import ReviewRequest
from bot.review.sources import read_paste
from bot.review.verdicts import Verdict
from bot.services import open_services
from bot.settings import Settings

ADA, GRACE = (Actor(name, Viewer(), ALL_RIGHTS) for name in ("Ada <U1>", "Grace <U2>"))
REPO = "acme/pay"


def inside(conversation, actor=ADA):
    return replace(actor, viewer=Viewer(conversation))


@asynccontextmanager
async def open_office(env, clock):
    with patch.dict(os.environ, env):
        settings = Settings(_env_file=None)
    async with open_services(settings, clock, lambda _: None) as services:
        yield Office(services)


class Office:
    def __init__(self, services):
        self.services, self.ledger, self.clock = services, services.ledger, services.clock

    def caller(self, by=ADA):
        return Caller(self.services, by)

    async def queue(self, source, *, repo=REPO, voice="pragmatic", **order):
        is_link = "\n" not in source
        read = self.services.forges.parse_link(source) if is_link else await read_paste(source, "paste")
        wanted = ReviewRequest(requester=ADA.signature, voice=voice, repo=repo, **order)
        ceiling = self.services.settings.review_tokens
        return await self.ledger.write(records.open_review, read, wanted, ceiling, self.clock.now())

    async def review(self, source, **order):
        return await reviews.run(self.services, await self.queue(source, **order))

    async def carry_on(self, review):
        await self.ledger.write(records.reopen, review.number, self.services.settings.review_tokens)
        return await reviews.run(self.services, review.number)

    async def teach(self, text, type="convention", *, repo=None, paths=(), language=None, by=ADA, **more):
        draft = Draft(text, type, Scope(repo, tuple(paths), language, by.viewer.conversation), **more)
        return await self.ledger.write(editing.create, draft, by, self.clock.now())

    async def change(self, how, *arguments, by=ADA, **more):
        return await self.ledger.write(lambda db: how(db, *arguments, actor=by, now=self.clock.now(), **more))

    async def accept(self, finding, **options):
        return await self._decide(finding, Verdict("accept"), **options)

    async def reject(self, finding, reason="not_relevant", note=None, paths=None, **options):
        return await self._decide(finding, Verdict("reject", reason, note, paths), **options)

    async def memories(self):
        return dict(await self.services.catalog.memories())

    async def index(self):
        await self.services.indexer.sync()

    async def _decide(self, finding, verdict, by=ADA, whole_group=False):
        return await feedback.decide(self.caller(by), finding.id, verdict, whole_group=whole_group)
