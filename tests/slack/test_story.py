"""The whole loop, through a real `serve` process over Socket Mode with a real Hindsight."""

import json
import shutil
from datetime import timedelta

import yaml
from jsonschema import validate

from bot.clock import Clock
from bot.slack.connection.gateway import OPTIONAL_SCOPES, SCOPES
from bot.store import state
from tests.fakes.emulator import Emulator
from tests.harness.changes import claim, evaluating, printing, saying
from tests.harness.processes import Bot, files_holding
from tests.outside import ROOT, need, shared

LESSON = "Use a logger instead of print() in application code."


async def miss_a_digest(opening):
    """As if the bot had been down since before the last one fell due."""
    office = await opening(Clock())
    await office.ledger.write(
        state.put, "digest", {"period": (office.clock.now() - timedelta(days=20)).isoformat()}
    )
    return office


async def test_a_decision_survives_a_restart_is_cited_listed_and_forgotten(slack, bot, opening):
    ack = await slack.command("/review " + printing() + evaluating())
    assert ack.acked
    parent = await slack.message(
        "2 files, all pattern-checked · logic not read · 2 findings · risk 56/100 (heuristic)", thread=False
    )
    assert "0 in scope, 0 recalled, 0 cited" in parent.text
    assert "only pattern checks ran" in parent.text
    finding = await slack.message("app/users.py:2", thread=parent)
    assert all(part in finding.text for part in ("Low", "logging", "Fix:", f'Accept remembers: "{LESSON}"'))
    assert finding.buttons == ["Accept", "Reject", "Not relevant", "Teach"]

    as_first_seen = finding.snapshot()
    await slack.click(as_first_seen, "Accept")
    await slack.click(as_first_seen, "Accept")
    await slack.message(f"Accepted by ada. Remembered as M1: {LESSON}")
    assert {"Edit", "Undo"} <= set(finding.buttons)

    assert await bot.stop() == 0
    await bot.start()
    await slack.click(await slack.message("app/sums.py:2", thread=parent), "Not relevant", user="U2")
    await slack.message("Rejected by grace (not relevant). Remembered as M2")
    await slack.command("/review " + printing("app/orders.py", "order"))
    cited = await slack.message("app/orders.py:2")
    assert "From M1, convention, ada" in cited.text
    await slack.message("1 recalled of 1 in scope · 1 cited")

    question = await slack.mention("what conventions have you learned?")
    answer = await slack.message(f"M1: {LESSON}", thread=question)
    assert "ada, " in answer.text
    assert "from F1 in review R1" in answer.text
    assert answer.links
    assert "M2" not in answer.text
    question = await slack.mention("What's our policy on pizza?")
    assert (await slack.message("nothing stored", thread=question)).buttons == ["Teach"]

    await bot.stop()
    office = await miss_a_digest(opening)
    await bot.start(PRECEDENT_STALE_DAYS="0")
    digest = await slack.message("Memory digest: 1 memory", channel="C1", thread=False)
    assert digest.buttons == ["Keep", "Edit", "Snooze", "Forget"]
    await slack.click(digest, "Forget")
    await slack.until(lambda: "M1 is gone from memory. Earlier Slack messages" in digest.text)

    mark = slack.mark()
    await slack.command("/review " + printing("app/carts.py", "cart"))
    assert "M1" not in (await slack.message("app/carts.py:2", after=mark)).text
    await slack.mention("what conventions have you learned?")
    await slack.message("nothing stored", after=mark)
    await slack.until(lambda: is_unindexed(office, "M1"))
    assert files_holding(bot.home, LESSON) == []

    await bot.restart()
    await slack.command("/review help")
    await slack.message("I review code")
    assert len(slack.messages("Memory digest")) == 1


async def is_unindexed(office, memory_id):
    return memory_id not in await office.services.index.stamps()


async def test_every_way_in_leads_to_a_review(slack, model, forge, bot):
    model.reply = saying(claim("app/sums.py", 1, "def total(formula):", message="`total` is vague."))
    url = forge.set_pull(
        "acme/pay",
        412,
        before={},
        after={"app/sums.py": "def total(formula):\n    return eval(formula)\n"},
        title="Add sums",
    )
    await slack.command(f"/review {url}/files?w=1")
    parent = await slack.message(
        f"#412* Add sums · commit {forge.sha('acme/pay', 412)[:7]} · 1 file read · 2 findings"
    )
    finding = await slack.message("eval", thread=parent)
    assert f"https://github.com/acme/pay/blob/{forge.sha('acme/pay', 412)}/app/sums.py#L2" in finding.links
    await slack.message("`total` is vague.", thread=parent)

    for field, value, path in (
        ("paste", printing("a.py"), "a.py"),
        ("file", {"b.patch": printing("b.py").encode()}, "b.py"),
    ):
        await slack.command("/review")
        await slack.submit(await slack.modal(), {field: value})
        await slack.message(f"{path}:2")
    await slack.command("/review", channel="C2")
    await slack.submit(await slack.modal(), {"link": url})
    await slack.message("app/sums.py:2", channel="C2")

    asked = await slack.mention(f"could you look?\n```{printing('c.py')}```")
    await slack.message("c.py:2", thread=asked)
    asked = await slack.mention(files={"d.diff": printing("d.py").encode("utf-16")})
    await slack.message("d.py:2", thread=asked)
    asked = await slack.dm("acme/pay#412")
    await slack.message("app/sums.py:2", channel="D1", thread=asked)
    posted = await slack.post(f"```{printing('e.py')}```", user="U2")
    await slack.shortcut("review_message", posted)
    await slack.message("e.py:2", thread=posted)

    for text, advice in (
        ("Morning all, lunch at noon", "neither a diff nor code"),
        ("https://example.invalid/acme/pay/pull/1", "is not a configured forge"),
        ("https://github.com/acme/pay/issues/3", "not to a change"),
        ("acme/pay#999", "not reviewed"),
        ("--voice loud " + printing(), "not a voice"),
    ):
        await slack.command(f"/review {text}")
        await slack.message(advice)


async def test_the_story_also_runs_on_a_slack_that_someone_else_wrote(env, opening, tmp_path_factory):
    script = shared("tools/local_slack.sh")
    need(shutil.which("npm"), "npm")
    async with Emulator(script, tmp_path_factory.mktemp("emulator")) as slack, Bot(slack, env) as bot:
        await slack.command("/review " + printing())
        await slack.click(await slack.message("app/users.py:2"), "Accept")
        await slack.message("Remembered as M1")
        await slack.upload("sums.patch", evaluating().encode(), "<@U0BOT> review this")
        old = await slack.message("app/sums.py:2")

        await bot.restart()
        await slack.click(old, "Reject")
        await slack.modal("Reject")
        await slack.submit({"reason": "False positive", "note": "The formula is our own."})
        await slack.message("Remembered as M2: The formula is our own.")
        await slack.command("/review")
        await slack.modal("Diff or code")
        await slack.submit({"paste": printing("app/orders.py", "order")})
        await slack.message("From M1")
        await slack.mention("what conventions have you learned?")
        await slack.message(f"M1: {LESSON}", button="Open")
        await slack.mention("What's our policy on pizza?")
        await slack.message("nothing stored on that")

        await bot.stop()
        await miss_a_digest(opening)
        await bot.start(PRECEDENT_STALE_DAYS="0")
        await slack.click(await slack.message("Memory digest"), "Forget")
        await slack.message("M1 is gone")
        assert "Traceback" not in bot.log


def manifest():
    return yaml.safe_load((ROOT / "manifest.yml").read_text())


def test_the_manifest_is_valid():
    validate(manifest(), json.loads(shared("data/slack-manifest/manifest.schema.1.0.0.json").read_text()))


def test_doctor_asks_for_exactly_the_scopes_in_the_manifest():
    assert set(manifest()["oauth_config"]["scopes"]["bot"]) == SCOPES | OPTIONAL_SCOPES.keys()
