"""The pull request that keeps the committed memory file up to date, on all three forges."""

import json
from contextlib import nullcontext

import pytest

from bot.forges import FORGES
from bot.learn.memory_files import PATH
from bot.memory import editing, forgetting
from bot.watch import watching
from bot.watch.memory_file import BRANCH
from tests.fakes.forges import FakeGitHub, FakeGitLab
from tests.harness.gitea import gitea, gitea_site  # noqa: F401
from tests.harness.office import GRACE, inside
from tests.pulls.site import PRINT, REPO, Site

pytestmark = pytest.mark.slow

CENTS = "Money is integer cents."


@pytest.fixture(params=FORGES)
async def host(request, env, clock):
    fake = {"github": FakeGitHub, "gitlab": FakeGitLab}.get(request.param)
    async with fake(clock=clock) if fake else nullcontext(request.getfixturevalue("gitea")) as host:
        env |= host.env
        host.set_files(REPO, {"README.md": "Pay\n"}, private=True)
        for login in ("ada", "grace"):
            host.set_role(REPO, login, "write")
        yield host


@pytest.fixture
async def site(host, opening, clock):
    site = Site(host, await opening(clock, PRECEDENT_MIRRORS="false"))
    await watching.add(site.office.caller(), REPO, memory_file="on")
    return site


def rules(host, branch=BRANCH):
    return [json.loads(line) for line in host.files(REPO, branch).get(PATH, "").splitlines()]


async def an_hour_later(site):
    site.office.clock.advance(3600)
    await site.settle()


async def test_one_pull_request_follows_the_rules_and_says_who_changed_what(host, site):
    office = site.office
    await site.settle()
    assert host.proposals(REPO) == []

    cents = await office.teach(CENTS, repo=REPO)
    await office.teach("Zanzibar is our next market.", by=inside("G1"))
    await office.teach("Use tabs in the web app.", repo="acme/web")
    await site.settle()
    logs = await office.teach("Never log card numbers, @all.", by=GRACE)
    await site.settle()
    [(number, body)] = host.proposals(REPO)
    assert f"**M1**, taught by Ada: {CENTS}" in body and "taught by Grace" in body and "@all" not in body
    assert ([rule["id"] for rule in rules(host)], rules(host, "main")) == ([cents.id, logs.id], [])
    assert await site.reviews() == []

    host.merge(REPO, number)
    await an_hour_later(site)
    assert (host.proposals(REPO), len(rules(host, "main"))) == ([], 2)

    await office.change(editing.edit, cents.id, text="Money is a Decimal.", by=GRACE)
    await office.change(forgetting.forget, logs.id)
    await site.settle()
    [(_, body)] = host.proposals(REPO)
    assert "**M1**, changed by Grace: Money is a Decimal." in body
    assert f"**{logs.id}** was forgotten by Ada." in body and "card" not in body
    assert [rule["text"] for rule in rules(host)] == ["Money is a Decimal."]


async def test_a_closed_one_waits_for_the_next_change_and_a_needless_one_is_closed(host, site):
    first = await site.office.teach(CENTS)
    await site.settle()
    host.update_pull(REPO, 1, state="closed")
    await an_hour_later(site)
    assert host.proposals(REPO) == []

    second = await site.office.teach("Never log card numbers.")
    await site.settle()
    assert [number for number, _ in host.proposals(REPO)] == [2]
    for memory in (first, second):
        await site.office.change(forgetting.forget, memory.id)
    await site.settle()
    assert host.proposals(REPO) == []


async def test_a_public_repository_gets_only_its_own_words(host, site):
    host.set_files(REPO, {"README.md": "Public\n"}, private=False)
    await site.office.teach("Zanzibar is our next market.")
    await site.office.teach("Bill Zanzibar in shillings.", repo=REPO)
    host.open_pull(REPO, 1, PRINT)
    await site.settle()
    host.comment(REPO, 1, f"@precedent remember: {CENTS}")
    await site.settle()
    await site.settle()

    [(_, body)] = host.proposals(REPO)
    assert [(rule["text"], rule["author"]) for rule in rules(host)] == [(CENTS, "grace")]
    assert "Zanzibar" not in body


@pytest.mark.parametrize("host", ["github"], indirect=True)
async def test_rules_that_only_the_file_has_are_never_proposed_for_removal(host, site):
    host.commit_to(REPO, "main", {PATH: json.dumps({"text": "Written by hand."}) + "\n"})
    await site.office.teach(CENTS)
    await site.settle()
    [watch] = await watching.every(site.services)
    assert host.proposals(REPO) == [] and "precedent memory import" in watch.words()

    await site.office.teach("Written by hand.")
    await site.settle()
    assert len(rules(host)) == 2 and (await watching.every(site.services))[0].error is None


@pytest.mark.parametrize("host", ["github", "gitlab"], indirect=True)
@pytest.mark.parametrize("step", range(3))
async def test_a_write_whose_reply_is_lost_leaves_one_pull_request(host, site, step):
    await site.office.teach(CENTS)
    paths = {
        "github": ["/git/refs", "/contents", "/pulls"],
        "gitlab": ["/branches", "/commits", "/merge_requests"],
    }
    method = "PUT" if (host.name, step) == ("github", 1) else "POST"
    host.fail_next(502, method=method, path=paths[host.name][step], handled=True)
    await site.settle()
    await an_hour_later(site)

    assert (len(host.proposals(REPO)), [rule["text"] for rule in rules(host)]) == (1, [CENTS])


@pytest.mark.parametrize("host", ["github"], indirect=True)
async def test_it_is_off_unless_asked_and_idle_while_no_rule_changes(host, site, described):
    await site.office.teach(CENTS)
    await watching.add(site.office.caller(), REPO, memory_file="off")
    await site.settle()
    assert host.proposals(REPO) == []

    await watching.add(site.office.caller(), REPO, memory_file="on")
    for _ in range(3):
        await site.settle()
    host.requests.clear()
    await site.settle()
    assert (len(host.proposals(REPO)), {request.status for request in host.requests}) == (1, {304})


@pytest.mark.parametrize("host", ["github"], indirect=True)
async def test_a_token_that_may_not_push_is_named_and_reviews_go_on(host, site):
    host.permissions["contents"] = "read"
    await site.office.teach(CENTS)
    await site.open(PRINT)

    assert f"push the branch {BRANCH}" in (await watching.every(site.services))[0].words()
    assert len(site.inline()) == 1


@pytest.mark.parametrize("host", ["github"], indirect=True)
async def test_the_option_is_off_at_first_and_outlasts_a_change_of_another(host, cli):
    steps = ([], ["--memory-file", "on"], ["--status", "high"], ["--memory-file", "off"])
    watches = [(await cli("watch", "add", REPO, "--json", *options)).one for options in steps]
    assert [watch["memory_file"] for watch in watches] == [False, True, True, False]
