import pytest

from tests.learning.test_learn_command import CARDS, FILES, MONEY, REPO
from tests.learning.test_mining import TIMEOUT, TIMEOUT_AGAIN, say

pytestmark = pytest.mark.slow


async def test_a_channel_learns_a_repository_picks_its_rules_and_can_undo(slack, forge, bot, cli):
    async def stored():
        return {line["text"] for line in (await cli("memory", "list", "--json")).lines}

    forge.set_files(REPO, FILES)
    say(forge, 1, TIMEOUT)
    say(forge, 2, TIMEOUT_AGAIN)
    await slack.command(f"/review learn {REPO}")
    proposed = await slack.message("asked for 2 times", timeout=120)
    await slack.click(await slack.message("3 new memories"), "Leave out", nth=1)
    await slack.click(await slack.message("2 new memories"), "Choose rules")
    await slack.click(await slack.message(CARDS), "Leave out", nth=1)
    await slack.click(await slack.message("1 new memory"), "Save")
    saved = await slack.message("ada saved the guidelines")

    await slack.click(proposed, "Edit")
    await slack.submit(await slack.modal(text="Edit P1"), {"text": "Always set a timeout."})
    await slack.message("No proposed rules are waiting")
    assert await stored() == {MONEY, "Always set a timeout."}
    await slack.click(saved, "Undo")
    await slack.message("1 memory removed")
    assert await stored() == {"Always set a timeout."}
