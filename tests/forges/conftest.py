from datetime import UTC, datetime

import pytest

from bot.clock import Clock
from bot.forges.client import Forges
from tests.fakes.forges import FakeGitHub, FakeGitLab


class RecordingClock(Clock):
    def __init__(self):
        self.slept = []

    def now(self):
        return datetime(2026, 1, 1, tzinfo=UTC)

    async def sleep(self, seconds):
        self.slept.append(seconds)


@pytest.fixture
def clock():
    return RecordingClock()


@pytest.fixture
async def github():
    async with FakeGitHub() as fake:
        yield fake


@pytest.fixture
async def gitlab():
    async with FakeGitLab() as fake:
        yield fake


@pytest.fixture
async def connect(github, gitlab, clock):
    made = []

    def connect(**changes):
        settings = {"github_api_url": github.url, "github_token": github.token}
        settings |= {"gitlab_url": gitlab.url, "gitlab_token": gitlab.token}
        made.append(Forges(**settings | changes, clock=clock))
        return made[-1]

    yield connect
    for forges in made:
        await forges.aclose()


@pytest.fixture
def forges(connect):
    return connect()


@pytest.fixture
def fetch(forges):
    return lambda url, through=forges: through.fetch(through.parse_link(url))
