"""Talking to the running bot as to a colleague."""

import asyncio
import json
from pathlib import Path

import pytest

from tests.fakes.slack_surfaces import BOT_USER
from tests.harness.changes import evaluating, flagging, printing, prompt_of

pytestmark = pytest.mark.slow


async def reply_to(slack, said, text="", **filters):
    return await slack.message(text, after=await said, **filters)


async def test_a_rule_said_plainly_is_one_press_from_saved_and_can_be_corrected(slack, bot, cli):
    async def stored():
        return {memory["id"]: memory for memory in (await cli("memory", "list", "--json")).lines}

    said = await slack.mention("we don't use datetime.utcnow() in billing/, use datetime.now(UTC)")
    offer = await slack.message("all repositories, billing/", thread=said, ephemeral=False)
    assert offer.buttons[:2] == ["Save", "Edit"] and not await stored()
    stale = offer.snapshot()
    await slack.click(offer, "Save")
    await slack.click(stale, "Save", user="U2")
    await slack.message("Remembered as M1: we don't use datetime.utcnow()", button="Undo")

    offer = await reply_to(
        slack, slack.mention("config values come from the environment until March"), "until"
    )
    await slack.click(offer, "Edit")
    await slack.submit(await slack.modal(), {"text": "Read config from the environment.", "repo": "acme/pay"})
    assert "until 1 Mar" in (await slack.message("Remembered as M2: Read config")).text

    offer = await reply_to(slack, slack.mention("read config from the environment"), "close to M2")
    assert offer.buttons == ["Save", "Edit", "Replace the text of M2"]
    offer = await reply_to(slack, slack.mention("the config conventions, briefly"), button="Save")
    await slack.click(offer, "Treat as a question")
    await slack.until(lambda: "Save" not in offer.buttons and "M2: Read config" in offer.text)
    offer = await reply_to(slack, slack.mention("forget M2", thread_ts=offer), button="Forget M2")
    await slack.click(offer, "Forget M2")
    await slack.message("M2 is gone")

    await reply_to(slack, slack.dm("change M1 to Use aware datetimes."), button="Change M1")
    await slack.dm("yes")
    await slack.message("Changed M1: Use aware datetimes.")
    await reply_to(slack, slack.dm("undo"), "Restored M1: we don't use")

    theirs = await slack.post("Retries always back off.", user="U2")
    await slack.shortcut("remember_message", theirs)
    await slack.click(await slack.message("said by grace", thread=theirs), "Save")
    card = await slack.message("grace (saved by ada)")
    assert any(theirs.ts.replace(".", "") in link for link in card.links)
    assert sorted(await stored()) == ["M1", "M3"]


async def test_with_no_model_it_is_silent_until_mentioned_and_then_asks_neutrally(slack, bot, env):
    await slack.command("/review " + printing() + evaluating())
    finding = await slack.message("app/users.py:2", button="Accept")
    name = "F1" if "F1" in finding.text else "F2"
    await slack.message("app/sums.py:2", button="Accept")

    mark = slack.mark()
    elsewhere = await slack.post("zebra crossing")
    await slack.post("zebra stripes are false positives", thread_ts=elsewhere)
    await slack.post("I think so", thread_ts=finding, user="UGUEST")
    for text, user in zip(
        ("thanks!", "np", "reject F1", "okapi?", "fixed", "yes"), ["U1", "U2"] * 3, strict=True
    ):
        await slack.post(text, thread_ts=finding, user=user)
    await slack.message("mention me", to="U2", after=mark)
    which = await reply_to(slack, slack.mention("ignore this for tests", thread_ts=finding), "Which finding")
    assert slack.messages(ephemeral=False, after=mark) == [which] and sorted(which.buttons) == ["F1", "F2"]
    assert sorted(hint.ephemeral_to for hint in slack.messages(ephemeral=True, after=mark)) == ["U1", "U2"]

    await slack.click(which, name)
    asked = await slack.message("What would you like me to do?")
    assert (
        asked.buttons == [f"Accept {name}", f"Reject {name}", "Save as a rule"]
        and "test folders" in asked.text
    )
    await slack.click(asked, f"Reject {name}")
    await slack.until(lambda: "Rejected by ada" in finding.text and "ignore this for tests" in finding.text)
    await slack.click(asked, "Undo")
    await slack.until(lambda: "Rejected" not in finding.text)

    assert (
        name
        in (await reply_to(slack, slack.mention("show me a fix", thread_ts=finding), "what is stored")).text
    )
    await slack.mention("fixed", thread_ts=finding)
    await slack.message("Since R1")
    assert not slack.messages("full members")
    assert b"zebra" not in b"".join(path.read_bytes() for path in Path(env["PRECEDENT_HOME"]).glob("*.db*"))


async def test_an_objection_can_be_widened_and_an_old_receipts_undo_spares_a_later_verdict(slack, bot):
    await slack.command("/review " + printing())
    finding = await slack.message("app/users.py:2", button="Accept")
    offer = await reply_to(
        slack, slack.mention("reject, it is run by hand", thread_ts=finding), "this code only"
    )
    assert offer.buttons == ["Reject F1", "Edit", "Dismiss on this change only"]
    await slack.click(offer, "Edit")
    form = await slack.modal()
    assert "paths" in (await slack.submit(form, {"reach": "paths"}))["errors"]
    await slack.submit(form, {"paths": "scripts/**"})
    await slack.until(
        lambda: "Remembered as M1: it is run by hand" in offer.text and "scripts/**" in offer.text
    )

    await slack.react(finding, "+1")
    await slack.until(lambda: "Accepted by ada" in finding.text)
    await slack.click(offer, "Undo")
    await slack.message("has since been replaced")
    assert "Accepted by ada" in finding.text


async def test_a_mention_that_was_corrected_by_an_edit_is_heard(slack, bot):
    said = await slack.mention("we keep timestamps in UCT")
    first = await slack.message("UCT", button="Save")
    await slack.edit(said, "we keep timestamps in UTC")
    await slack.message("in UTC", button="Save")
    await slack.until(lambda: not first.buttons)
    await slack.edit(await slack.post("we page every list"), f"<@{BOT_USER}> we page every list")
    await slack.message("page every list", button="Save")
    await slack.edit(await slack.dm("hlep"), "help")
    await slack.message("I review code")
    assert len(slack.messages(button="Save")) == 2


async def test_remember_this_reads_the_thread_shows_its_status_and_says_what_scope_it_lacks(
    slack, model, bot
):
    start = await slack.post("should retries back off?")
    said = await slack.post("yes, retries always back off", thread_ts=start, user="U2")
    rule = {"text": "Retries back off.", "quote": "retries always back off", "messages": [1, 2]}
    model.on("settled", {"settled": [rule]})
    await slack.shortcut("remember_message", start)
    draft = await slack.message("The model's draft", thread=start)
    assert "settled by grace, ada" in draft.text and any(said.ts.replace(".", "") in u for u in draft.links)
    await slack.click(draft, "Save")
    await slack.message("Remembered as M1: Retries back off.")
    statuses = [c.arguments["status"] for c in slack.calls if c.method == "assistant.threads.setStatus"]
    assert statuses == ["is thinking…", ""]

    slack.scopes -= {"channels:history"}
    slack.fail_next("assistant.threads.setStatus", error="not_allowed")
    model.on("intent", {"intent": "discussion"})
    await slack.mention("remember what we decided here", thread_ts=start)
    await slack.message("lacks the `channels:history` scope")
    await slack.shortcut("remember_message", start)
    assert "that message alone" in (await slack.message("`channels:history`", button="Save")).text


async def test_an_offer_can_be_tried_and_a_miss_is_explained_in_the_thread(slack, model, forge, bot):
    forge.set_files("acme/pay", {"a.py": "a = 1\n"})
    forge.commit_to("acme/pay", None, {"b.py": "tmp = 1\n"})
    await slack.command("/review --repo acme/pay " + printing())
    finding = await slack.message("app/users.py:2", button="Accept")
    model.on("intent", {"intent": "rule"})
    offer = await reply_to(
        slack, slack.mention("never name a variable tmp", thread_ts=finding), button="Save"
    )
    assert offer.buttons == ["Save", "Edit", "Try it"]
    model.reply = flagging("tmp", memory_ids=["M0"])
    await slack.click(offer, "Try it")
    await slack.message("b.py:1")
    await slack.click(offer, "Save")
    await slack.message("Remembered as M1")
    model.on("intent", {"intent": "missed", "ids": ["M1"]})
    await reply_to(slack, slack.mention("why didn't you flag M1?", thread_ts=finding), button="Check it now")


async def test_thumbs_decide_and_alone_never_mute(slack, bot):
    findings = []
    for path in ("a.py", "b.py"):
        await slack.command("/review " + printing(path))
        findings.append(finding := await slack.message(f"{path}:2", button="Accept"))
        # The bot knows a message as its own only once Slack has answered the post.
        await reply_to(slack, slack.mention("help"), "I review code")
        await slack.react(finding, "-1::skin-tone-3")
        await slack.message("Dismissed on this change by ada", thread=finding)
    assert not slack.messages("Mute minor")
    for finding in findings:
        await slack.click(await slack.message("on this change", thread=finding), "Too obvious")
    await slack.message("Mute minor logging")

    await slack.react(finding, "-1", removed=True)
    await slack.react(finding, "+1", user="U2")
    await slack.until(lambda: "Accepted by grace" in finding.text)
    await slack.react(finding, "+1", user="U2", removed=True)
    await slack.until(lambda: "Accepted by grace" not in finding.text)
    assert "Rejected by ada" in finding.text


async def test_the_model_explains_concedes_and_holds_up_no_button(slack, model, bot):
    await slack.command("/review " + printing())
    finding = await slack.message("app/users.py:2", button="Accept")
    released = asyncio.Event()

    async def answer(request):
        if "message" in json.loads(prompt_of(request)):
            return {"to": "you", "intent": "explain", "ids": ["F1"]}
        await released.wait()
        return {"answer": "Fair: <!channel> it is a script.", "fix": "log.info(user)", "concedes": True}

    model.reply = answer
    await slack.post("how can it matter? we only run it by hand", thread_ts=finding)
    await slack.until(lambda: len(model.requests) == 3)
    await slack.click(finding, "Not relevant")
    await slack.until(lambda: "Rejected by ada" in finding.text)
    released.set()
    explanation = await slack.message("Written by the model")
    assert "log.info(user)" in explanation.text
    await slack.click(await slack.message(button="Reject F1"), "Reject F1")
    await slack.until(lambda: "we only run it by hand" in finding.text)

    model.reply = lambda _: {"to": "you", "intent": "accept"}
    offer = await reply_to(slack, slack.post("bien vu", thread_ts=finding, user="U2"), "Accept this finding?")
    assert offer.buttons == ["Accept F1"]
    model.fail_next(429, retry_after=600)
    await reply_to(slack, slack.mention("Wir loggen keine E-Mail-Adressen"), button="Save")


async def test_doctor_says_what_an_install_without_the_optional_scopes_lacks(slack, cli):
    slack.scopes -= {"channels:history", "reactions:read"}
    [check] = [line for line in (await cli("doctor", "--json", **slack.env)).lines if line["name"] == "Slack"]
    assert check["ok"] and "reactions:read" in check["detail"] and "groups:history" not in check["detail"]
