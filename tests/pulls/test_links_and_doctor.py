import pytest

from tests.harness.processes import Bot, files_holding
from tests.pulls.site import PRINT, REPO

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("host", ["gitlab"], indirect=True)
async def test_a_channel_can_have_its_links_reviewed_and_no_other_word_is_kept(host, slack, env):
    async with Bot(slack, env) as bot:
        await slack.command("/review watch links")
        await slack.message("will now be reviewed")
        url = host.open_pull("acme/web", 9, PRINT)
        await slack.post("Lunch at Zanzibar?")
        await slack.post(f"Before Zanzibar, a look at {url} please")
        await slack.message("acme/web!9", timeout=90)
    assert files_holding(bot.home, "Zanzibar") == []


@pytest.mark.parametrize("host", ["github"], indirect=True)
async def test_doctor_names_a_permission_that_a_watched_repository_lacks(host, cli):
    host.permissions = {"contents": "read", "pull_requests": "read"}
    await cli("watch", "add", REPO)
    lines = {line["name"]: line for line in (await cli("doctor", "--json")).lines}
    assert not lines[REPO]["ok"] and "Pull requests: write" in lines[REPO]["detail"]
    assert lines["Slack"]["ok"], "an install that only watches needs no Slack"
