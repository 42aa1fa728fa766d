from dataclasses import replace

from bot.caller import Caller
from bot.checks.types import Check
from bot.learn import proposals
from bot.memory.records import Viewer
from bot.upkeep.digest import digests
from bot.watch import watching
from tests.harness.office import ADA, REPO


async def evidence(office, viewer):
    return [item.reason for item in await digests.items(office.services, viewer, office.clock.now())]


async def test_a_repository_that_is_watched_in_private_feeds_only_that_conversation(forge, office):
    forge.set_files(REPO, {"a.py": "x = 1\n"})
    await office.teach("Do not sleep.", check=Check("python", "sleep($$$)"))
    await watching.add(Caller(office.services, replace(ADA, viewer=Viewer("G1")), "G1"), REPO)
    for number in (1, 2, 3):
        forge.open_pull(REPO, number, {"a.py": "requests.get(url)\n"})
        forge.comment(REPO, number, "Always pass a timeout to `requests.get`.", path="a.py", line=1)
    await digests.catch_up(office.services)
    forge.set_files(REPO, {"a.py": "sleep(1)\n" * 5})
    await digests.catch_up(office.services)
    assert await proposals.waiting(office.services, Viewer()) == []
    assert await evidence(office, Viewer()) == []
    assert "has 5 in acme/pay" in (await evidence(office, Viewer("G1")))[0]


async def test_a_digest_on_demand_audits_the_watched_repositories(forge, cli):
    forge.set_files(REPO, {"a.py": "x = 1\n"})
    await cli("teach", "Do not sleep.", "--check", "sleep($$$)", "--language", "python")
    assert (await cli("watch", "add", REPO)).status == 0
    assert (await cli("digest", "--json")).lines == []
    forge.set_files(REPO, {"a.py": "sleep(1)\n" * 5})
    assert (await cli("digest", "--json")).one["reasons"] == ["violations"]
