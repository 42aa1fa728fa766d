"""A pull request's whole life on a real Gitea, under a real `serve`."""

import pytest

from tests.fakes.waiting import wait_for
from tests.harness.gitea import gitea, gitea_site  # noqa: F401
from tests.harness.processes import Bot
from tests.pulls.site import EVAL, LOGGED, PRINT, REPO

pytestmark = pytest.mark.slow


@pytest.fixture
def host(gitea, env):  # noqa: F811
    env |= gitea.env | {"PRECEDENT_WATCH_SECONDS": "0.5"}
    gitea.set_files(REPO, {"README.md": "Pay\n"}, private=True)
    for login in ("ada", "grace"):
        gitea.set_role(REPO, login, "write")
    return gitea


def ours(host, number=1):
    return host.comments(REPO, number, by=host.login)


async def said(host, bot, words, number=1):
    return await wait_for(
        lambda: next((c for c in ours(host, number) if words in c.body), None), 120, lambda: bot.log
    )


async def status(host, bot, sha, state):
    await wait_for(lambda: (host.status(REPO, sha) or {}).get("state") == state, 120, lambda: bot.log)


async def test_open_review_object_teach_fix_crash_merge_and_count(host, model, env, cli):
    assert (await cli("watch", "add", REPO, "--status", "low", "--json")).one["forge"] == "gitea"
    host.require_status(REPO)
    async with Bot(None, env) as bot:
        host.open_pull(REPO, 1, PRINT | EVAL)
        await status(host, bot, host.sha(REPO, 1), "failure")
        with pytest.raises(AssertionError, match="required status checks"):
            host.merge(REPO, 1)
        threads = {comment.path: comment for comment in ours(host) if comment.path}
        assert {path: comment.line for path, comment in threads.items()} == {
            "app/users.py": 2,
            "app/sums.py": 2,
        }

        host.reply(threads["app/sums.py"], "reject, only our own formulas get here")
        answer = await said(host, bot, "Rejected")
        assert answer.parent.id == threads["app/sums.py"].id
        host.submit_review(REPO, 1, "@precedent remember: money is integer cents")
        await said(host, bot, "Remembered as")

        await bot.kill()
        sha = host.push(REPO, 1, LOGGED, by="ada")
        await bot.start()
        await said(host, bot, f"Fixed in {sha[:7]}")
        await status(host, bot, sha, "success")
        host.merge(REPO, 1)

        async def acted_on():
            return (await cli("stats", "--json")).one["acted_on"]

        assert await wait_for(acted_on, 120, lambda: bot.log) == 0.5
    bodies = [comment.body for comment in ours(host)]
    assert len(bodies) == len(set(bodies)) == 6 and "Traceback" not in bot.log
    assert "money is integer cents" in (await cli("memory", "list", "--repo", REPO)).out


async def test_a_members_resolve_dismisses_a_finding_and_the_status_passes(host, model, env, cli):
    await cli("watch", "add", REPO, "--status", "low")
    async with Bot(None, env) as bot:
        host.open_pull(REPO, 1, PRINT)
        await status(host, bot, host.sha(REPO, 1), "failure")
        host.resolve(await said(host, bot, "F1, found by a check"), by="grace")
        await status(host, bot, host.sha(REPO, 1), "success")


async def test_a_bot_that_cannot_tell_who_may_write_hears_nobody_and_doctor_says_why(host, env, cli):
    host.set_role(REPO, host.login, "write")
    await cli("watch", "add", REPO)
    async with Bot(None, env) as bot:
        host.open_pull(REPO, 1, PRINT)
        await said(host, bot, "F1, found by a check")
        host.comment(REPO, 1, "@precedent remember: money is integer cents")
        await wait_for(lambda: "nobody is heard" in bot.log, 120, lambda: bot.log)

    assert (await cli("memory", "list", "--json")).lines == []
    [line] = [line for line in (await cli("doctor", "--json")).lines if line["name"] == REPO]
    assert not line["ok"] and "administrator of the repository" in line["detail"]


async def test_a_link_is_reviewed_and_a_repository_learned(host, cli):
    rule = "Never store money in a float."
    host.commit_to(REPO, "main", {"CONTRIBUTING.md": f"# Style\n\n- {rule}\n"})
    url = host.open_pull(REPO, 1, PRINT)

    for link in (f"{url}/files", f"{REPO}#1", host.page(REPO, "commit", host.sha(REPO, 1))):
        assert "app/users.py:2" in (await cli("review", link)).out
    comparison = await cli("review", host.page(REPO, "compare", "main...change-1"))
    assert comparison.status == 2 and "Open a pull request" in comparison.err
    await cli("learn", REPO, "--yes")
    assert rule in (await cli("memory", "list")).out
