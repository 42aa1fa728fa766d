import json

import pytest

from tests.harness.changes import RULES

pytestmark = pytest.mark.slow


async def stock(cli, rows):
    assert (await cli("memory", "import", "-", stdin="\n".join(map(json.dumps, rows)))).status == 0


async def test_an_answer_says_who_when_and_why_and_the_same_filters_work_everywhere(slack, bot, cli):
    url = "https://github.com/acme/pay/pull/412"
    taught = {"author": "Grace <U2>", "created_at": "2020-03-04T00:00:00Z", "rationale": "INC-482 <!here>"}
    rows = [{"text": "Retries back off.", "source": "F1 in acme/pay#412", "source_url": url} | taught]
    await stock(cli, [*rows, {"text": "Tests use fixtures."}, {"text": "Sort lists by id."}])

    await slack.mention("what happened in INC-482?")
    answer = await slack.message("1 memory stored (naming INC-482)")
    assert all(part in answer.text for part in ("Retries back off.", "Grace, 4 Mar 2020", "Why: INC-482"))
    assert url in str(answer.links)

    await slack.command("/review memory author:grace before:2021")
    await slack.message("1 memory stored (taught by grace, added before 1 Jan 2021)")
    await slack.command("/review memory since:soon")
    await slack.message("I cannot read 'soon' as a date")
    await slack.command("/review memory list")
    await slack.message("3 memories stored:")

    await slack.open_home()
    await slack.choose(await slack.home(text="Tests use fixtures."), "home_author", "Grace <U2>")
    home = await slack.home(text="Showing: taught by Grace")
    assert "Retries back off." in home.text
    assert "Tests use fixtures." not in home.text
    await slack.choose(home, "home_since", "7d")
    await slack.choose(await slack.home(text="No memory matches"), "home_search", "sort:best")
    await slack.home(text="There is no sort 'best'")


async def test_a_large_memory_gets_an_overview_with_a_button_into_each_area(slack, bot, cli):
    rows = [
        {"text": f"{RULES[n % 12]} ({n})", "repo": f"acme/r{n % 7}", "paths": ["src/billing/**"] * (n < 14)}
        for n in range(70)
    ]
    await stock(cli, rows)

    await slack.mention("What conventions have you learned?")
    overview = await slack.message("70 memories stored. This is an overview, not the whole list.")
    assert "3 more repositories" in overview.text

    await slack.click(overview, "src/billing/ (2)")
    assert "M8: " in (await slack.message("2 memories stored (acme/r0 only, src/billing/)")).text
    await slack.choose(overview, "memory_part", 'only:"acme/r6" is:active')
    await slack.message("10 memories stored (acme/r6 only)")
    await slack.click(overview, "List all 70")
    await slack.click(await slack.message("1–8 of 70"), "Next")
    await slack.message("9–16 of 70")
