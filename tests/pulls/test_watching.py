import asyncio
from dataclasses import replace

import pytest

from bot.errors import NotAllowed, Refused
from bot.memory.actors import ALL_RIGHTS
from bot.operating import health
from bot.watch import polling, watching
from tests.harness.changes import filler, flagging, shown_lines
from tests.harness.office import ADA
from tests.pulls.site import EVAL, PRINT, REPO, Site

pytestmark = pytest.mark.slow


async def test_drafts_bots_labels_and_what_was_already_open_wait_their_turn(host, watch):
    host.open_pull(REPO, 1, PRINT)
    host.open_pull(REPO, 2, PRINT, draft=True)
    site = await watch()
    host.set_role(REPO, host.account("renovate", bot=True).login, "write")
    host.open_pull(REPO, 3, PRINT, author="renovate")
    host.open_pull(REPO, 4, PRINT, labels=("No-Review",))
    host.comment(REPO, 1, "Any news?")
    await site.settle()
    assert await site.reviews() == []

    host.update_pull(REPO, 2, draft=False)
    host.update_pull(REPO, 4, labels=())
    await site.push(EVAL, 1)
    assert sorted(review.link.ref for review in await site.reviews()) == ["1", "2", "4"]


async def test_an_outsiders_pull_request_is_reviewed_only_when_a_member_asks(host, watch):
    site = await watch()
    await site.open(PRINT, author="mallory", fork=True)
    assert "write permission" in await site.say("@precedent review", author="mallory")
    assert await site.say("@precedent review now", author="mallory") == ""
    assert await site.reviews() == []

    await site.say("@precedent review")
    await site.push(EVAL)
    [review] = await site.reviews()
    assert (review.request.requester, review.priority) == (f"grace <{host.name}:grace>", "review")
    assert [comment.path for comment in site.inline()] == ["app/users.py"]


async def test_a_burst_is_one_review_of_its_last_commit(host, watch):
    site = await watch()
    host.open_pull(REPO, 7, PRINT)
    await site.poll()
    host.push(REPO, 7, {"a.py": "a = 1\n"})
    await site.poll()
    last = host.push(REPO, 7, {"a.py": "a = 2\n"}, force=True)
    await site.work()
    await site.settle()
    await site.settle()
    assert [(review.sha, review.priority) for review in await site.reviews()] == [(last, "background")]


async def test_a_pull_request_made_a_draft_while_it_settles_is_reviewed_once_ready(host, watch):
    site = await watch()
    host.open_pull(REPO, 7, PRINT)
    await site.poll()
    host.update_pull(REPO, 7, draft=True)
    await site.settle()
    assert await site.reviews() == []
    host.update_pull(REPO, 7, draft=False)
    await site.settle()
    assert len(await site.reviews()) == 1


async def test_only_changed_hunks_reach_the_model(model, watch):
    site, seen = await watch(), []
    model.reply = lambda request: seen.append({path for path, *_ in shown_lines(request)}) or {"findings": []}
    await site.open(PRINT)
    await site.push(EVAL)
    assert seen == [{"app/users.py"}, {"app/sums.py"}]


async def test_past_the_daily_cap_only_checks_run_and_the_rest_is_read_next_day(model, host, watch):
    site, model.reply = await watch(status="on", daily_tokens=4000), flagging("tmp")
    for turn in range(12):
        await site.open({"big.py": "\n".join(filler(40, f"v{turn}")) + "\n"}, 20 + turn)
        if (await site.reviews())[-1].status == "partial":
            break
    await site.open(EVAL | {"a.py": "\n".join([*filler(40), "tmp = 1\n"])})
    assert sum(review.tokens for review in await site.reviews()) <= 4000
    assert "token cap" in site.summary() and "partial" in site.summary()
    assert "Partial" in host.status(REPO, host.sha(REPO, 7))["description"]
    assert [comment.path for comment in site.inline()] == ["app/sums.py"]

    await site.watch(None, None, 100_000, None, False)
    site.office.clock.advance(days=1)
    await site.settle()
    assert "partial" not in site.summary()
    assert [comment.path for comment in site.inline()] == ["app/sums.py", "a.py"]


async def test_two_processes_that_poll_together_review_a_commit_once(host, watch, opening, clock):
    site = await watch()
    other = Site(host, await opening(clock))
    host.open_pull(REPO, 7, PRINT)
    [row] = await watching.rows(site.services)
    await asyncio.gather(polling.poll(site.services, row), polling.poll(other.services, row))
    await other.settle()
    await site.settle()
    assert (len(await site.reviews()), len(site.inline())) == (1, 1)


async def test_a_long_outage_only_delays_a_review(host, watch):
    site = await watch()
    host.open_pull(REPO, 7, PRINT)
    await site.poll()
    host.fail_next(503, path="/7", times=80)
    for _ in range(12):
        site.office.clock.advance(300)
        await site.work()
    assert len(site.inline()) == 1


@pytest.mark.parametrize("host", ["github"], indirect=True)
async def test_polling_costs_no_quota_while_nothing_happens(host, watch):
    site = await watch()
    await site.open(PRINT)
    await site.settle()
    before, asked = host.quota_used, len(host.requests)
    for _ in range(5):
        await site.settle()
    assert host.quota_used == before
    assert [request.status for request in host.requests[asked:]] == [304] * 15


async def test_a_failing_poll_shows_in_the_list_and_in_health_until_it_recovers(host, watch):
    site = await watch()
    host.fail_next(404)
    await site.poll()
    assert "the last poll failed" in (await watching.every(site.services))[0].words()
    assert not next(part.ok for part in await health.check(site.services) if part.name == "watching")
    await site.poll()
    assert (await watching.every(site.services))[0].error is None


async def test_only_an_admin_watches_and_a_removed_watch_stops_waiting_reviews(host, watch):
    site = await watch(channel="C1")
    assert (await watching.every(site.services))[0].post == "accepted"
    with pytest.raises(NotAllowed, match="admin"):
        await watching.add(site.office.caller(replace(ADA, rights=ALL_RIGHTS - {"admin"})), REPO)
    with pytest.raises(Refused):
        await watching.add(site.office.caller(), "acme/missing")
    host.open_pull(REPO, 7, PRINT)
    await site.poll()
    await watching.remove(site.office.caller(), "Acme/Pay")
    await site.settle()
    assert (await site.reviews(), await watching.watched(site.services)) == ([], [])
