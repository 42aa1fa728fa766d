"""A rule that is saved gets its receipt, wherever the database goes away on the way."""

import asyncio
from itertools import count
from unittest.mock import patch

import aiohttp
import pytest

from bot.errors import LedgerDown
from bot.jobs.worker import startable
from bot.slack.surface import SlackSurface
from bot.store import inbox
from tests.pulls.site import PRINT

pytestmark = pytest.mark.slow


class Outage:
    """Fails one write. With `committed`, after its commit, as when the connection drops before the answer."""

    def __init__(self, ledger, at, committed):
        self._write, self._left, self._committed = ledger.write, at, committed
        self.happened = False

    async def __call__(self, *arguments, **options):
        self._left -= 1
        if self._left != -1:
            return await self._write(*arguments, **options)
        self.happened = True
        if self._committed:
            await self._write(*arguments, **options)
        raise LedgerDown("The database cannot be reached.")


@pytest.mark.parametrize("committed", [False, True])
async def test_on_a_pull_request(watch, committed):
    site = await watch()
    ledger, run = site.office.ledger, site.surface.run
    for at in count():
        site.surface.run = run
        await site.open(PRINT, number=10 + at)
        outage = Outage(ledger, at, committed)

        async def failing(job, outage=outage):
            with patch.object(ledger, "write", outage):
                return await run(job)

        site.surface.run = failing
        answer = await site.say(f"@precedent remember: keep{at} table{at} small{at}.", number=10 + at)
        assert answer.count(f"Remembered as M{at + 1}") == 1, (at, answer)
        assert len(await site.office.memories()) == at + 1
        if not outage.happened:
            break


@pytest.fixture
async def in_slack(slack, opening):
    """Connected, with its jobs left for the test to run."""
    office = await opening(**slack.env)
    async with aiohttp.ClientSession() as session:
        surface = SlackSurface(office.services, session)
        await surface.sign_in()
        listening = asyncio.create_task(surface.listen("checks"))
        await slack.connected()
        yield office, surface.requests
        listening.cancel()
        await surface.close()


@pytest.mark.parametrize("committed", [False, True])
async def test_in_slack(slack, in_slack, committed):
    office, requests = in_slack
    ledger = office.ledger
    for at in count():
        outage = Outage(ledger, at, committed)
        said = await slack.mention(f"remember: keep{at} table{at} small{at}.")
        office.clock.advance(1)
        while due := await ledger.read(startable, ("request", "talk"), office.clock.now()):
            job = await ledger.read(inbox.load, due[0].key, due[0].attempt)
            try:
                with patch.object(ledger, "write", outage):
                    await requests.run(job)
                await ledger.write(inbox.conclude, job, None, False)
            except LedgerDown:
                await ledger.write(inbox.conclude, job, office.clock.now(), True)
        assert slack.messages(f"Remembered as M{at + 1}", thread=said), (at, slack.messages(thread=said))
        assert len(await office.memories()) == at + 1
        if not outage.happened:
            break
