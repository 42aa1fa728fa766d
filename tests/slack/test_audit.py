import json

from bot.checks.types import Check
from bot.slack.memory.checks import check_in

STAMP = "from datetime import datetime\nat = datetime.utcnow()\n"


async def test_a_taught_rule_becomes_a_check_and_the_code_reaches_the_digest(slack, forge, bot, cli):
    forge.set_files("acme/pay", {"a.py": STAMP, "mail.py": "def queue_letter(): pass\n"})
    await slack.command("/review teach Never call `datetime.utcnow()` in tests. --repo acme/pay")
    await slack.click(await slack.message("Remembered as M1"), "Make it a check")
    await slack.click(await slack.message("today it matches nothing in 2 files"), "Confirm check")
    await slack.message("M1 now has the check")
    await slack.command("/review teach Send mail through `queue_letter()`. --repo acme/pay")
    await slack.message("Remembered as M2")

    card = await slack.message("Remembered as M1")
    assert "Make it a check" not in card.buttons
    await slack.click(card, "Open")
    await slack.click(await slack.modal(text="History"), "Edit check")
    await slack.submit(await slack.modal(text="Check for M1"), {"instead": "clock.now"})
    await slack.modal(text="never `clock.now`")
    check = (await cli("memory", "show", "M1", "--json")).one["check"]
    assert (check["by_name"], check["within"], check["instead"]) == (True, "tests", "clock.now")

    await slack.command("/review audit acme/pay")
    await slack.message("acme/pay: 0 violations of 1 check")
    forge.set_files("acme/pay", {"tests/test_a.py": STAMP * 4})
    await slack.command("/review digest")
    digest = await slack.message("2 memories to look at")
    assert "M2 names `queue_letter`, which is no longer in acme/pay" in digest.text
    assert "and has 4 in acme/pay" in digest.text


async def test_the_bot_asks_which_name_a_rule_bans_and_in_which_language(slack, bot):
    await slack.command("/review teach `send_now()` loses mail. `queue_letter()` does the job.")
    await slack.click(await slack.message("Remembered as M1"), "Make it a check")
    await slack.choose(await slack.message("whether M1 bans"), "draft_check", "send_now")
    await slack.choose(await slack.message("which language"), "draft_check", "python")
    assert "send_now" in (await slack.message("A check for M1", button="Confirm check")).text


def test_a_confirm_button_from_the_last_release_still_works():
    assert check_in('M1|checked:M1|["f($A | $B)", "safe", "python"]') == Check("python", "f($A | $B)", "safe")


async def test_duplicates_are_merged_and_similar_items_kept_in_one_click(slack, bot, cli):
    old = ("Use UTC.", "Tests never sleep.", "Webhooks verify signatures.")
    rows = [{"text": text, "created_at": "2020-01-01T00:00:00Z"} for text in old]
    rows += [{"text": "Never log card numbers."}, {"text": "Card numbers must not be logged."}]
    await cli("memory", "import", "-", stdin="\n".join(map(json.dumps, rows)))
    await slack.command("/review digest")
    digest = await slack.message("It repeats M4")
    await slack.click(digest, "Merge")
    await slack.until(lambda: "ada merged M5 into M4" in digest.text)
    await slack.click(digest, "Keep all")
    await slack.until(lambda: digest.text.count("Kept by ada") == 3)
    assert (await cli("digest", "--json")).lines == []
