"""Watching through real `serve` processes."""

import pytest

from tests.fakes.waiting import wait_for
from tests.harness.processes import Bot
from tests.pulls.site import EVAL, LOGGED, PRINT, REPO

pytestmark = pytest.mark.slow


@pytest.fixture
def clock(env):
    """The real one, as the other process has."""
    env["PRECEDENT_WATCH_SECONDS"] = "0.5"


async def said(host, bot, words):
    def found():
        return next((c for c in host.comments(REPO, 7, by=host.login) if words in c.body), None)

    return await wait_for(found, 90, lambda: bot.log)


@pytest.mark.parametrize("host", ["github"], indirect=True)
async def test_serve_needs_no_slack_takes_up_a_new_watch_and_catches_up_after_a_crash(host, env, cli):
    async with Bot(None, env) as bot:
        added = (await cli("watch", "add", REPO, "--json")).one
        assert (added["post"], (await cli("watch", "list", "--json")).one) == ("all", added)
        host.open_pull(REPO, 7, PRINT)
        await said(host, bot, "F1, found by a check")
        await bot.kill()
        sha = host.push(REPO, 7, LOGGED)
        await bot.start()
        await said(host, bot, f"Fixed in {sha[:7]}")
    assert len(host.comments(REPO, 7, by=host.login)) == 3
    assert "Traceback" not in bot.log
    assert [(await cli("watch", "remove", REPO)).status for _ in range(2)] == [0, 2]


@pytest.mark.parametrize("host", ["gitlab"], indirect=True)
async def test_one_slack_thread_follows_a_pull_request_and_verdicts_cross_over(host, slack, env):
    async with Bot(slack, env | {"PRECEDENT_ADMINS": "U1"}) as bot:
        await slack.command(f"/review watch {REPO}", user="U2")
        await slack.message("Only a workspace admin")
        await slack.command(f"/review watch {REPO}")
        await slack.message("chose this channel")
        host.open_pull(REPO, 7, PRINT)
        parent = await slack.message("1 finding", thread=False, timeout=90)
        printing = await slack.message("app/users.py:2", thread=parent)
        await slack.click(printing, "Accept")
        await slack.message("Accepted by ada")
        await slack.click(parent, "Post to PR")
        comment = await said(host, bot, "F1, found by a check")

        host.push(REPO, 7, EVAL)
        await slack.message("app/sums.py:2", thread=parent, timeout=90)
        host.reply(comment, "reject, this is a script")
        await slack.until(lambda: "Rejected by grace" in printing.text, timeout=90)
    assert "Traceback" not in bot.log
