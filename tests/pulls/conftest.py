import pytest

from tests.fakes.clock import SimulatedClock
from tests.fakes.forges import FakeGitHub, FakeGitLab, github_description
from tests.pulls.site import REPO, Site


class HastyClock(SimulatedClock):
    """Every wait passes at once."""

    async def sleep(self, seconds):
        self.advance(seconds)


@pytest.fixture
def clock():
    return HastyClock(auto=False)


@pytest.fixture(params=["github", "gitlab"])
async def host(request, env, clock):
    """A private repository on either forge, where ada and grace may write."""
    async with (FakeGitHub if request.param == "github" else FakeGitLab)(clock=clock) as fake:
        if request.param == "github":
            env |= {"GITHUB_API_URL": fake.url, "GITHUB_TOKEN": fake.token}
        else:
            env |= {"GITLAB_URL": fake.url, "GITLAB_TOKEN": fake.token}
        fake.name = request.param
        fake.set_files(REPO, {"README.md": "Pay\n"}, private=True)
        for login in ("ada", "grace"):
            fake.set_role(REPO, login, "write")
        yield fake


@pytest.fixture
def described(host):
    """Holds each exchange to GitHub's description of its API, which is too slow for every test."""
    description = github_description.ApiDescription()
    if host.name == "github" and github_description.is_available():
        host.description = description
    yield
    assert description.faults == []


@pytest.fixture
def watch(host, opening, clock):
    async def watch(
        post=None, status=None, daily_tokens=None, *, channel=None, private=False, mirrors=False, **settings
    ):
        site = Site(host, await opening(clock, PRECEDENT_MIRRORS=str(mirrors), **settings))
        await site.watch(post, status, daily_tokens, channel, private)
        return site

    return watch
