from datetime import UTC, datetime, timedelta

import pytest

from bot.clock import Clock
from bot.forges.client import Forges
from bot.settings import Settings
from tests.fakes.forges import FakeGitHub, FakeGitLab, github_description
from tests.harness.gitea import gitea, gitea_site  # noqa: F401


class RecordingClock(Clock):
    def __init__(self):
        self.slept = []
        self.passed = 0

    def now(self):
        return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=sum(self.slept) + self.passed)

    def pass_time(self, seconds):
        self.passed += seconds

    async def sleep(self, seconds):
        self.slept.append(seconds)


def settings_of(**given):
    """Named as `Settings` has them, whatever this machine's environment holds."""
    return Settings.model_validate({name.upper(): value for name, value in given.items()})


class PostingForges(Forges):
    """Shorthand for posting by link, and for looking for a marker as the bot does before it posts again."""

    async def post_review(self, link, sha, body, comments):
        return (await self[link.forge].submit_review(link, sha, body, comments)).url

    async def find_review(self, link, marker):
        return next(
            (each.url for each in await self[link.forge].own_comments(link) if marker in each.body), None
        )


class Follower:
    """Each poll gives what is new since the last."""

    def __init__(self, client, repo="acme/pay"):
        self.client, self.repo, self.cursors = client, repo, (None, None)

    async def news(self):
        news = await self.client.poll(self.repo, *self.cursors)
        self.cursors = news.pulls_cursor, news.comments_cursor
        return news

    async def pulls(self):
        return (await self.news()).pulls

    async def comments(self):
        return (await self.news()).comments


@pytest.fixture
def clock():
    return RecordingClock()


@pytest.fixture
async def github(clock):
    """Every exchange is held to GitHub's own description of its API, where that can be downloaded."""
    description = github_description.ApiDescription()
    async with FakeGitHub(clock=clock) as fake:
        fake.description = description if github_description.is_available() else None
        yield fake
    assert description.faults == []


@pytest.fixture
async def gitlab(clock):
    async with FakeGitLab(clock=clock) as fake:
        yield fake


@pytest.fixture(params=["github", "gitlab"])
def forge(request, github, gitlab):
    """The fakes, which can be made to fail. `test_contract.py` has what must also hold on the real Gitea."""
    return github if request.param == "github" else gitlab


@pytest.fixture
def client(forge, forges):
    """The bot's side of `forge`."""
    return forges[forge.name]


@pytest.fixture
def other_settings():
    return {}


@pytest.fixture
async def connect(github, gitlab, clock, other_settings):
    made = []

    def connect(**changes):
        settings = {"github_api_url": github.url, "github_token": github.token}
        settings |= {"gitlab_url": gitlab.url, "gitlab_token": gitlab.token}
        made.append(PostingForges(settings_of(**settings | other_settings | changes), clock))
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
