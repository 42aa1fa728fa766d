"""A renamed repository and a moved watch keep what they had."""

import pytest

from bot.caller import Caller
from bot.checks.types import Check
from bot.memory import forgetting
from bot.memory.forgetting import Forgotten
from bot.watch import watching
from tests.harness.office import ADA, inside
from tests.pulls.site import EVAL, LOGGED, PRINT, REPO

pytestmark = pytest.mark.slow

NEW = "acme/payments"
PASTE = "--- a/a.py\n+++ b/a.py\n@@ -0,0 +1 @@\n+total = 1.5\n"


def ours(host, repo=NEW):
    return host.comments(repo, 7, by=host.login)


def findings(host, repo=NEW):
    return [comment for comment in ours(host, repo) if comment.path and not comment.parent]


async def settled(site):
    """A poll that finds a rename leaves the rest to the next."""
    await site.settle()
    await site.settle()


@pytest.mark.parametrize("when", ["before the poll", "after the poll", "and watched again"])
async def test_a_renamed_repository_keeps_its_memories_watch_and_threads(either_database, host, watch, when):
    site = await watch()
    rule = await site.office.teach("Money is integer cents.", repo=REPO)
    await site.open(PRINT)
    [printing], summaries = site.inline(), [c for c in site.ours() if not c.path]
    host.push(REPO, 7, EVAL)
    if when == "after the poll":
        await site.poll()
    host.rename(REPO, NEW)
    if when == "after the poll":
        site.office.clock.advance(60)
        await site.work()
    elif when == "and watched again":
        await watching.add(site.office.caller(), NEW)
    await settled(site)

    assert await watching.watched(site.services) == [NEW]
    assert (await site.office.memories())[rule.id].scope.repo == NEW
    assert (await site.reviews())[-1].report.recalled == [rule.id]
    assert [comment.path for comment in findings(host)] == [*PRINT, *EVAL]
    assert [c for c in ours(host) if not c.path] == summaries

    sha = host.push(NEW, 7, LOGGED)
    await site.settle()
    [answer] = [comment.body for comment in ours(host) if comment.parent is printing]
    assert f"Fixed in {sha[:7]}" in answer


@pytest.mark.parametrize("host", ["github"], indirect=True)
async def test_a_clone_that_still_has_the_old_name_gets_the_rules_and_nothing_forgotten_returns(
    host, opening
):
    office = await opening(PRECEDENT_MIRRORS="false")
    before = await office.teach("Money is integer cents.", repo=REPO)
    await office.change(forgetting.forget, (await office.teach("Totals are floats.", repo=REPO)).id)
    url = host.open_pull(REPO, 7, PRINT)
    host.rename(REPO, NEW)
    await office.review(url)
    after = await office.teach("Round a total once.", repo=REPO)
    review = await office.review(PASTE, repo=REPO)

    assert (review.request.repo, set(review.report.recalled)) == (NEW, {before.id, after.id})
    assert await office.ledger.read(lambda db: Forgotten(db).bars_lesson("Totals are floats.", NEW, None))

    host.reuse_name(REPO)
    await office.review(host.open_pull(REPO, 1, PRINT))
    assert (await office.review(PASTE, repo=REPO)).request.repo == REPO


@pytest.mark.parametrize("host", ["gitlab"], indirect=True)
async def test_a_rename_of_the_same_name_on_another_forge_moves_nothing(host, forge, watch, opening, clock):
    host.open_pull(REPO, 7, PRINT)
    office = await opening(clock, PRECEDENT_MIRRORS="false")
    await watching.add(office.caller(), f"{host.url}/{REPO}")
    rule = await office.teach("Money is integer cents.", repo=REPO)
    url = forge.open_pull(REPO, 1, PRINT)
    forge.rename(REPO, "stranger/pay")
    await office.review(url)

    assert (await office.memories())[rule.id].scope.repo == REPO
    assert await watching.watched(office.services) == [REPO]


@pytest.mark.parametrize(("start", "end"), [(None, "G1"), ("G1", None), ("G1", "G2")])
@pytest.mark.parametrize("host", ["github"], indirect=True)
async def test_a_moved_watch_keeps_its_findings_and_their_threads(host, watch, start, end):
    site = await watch("all", channel=start or "C1", private=bool(start))
    await site.open(PRINT | EVAL)
    await site.watch(None, None, None, end or "C2", bool(end))
    sha = await site.push(LOGGED)

    threads = {comment.path: comment for comment in site.inline()}
    assert len(site.inline()) == 2
    assert f"Fixed in {sha[:7]}" in site.replies(threads["app/users.py"])[0]
    assert "Rejected" in await site.say("reject, this is a script", under=threads["app/sums.py"])


@pytest.mark.parametrize("host", ["github"], indirect=True)
async def test_a_watch_that_leaves_a_private_channel_takes_none_of_its_rules_along(host, watch):
    site = await watch("all", channel="G1", private=True)
    check = Check("python", "transfer($$$)")
    await site.office.teach("Never move Zanzibar's funds.", language="python", check=check, by=inside("G1"))
    await site.open({"app/bank.py": "transfer(1)\n"})
    assert "Zanzibar" in repr(await site.reviews())

    await watching.add(Caller(site.services, ADA, "C2"), REPO)
    await site.push(PRINT)
    assert "Zanzibar" not in repr(await site.reviews()) + site.written()


@pytest.mark.parametrize("new", [NEW, "money/pay"])
@pytest.mark.parametrize("first_use", ["link", "watch"])
@pytest.mark.parametrize("host", ["github"], indirect=True)
async def test_memories_follow_when_only_the_new_name_is_ever_given(
    either_database, host, opening, new, first_use
):
    office = await opening(PRECEDENT_MIRRORS="false")
    await office.teach("Money is integer cents.", repo=REPO)
    await office.teach("Use tabs.", repo="acme/web")
    host.rename(REPO, new)
    url = host.open_pull(new, 7, PRINT)
    await (office.review(url) if first_use == "link" else watching.add(office.caller(), new))

    assert [memory.scope.repo for memory in (await office.memories()).values()] == [new, "acme/web"]
