"""A button changes memory only if all that stood beside it still stands."""

import pytest

from bot.slack.memory.blocks import carried
from tests.upkeep.test_digest_in_slack import stock

TWINS = ("Never log card numbers.", "Card numbers must not be logged.")
OTHER = "Release notes are written in English."


async def stored(cli):
    return {each["id"]: each["text"] for each in (await cli("memory", "list", "--json")).lines}


async def digest_of(slack, text):
    await slack.command("/review digest")
    return await slack.message(text)


def as_released(message):
    """Earlier releases' buttons did not say what they showed."""
    for block in message.blocks:
        for element in block["elements"] if block["type"] == "actions" else ():
            element["value"] = carried(element["value"])[0]


@pytest.mark.parametrize(
    ("label", "reworded"), [("Merge", "M2"), ("Merge", "M1"), ("Forget M2", "M1"), ("Keep both", "M1")]
)
async def test_a_pair_is_left_alone_once_either_rule_is_reworded(slack, bot, cli, label, reworded):
    await stock(cli, *TWINS)
    digest = await digest_of(slack, "It repeats M1")
    await cli("memory", "edit", reworded, OTHER)
    await slack.click(digest, label)
    assert OTHER in (await slack.message("Your change was not made")).text
    assert await stored(cli) == dict(zip(("M1", "M2"), TWINS, strict=True)) | {reworded: OTHER}
    assert OTHER in digest.text
    assert not digest.buttons


async def test_forgetting_one_of_a_pair_never_erases_the_last_of_them(slack, bot, cli):
    await stock(cli, *TWINS)
    digest = await digest_of(slack, "It repeats M1")
    await cli("memory", "forget", "M1", "--yes")
    await slack.click(digest, "Forget M2")
    await slack.message("Your change was not made")
    assert await stored(cli) == {"M2": TWINS[1]}
    assert TWINS[0] not in digest.text


async def test_an_earlier_releases_merge_asks_first(slack, bot, cli):
    await stock(cli, *TWINS)
    digest = await digest_of(slack, "It repeats M1")
    as_released(digest)
    await slack.click(digest, "Merge")
    question = await slack.message("from an earlier release")
    assert all(text in question.text for text in TWINS)
    assert len(await stored(cli)) == 2
    await slack.click(question, "Merge M2 into M1")
    await slack.until(lambda: "ada merged M2 into M1" in digest.text)


async def test_a_group_is_disabled_only_as_it_was_shown(slack, bot, cli):
    await stock(cli, "Use UTC.", "Tests never sleep.", "Sign webhooks.", created_at="2020-01-01T00:00:00Z")
    digest = await digest_of(slack, "3 memories to look at")
    await cli("memory", "edit", "M2", OTHER)
    await slack.click(digest, "Disable all")
    await slack.message("Someone changed M2")
    await slack.click(digest, "Disable all")
    await slack.until(lambda: digest.text.count("Disabled by ada") == 2)
    assert not (await cli("memory", "show", "M2", "--json")).one["disabled"]


async def test_keeping_a_stale_rule_settles_no_contradiction_that_it_did_not_show(slack, bot, cli):
    await stock(cli, "Use UTC.", created_at="2020-01-02T00:00:00Z")
    await stock(cli, "Lines are at most 100 characters.", created_at="2020-01-01T00:00:00Z")
    digest = await digest_of(slack, "2 memories to look at")
    await cli("memory", "edit", "M1", "Lines are at most 120 characters.")
    await slack.click(digest, "Keep")
    await slack.until(lambda: "Kept by ada" in digest.text)
    assert (await cli("digest", "--json")).one["relation"] == "contradiction"


async def test_a_check_is_not_attached_to_other_words(slack, bot, cli):
    await slack.command("/review teach Never call `datetime.utcnow()`. --language python")
    card = await slack.message("Remembered as M1")
    await slack.click(card, "Make it a check")
    offer = await slack.message(button="Confirm check")
    await cli("memory", "edit", "M1", OTHER)
    await slack.click(offer, "Confirm check")
    await slack.message("Someone changed M1")
    assert (await cli("memory", "show", "M1", "--json")).one["check"] is None


async def test_undo_on_a_card_takes_back_only_the_teaching_that_it_shows(slack, bot, cli):
    await slack.command("/review teach Use UTC.")
    card = await slack.message("Remembered as M1")
    before = card.snapshot()
    await slack.click(card, "Edit")
    await slack.submit(await slack.modal(text="Edit M1"), {"text": OTHER})
    await slack.until(lambda: OTHER in card.text)
    assert "Undo" not in card.buttons
    await slack.click(before, "Undo")
    await slack.message("Your change was not made")
    as_released(before)
    await slack.click(before, "Undo")
    assert OTHER in (await slack.message("from an earlier release")).text
    assert await stored(cli) == {"M1": OTHER}


async def test_clear_on_home_empties_the_search_box(slack, bot, cli):
    await stock(cli, *TWINS, OTHER)
    await slack.open_home()
    await slack.choose(await slack.home(text=OTHER), "home_search", "card")
    home = await slack.until(lambda: OTHER not in slack.homes["U1"].text and slack.homes["U1"])
    await slack.click(home, "Clear")
    home = await slack.home(text=OTHER)
    assert not home.value_of(*home.control("home_search"))[1]


async def test_an_old_preview_of_an_import_removes_no_rule_that_it_did_not_show(slack, bot, cli):
    async def previewed(*rules):
        mark = slack.mark()
        await slack.mention(files={"AGENTS.md": "".join(f"- {rule}\n" for rule in rules).encode()})
        return await slack.message("Nothing is saved yet", after=mark)

    old = await previewed(TWINS[0])
    await slack.click(await previewed(TWINS[0], "Always use UTC."), "Save")
    await slack.message("2 new memories.", button="Undo")
    await slack.click(old, "Save")
    await slack.message("Memory has changed since that preview")
    assert "Always use UTC." in old.text
    assert len(await stored(cli)) == 2
    await slack.click(old, "Save")
    await slack.until(lambda: "Undo" in old.buttons)
