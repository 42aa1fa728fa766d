"""A conversation under a finding on a real Gitea."""

import pytest

from tests.harness.gitea import gitea, gitea_site  # noqa: F401
from tests.harness.processes import Bot
from tests.pulls.site import PRINT, REPO
from tests.pulls.test_gitea_story import host, said  # noqa: F401
from tests.talk.chat import facts

pytestmark = pytest.mark.slow


async def test_an_objection_waits_for_its_yes_and_a_discussion_is_drafted(host, model, env, cli):  # noqa: F811
    intents = {"on purpose": "reject", "decided": "discussion"}

    def read(request):
        found = (intent for words, intent in intents.items() if words in facts(request)["message"])
        return {"to": "others", "intent": next(found, "chat")}

    model.on("intent", read)
    model.on("settled", {"settled": [{"text": "Only scripts print.", "quote": "only scripts should print"}]})
    await cli("watch", "add", REPO, "--post", "all")
    async with Bot(None, env) as bot:
        host.open_pull(REPO, 1, PRINT)
        finding = await said(host, bot, "F1, found by")
        host.reply(finding, "we print on purpose here")
        await said(host, bot, "Shall I reject F1")
        host.reply(finding, "yes")
        assert "only the code" in (await said(host, bot, "Rejected F1")).body

        host.comment(REPO, 1, "From now on only scripts should print.", author="ada")
        host.comment(REPO, 1, "@precedent remember what we decided here")
        await said(host, bot, "Only scripts print.")
        host.comment(REPO, 1, "@precedent yes")
        await said(host, bot, "Remembered as M2")
