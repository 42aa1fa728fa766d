import asyncio
import os
import tempfile
from contextlib import AsyncExitStack
from unittest.mock import patch

import pytest
from typer.testing import CliRunner

from bot.cli.main import app
from tests.fakes.clock import SimulatedClock
from tests.fakes.forges import FakeGitHub
from tests.fakes.groq import FakeGroq
from tests.fakes.slack import FakeSlack
from tests.harness.office import open_office
from tests.harness.postgres import postgres_server
from tests.harness.processes import OURS, Bot, Result

pytest_plugins = ["tests.hindsight", "tests.speed"]


@pytest.fixture(scope="session")
def spare_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("spare")


@pytest.fixture(autouse=True)
def away_from_real_settings(request, monkeypatch, spare_folder):
    for name in [name for name in os.environ if name.startswith(OURS)]:
        monkeypatch.delenv(name)
    # Each `tmp_path` costs a listing of all the earlier ones, which a test with no files need not pay.
    if "tmp_path" in request.fixturenames:
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
    else:
        monkeypatch.chdir(tempfile.mkdtemp(dir=spare_folder))


@pytest.fixture
def env(tmp_path, hindsight):
    """The settings of a new install. Other fixtures add theirs to it."""
    return {
        "PRECEDENT_HOME": str(tmp_path / "home"),
        "HINDSIGHT_URL": hindsight.url,
        "HINDSIGHT_API_KEY": hindsight.key,
    }


@pytest.fixture(scope="session")
def new_database(tmp_path_factory):
    with postgres_server(tmp_path_factory.mktemp("postgres")) as make:
        yield make


@pytest.fixture(params=["sqlite", "postgresql"])
def either_database(request, env):
    if request.param == "postgresql":
        env["PRECEDENT_DATABASE_URL"] = request.getfixturevalue("new_database")()


@pytest.fixture
async def model(env, monkeypatch):
    # A command run in this process leaves no writer of cues behind. One run as a process does.
    monkeypatch.setattr("bot.operating.housekeeping._have_cues_written", lambda _: asyncio.sleep(0))
    async with FakeGroq() as fake:
        env |= {
            "GROQ_API_KEY": fake.api_key,
            "GROQ_BASE_URL": fake.url,
            "PRECEDENT_TOKENS_PER_MINUTE": "1000000",
        }
        yield fake
    assert not fake.violations


@pytest.fixture
async def forge(env):
    async with FakeGitHub() as fake:
        env |= {"GITHUB_API_URL": fake.url, "GITHUB_TOKEN": fake.token}
        yield fake


@pytest.fixture
async def opening(env):
    """Opens the install in this process, with further settings or another clock."""
    async with AsyncExitStack() as stack:

        async def opened(clock=None, **settings):
            return await stack.enter_async_context(
                open_office(env | settings, clock or SimulatedClock(auto=False))
            )

        yield opened


@pytest.fixture
async def office(request, opening):
    for name in {"either_database", "model", "forge"} & set(request.fixturenames):
        assert request.fixturenames.index(name) < request.fixturenames.index("office"), (
            f"Ask for {name} before office."
        )
    return await opening()


@pytest.fixture
def cli(env):
    """Runs a command in this process, which spares each call the second that imports take."""

    async def run(*arguments, stdin=None, **settings):
        with patch.dict(os.environ, env | settings):
            result = await asyncio.to_thread(
                CliRunner().invoke, app, [*map(str, arguments)], stdin, catch_exceptions=False
            )
        return Result(result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture
async def slack():
    async with FakeSlack() as fake:
        yield fake
    assert not fake.violations
    assert not fake.pings


@pytest.fixture
async def bot(slack, env):
    async with Bot(slack, env) as running:
        yield running
    assert "Traceback" not in running.log, running.log
