import asyncio
import json
import sqlite3
from contextlib import closing

import httpx
import pytest

from bot.kinds import MUTABLE_KINDS
from bot.memory.hindsight.embedded.launch import free_port
from bot.slack.connection.payloads import Origin, Request
from tests.harness.changes import printing
from tests.harness.crashes import crash_and_count
from tests.harness.processes import Bot


async def settled(slack, user="U1"):
    """A person's requests run in order, so once this one is answered the earlier ones have been."""
    mark = slack.mark()
    await slack.command("/review help", user=user)
    await slack.message("I review code", after=mark)


async def test_repeated_deliveries_act_once(slack, bot):
    asked = await slack.mention(f"```{printing()}```", twice=True)
    await slack.redeliver(asked)
    await slack.edit(asked, f"please ```{printing()}```")
    await slack.redeliver(await slack.command("/review " + printing("b.py")))
    await slack.message("b.py:2")
    await settled(slack)
    assert len(slack.messages("Pasted diff")) == 2


async def test_one_persons_quick_requests_run_in_the_order_sent(slack, bot):
    kinds = MUTABLE_KINDS[::-1]
    slack.fail_next("users.info", delay=1)
    for turn, kind in enumerate(kinds):
        await (slack.mention(f"mute {kind}") if turn % 2 else slack.command(f"/review mute {kind}"))
    for number, kind in enumerate(kinds, 1):
        await slack.message(f"M{number}: Mute minor {kind} findings")


async def test_slacks_own_failures_end_in_a_result_or_advice(slack, model, bot):
    slack.fail_next("chat.postMessage", status=429, retry_after=1)
    slack.fail_next("chat.update", status=500)
    await slack.command("/review " + printing("a.py"))
    finding = await slack.message("a.py:2")

    await slack.drop_sockets()
    await slack.connected()
    answering = asyncio.Event()

    async def held(_):
        await answering.wait()
        return {"findings": []}

    model.reply = held
    await slack.command("/review " + printing("b.py"))
    await slack.until(lambda: len(model.requests) == 2)
    slack.delete(await slack.message("reviewing"))
    asked = await slack.mention(f"```{printing('c.py')}```")
    await slack.until(lambda: len(model.requests) == 3)
    slack.delete(asked)
    answering.set()
    await slack.message("b.py:2", thread=await slack.message("R2", thread=False))
    await slack.message("c.py:2", thread=await slack.message("R3", thread=False))

    slack.fail_next("views.open", error="expired_trigger_id")
    await slack.click(finding, "Reject")
    await slack.message("too little time to open that form")
    for channel in ("CNOBOT", "GNOBOT", "DNOBOT"):
        await slack.command("/review " + printing(), channel=channel)
        await slack.message("/invite @precedent", channel=channel)
    slack.scopes.remove("files:read")
    await slack.mention(files={"a.diff": printing().encode()})
    await slack.message("lacks `files:read`")


async def test_a_retried_job_undoes_neither_a_result_nor_a_later_verdict(slack, model, bot):
    model.fail_next(429, retry_after=3)
    await slack.command("/review " + printing())
    parent = await slack.message("for the model's rate limit")
    finding = await slack.message("app/users.py:2", thread=parent)
    slack.fail_next("chat.update", status=500)
    await slack.click(finding, "Accept")
    await slack.click(finding, "Not relevant")
    await slack.message("Rejected by ada")

    with closing(sqlite3.connect(bot.home / "ledger.db")) as ledger:
        await slack.until(lambda: not ledger.execute("SELECT 1 FROM job WHERE NOT done").fetchall())
        # As if the process had died before it could mark the command as done.
        request = Request(
            key="again", route="command", user="U1", origin=Origin(channel="C1"), text=printing()
        )
        with ledger:
            ledger.execute(
                "INSERT INTO job (key, kind, lane, payload, steps, attempt, failures, done, due_at) "
                "VALUES ('again', 'request', 'U1', ?, '{\"paste\": 1}', 0, 0, 0, '2000-01-01')",
                [request.model_dump_json()],
            )
    await settled(slack)
    assert "Dismissed: `app/users.py:2` by ada" in parent.text
    assert "Rejected by ada" in finding.text


async def test_reviews_go_on_without_hindsight_and_the_index_catches_up(slack, env, faulty_hindsight, office):
    port = free_port()
    async with Bot(
        slack, env | {"HINDSIGHT_URL": faulty_hindsight.url, "PRECEDENT_HEALTH_PORT": str(port)}
    ) as bot:
        faulty_hindsight.hang()
        await slack.command("/review teach Log through structlog.")
        await slack.message("Remembered as M1")
        await slack.command("/review " + printing())
        await slack.message("1 recalled of 1 in scope · 0 cited · memory search is degraded")
        faulty_hindsight.down()
        await slack.command("/review ask what about pizza?")
        await slack.message("Memory search is down")
        async with httpx.AsyncClient() as client:
            health = (await client.get(f"http://127.0.0.1:{port}/health")).json()
        assert health["ok"]
        assert [part["name"] for part in health["services"] if not part["ok"]] == ["memory search"]

        faulty_hindsight.restore()
        await slack.until(office.services.index.stamps)
        await office.services.index.drop()
        await slack.until(office.services.index.stamps)
    assert any(json.loads(line).get("review") == "R1" for line in bot.log.splitlines())


async def test_a_locked_ledger_is_never_reported_as_saved(slack, bot):
    await slack.command("/review " + printing())
    finding = await slack.message("app/users.py:2")
    await settled(slack)
    with closing(sqlite3.connect(bot.home / "ledger.db", isolation_level=None)) as rival:
        rival.execute("BEGIN IMMEDIATE")
        assert "could not write that down" in (await slack.command("/review teach Use UTC.")).text
        mark = slack.mark()
        await slack.click(finding, "Accept")
        await slack.message("could not write that down", after=mark)
        assert not slack.messages("Remembered")


async def test_one_person_cannot_fill_the_queue_and_sigterm_hands_work_back(slack, model, env):
    answering = asyncio.Event()

    async def slow_for_ada(request):
        if "ada" in str(request):
            await answering.wait()
        return {"findings": []}

    model.reply = slow_for_ada
    async with Bot(slack, env | {"PRECEDENT_MAX_WAITING": "20"}) as bot:
        for n in range(21):
            await slack.command("/review " + printing(f"ada{n}.py"))
        await slack.message("already have 20 reviews waiting")
        await slack.command("/review " + printing("grace.py"), user="U2")
        await slack.message("grace.py:2")
        assert await bot.stop() == 0
        answering.set()
        await bot.start()
        await slack.until(lambda: len(slack.messages(button="Accept")) == 21)


async def test_nothing_acknowledged_is_lost_to_kill_9(slack, env):
    outcome = await crash_and_count(slack, env, reviews=16, kills=3, seed=1)
    assert (outcome["unanswered"], outcome["verdicts_lost"], outcome["verdicts_doubled"]) == (0, 0, 0)
    assert outcome["verdicts"] == 16
    assert outcome["repeated_messages"] <= outcome["kills"] * outcome["people"]


@pytest.mark.parametrize("either_database", ["postgresql"], indirect=True)
async def test_several_machines_share_the_work_and_finish_a_dead_ones(
    slack, either_database, model, env, tmp_path, opening
):
    answering = asyncio.Event()

    async def held(_):
        await answering.wait()
        return {"findings": []}

    model.reply = held
    async with Bot(slack, env) as doomed:
        await slack.command("/review " + printing("first.py"))
        await slack.until(lambda: model.requests)
        async with Bot(slack, env | {"PRECEDENT_HOME": str(tmp_path / "other machine")}):
            for n in range(6):
                await slack.command("/review " + printing(f"f{n}.py"))
            await doomed.kill()
            answering.set()
            await slack.until(lambda: len(slack.messages(button="Accept")) >= 7, timeout=120)
            await slack.click(await slack.message("first.py:2"), "Accept")
            await slack.message("Remembered as M1")
