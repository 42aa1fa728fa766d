"""Talking to the running bot as to a colleague."""

import asyncio
import json
from pathlib import Path

import pytest

from tests.harness.changes import evaluating, printing, prompt_of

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
    await slack.click(offer, "Treat as a question")
    await slack.until(lambda: "Save" not in offer.buttons and "M2: Read config" in offer.text)
    offer = await reply_to(slack, slack.post("that no longer applies", thread_ts=offer), button="Forget M2")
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


async def test_with_no_model_a_reply_in_a_reviews_thread_is_settled_with_buttons(slack, bot, env):
    await slack.command("/review " + printing() + evaluating())
    finding = await slack.message("app/users.py:2", button="Accept")
    name = "F1" if "F1" in finding.text else "F2"

    which = await reply_to(slack, slack.post("ignore this for tests", thread_ts=finding), "Which finding")
    assert "test folders" in which.text and not which.ephemeral
    await slack.click(which, f"Reject {name}")
    await slack.until(lambda: "Rejected by ada" in finding.text and "ignore this for tests" in finding.text)
    await slack.click(which, "Undo")
    await slack.until(lambda: "Rejected" not in finding.text)

    stored = await reply_to(slack, slack.post("show me a fix", thread_ts=finding), "what is stored")
    assert name in stored.text and "Review again" in stored.buttons

    mark = slack.mark()
    elsewhere = await slack.post("zebra crossing")
    await slack.post("zebra stripes are false positives", thread_ts=elsewhere)
    await slack.post("<@U2> is this okapi fine by you?", thread_ts=finding)
    await slack.post("I think so", thread_ts=finding, user="UGUEST")
    await slack.post("yes, leave it", thread_ts=finding)
    await slack.mention("fixed", thread_ts=finding)
    await slack.message("Since R1")
    assert not slack.messages(button="Cancel", after=mark) and not slack.messages("full members")
    assert b"zebra" not in b"".join(path.read_bytes() for path in Path(env["PRECEDENT_HOME"]).glob("*.db*"))


async def test_thumbs_decide_and_alone_never_mute(slack, bot):
    findings = []
    for path in ("a.py", "b.py"):
        await slack.command("/review " + printing(path))
        findings.append(finding := await slack.message(f"{path}:2", button="Accept"))
        # The bot knows a message as its own only once Slack has answered the post.
        await reply_to(slack, slack.mention("help"), "I review code")
        await slack.react(finding, "-1::skin-tone-3")
        await slack.message("Rejected by ada", thread=finding)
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
            return {"intent": "explain", "ids": ["F1"]}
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

    model.reply = lambda _: {"intent": "accept"}
    offer = await reply_to(slack, slack.post("bien vu", thread_ts=finding, user="U2"), "Accept this finding?")
    assert offer.buttons == ["Accept F1", "Cancel"]
    model.fail_next(429, retry_after=600)
    await reply_to(slack, slack.mention("Wir loggen keine E-Mail-Adressen"), button="Save")


async def test_doctor_says_what_an_install_without_the_optional_scopes_lacks(slack, cli):
    slack.scopes -= {"channels:history", "reactions:read"}
    [check] = [line for line in (await cli("doctor", "--json", **slack.env)).lines if line["name"] == "Slack"]
    assert check["ok"] and "reactions:read" in check["detail"] and "groups:history" not in check["detail"]
