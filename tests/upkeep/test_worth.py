"""The report: what was fixed, which rules caught something, and the cost."""

from datetime import UTC, datetime, timedelta

import pytest

from bot.checks.types import Check
from bot.upkeep import tending, worth
from tests.fakes.clock import SimulatedClock
from tests.fakes.forges import FakeGitHub
from tests.harness.changes import added, printing
from tests.harness.office import GRACE, REPO, inside
from tests.pulls.site import EVAL, LOGGED, PRINT, Site

SAFE = {"app/sums.py": "def total(formula):\n    return parse(formula)\n"}
NO_SLEEP = Check("python", "time.sleep($$$)")


@pytest.fixture
async def site(env, opening):
    """A pull request whose three findings a push has fixed. One is minor, and one is Grace's rule's."""
    clock = SimulatedClock(datetime.now(UTC) - timedelta(hours=1))
    async with FakeGitHub(clock=clock) as host:
        env |= {"GITHUB_API_URL": host.url, "GITHUB_TOKEN": host.token}
        host.set_files(REPO, {"README.md": "Pay\n"}, private=True)
        host.set_role(REPO, "ada", "write")
        site = Site(host, await opening(clock))
        await site.office.teach(
            "Never sleep in a job.", repo=REPO, check=NO_SLEEP, severity="critical", by=GRACE
        )
        await site.watch("all", "off", None, None, False)
        await site.open(EVAL | PRINT | {"job.py": "time.sleep(9)\n"})
        await site.push(SAFE | LOGGED | {"job.py": "wait_for(event)\n"})
        yield site


async def test_the_report_leads_with_serious_fixes_their_links_and_who_taught_the_rule(site, cli):
    figures = (await cli("stats", "--json")).one
    assert [(each["severity"], each["path"]) for each in figures["serious_fixed"]] == [
        ("critical", "job.py"), ("high", "app/sums.py"),
    ]  # fmt: skip
    assert all("/acme/pay/pull/7#" in each["url"] for each in figures["serious_fixed"])
    assert figures["caught"] == [
        {"id": "M1", "text": "Never sleep in a job.", "taught_by": "Grace", "findings": 1, "fixed": 1}
    ]
    said = (await cli("stats")).out
    leads = [
        "2 serious findings fixed, and 1 minor",
        figures["serious_fixed"][0]["url"],
        "taught by Grace",
        "Cost:",
    ]
    assert sorted(leads, key=said.index) == leads
    assert ("repeated  muted" in said, "repeated  muted" in (await cli("stats", "--all")).out) == (
        False,
        True,
    )
    for narrower in (("--repo", "acme/web"), ("--since", "2099-01-01")):
        assert (await cli("stats", "--json", *narrower)).one["serious_fixed"] == []
    assert (await cli("stats", "--since", "soon")).status == 2

    await site.push(EVAL)
    assert len((await worth.report(site.office.caller())).serious) == 1


async def test_a_finding_is_not_called_serious_for_its_words_alone(site):
    await site.office.teach("Name the payment in each wait.", check=Check("python", "wait_for($$$)"))
    await site.push({"job.py": "wait_for(paid)\n"})
    await site.push({"job.py": "go_on()\n"})
    report = await worth.report(site.office.caller())
    assert (len(report.serious), report.minor) == (2, 2)


async def test_a_rejected_private_or_forgotten_catch_is_not_reported(office):
    await office.teach("Never sleep.", check=NO_SLEEP)
    rejected, _ = [await office.review(added(path, "time.sleep(1)")) for path in ("a.py", "b.py")]
    await office.review(added("c.py", "time.sleep(1)"), conversation="G1")
    await office.reject(rejected.findings[0], "false_positive")

    async def caught(caller):
        return [each.findings for each in (await worth.report(caller)).catches]

    assert (await caught(office.caller()), await caught(office.caller(inside("G1")))) == ([1], [2])
    await tending.act(office.caller(), "forget", "M1")
    assert await caught(office.caller()) == []


async def test_the_cost_is_by_use_and_in_money_only_where_the_price_is_known(model, cli):
    await cli("review", "-", stdin=printing())
    spend = (await cli("stats", "--json")).one["spend"]
    assert list(spend) == ["review", "talk", "learn", "cues", "audit", "try"]
    assert (spend["review"]["tokens"] > 0, spend["review"]["dollars"]) == (True, None)
    assert "set PRECEDENT_PRICE_IN" in (await cli("stats")).out
    priced = (await cli("stats", PRECEDENT_PRICE_IN="1000", PRECEDENT_PRICE_OUT="1000")).out
    assert f"Reviews: {spend['review']['tokens']:,} tokens, ${spend['review']['tokens'] / 1000:.2f}" in priced


async def test_slack_says_the_same_on_request_on_home_and_in_the_digest(slack, site, bot):
    await slack.command("/review stats")
    report = await slack.message("2 serious findings fixed")
    await slack.open_home()
    for surface in (report, await slack.home(text="2 serious findings fixed")):
        assert "1 finding, 1 fixed · taught by Grace" in surface.text
        assert any("/acme/pay/pull/7#" in url for url in surface.links)
    await slack.click(report, "Show tables")
    await slack.modal(text="repeated  muted")

    await slack.command("/review digest")
    await slack.message("No memory needs a look")
    await slack.command("/review config report on")
    await slack.message("with the weekly line")
    await slack.command("/review digest")
    line = "2 serious findings fixed, and 1 minor (acme/pay#7). 1 rule caught something (M1 from Grace)."
    await slack.message(line)


async def test_today_starts_at_midnight_and_an_id_finds_one_memory(slack, bot, cli):
    rules = "\n".join(f'{{"text": "Rule about thing {chr(97 + n) * 5}."}}' for n in range(11))
    await cli("memory", "import", "-", stdin=rules)
    await slack.command("/review memory M1")
    assert "M10" not in (await slack.message("aaaaa")).text
    today = (await cli("stats", "--since", "today")).out.split("\n")[0]
    await slack.command("/review stats today")
    await slack.message(today)
    assert today != (await cli("stats", "--since", "1d")).out.split("\n")[0]
