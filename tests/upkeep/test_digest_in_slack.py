import json

from bot.slack.blocks import messages, paragraphs

PAIRS = [
    "Hand slow signature checks and replays to the worker. " * 9 + "A webhook answers within {} seconds.",
    "Stream the CSV rows to the bucket, page by page. " * 9 + "The nightly export holds {} megabytes.",
    "Resize the image first, and only then sharpen it. " * 9 + "Thumbnails are {} pixels wide.",
    "Build large indexes concurrently, in their own step. " * 9 + "A migration locks {} tables at most.",
]


async def stock(cli, *texts, **fields):
    rows = (json.dumps({"text": text, **fields}) for text in texts)
    assert (await cli("memory", "import", "-", stdin="\n".join(rows))).status == 0


def whole(slack, digest):
    return "\n".join(each.text for each in [digest, *slack.thread(digest)])


async def test_four_pairs_are_shown_whole_with_what_differs(slack, bot, cli):
    rules = [text.format(seconds) for text in PAIRS for seconds in (10, 30)]
    await stock(cli, *rules)
    await stock(cli, "Use UTC.", created_at="2020-01-01T00:00:00Z")
    await slack.command("/review digest")
    digest = await slack.message("5 memories to look at")
    await slack.message("M9: Use UTC.", thread=digest)
    assert all(rule in whole(slack, digest) for rule in rules)
    assert "M2 says “30” where M1 says “10”." in whole(slack, digest)
    assert "…" not in whole(slack, digest)


async def test_a_forgotten_twin_leaves_every_message_of_the_digest(slack, bot, cli):
    await stock(cli, "Lines are at most 100 characters.", created_at="2020-01-01T00:00:00Z")
    await stock(cli, *(text.format(seconds) for text in PAIRS for seconds in (10, 30)))
    await stock(cli, "Lines are at most 120 characters.")
    await slack.command("/review digest")
    digest = await slack.message("6 memories to look at")
    await slack.message("Not confirmed by a person", thread=digest)
    await slack.click(await slack.message(button="Forget M1"), "Forget M1")
    await slack.until(lambda: "at most 100" not in whole(slack, digest))
    assert not slack.messages(button="Forget M10")


def test_the_longest_text_runs_on_into_further_messages():
    for text in ("a < b && " * 333, "規" * 3000, "&" * 3000):
        parts = [message.payload()["blocks"] for message in messages("", paragraphs(text) * 2)]
        shown = "".join(block["text"]["text"] for part in parts for block in part)
        assert shown.replace("&lt;", "<").replace("&amp;", "&").replace(" ", "") == text.replace(" ", "") * 2
