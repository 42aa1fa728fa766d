"""`why`: each outcome from a real review's record, and each remedy."""

import shlex

import pytest

from bot.checks.types import Check
from bot.errors import Refused, Unavailable
from bot.upkeep import misses, tending
from tests.harness.changes import added, prompt_of
from tests.harness.office import REPO, inside
from tests.upkeep.test_trials import MONEY, SLEEP, breaking

SLEEPING = added("jobs/[id]/run.py", "time.sleep(1)")
NO_SLEEP = Check("python", "time.sleep($$$)")
FLOATING = added("pay/tax.py", "def levy(invoice):", "    return ieee_double(invoice.gross)")


async def why(office, review, rule):
    found = await misses.explain(office.caller(), review.id, rule.id)
    return found.outcome, found.detail, [each.label for each in found.remedies]


async def test_a_check_is_flagged_kept_or_hidden_and_the_answer_says_by_what(office):
    rule = await office.teach("Do not sleep.", check=NO_SLEEP)
    flagged, kept = await office.review(SLEEPING), await office.review(added("a.py", "x = 1"))
    assert await why(office, flagged, rule) == ("flagged", "R1 did flag M1: F1 at jobs/[id]/run.py:1.", [])
    assert (await why(office, kept, rule))[:2] == (
        "not_flagged",
        "M1 was checked on a.py. No breach was found.",
    )

    waived = await office.review(added("a.py", "time.sleep(1)  # precedent: ignore"))
    outcome, detail, _ = await why(office, waived, rule)
    assert (outcome, "its author waived it" in detail) == ("hidden", True)

    await office.teach("Jobs may wait.", "exception", paths=["jobs/**"], rule=rule.id)
    hidden = await office.review(SLEEPING)
    outcome, detail, remedies = await why(office, hidden, rule)
    assert (outcome, "the exception M2 covers it" in detail, remedies) == ("hidden", True, ["Lift M2"])


@pytest.mark.parametrize(
    ("scope", "detail", "widened"),
    [
        ({"paths": ["app/**"]}, "changed jobs/[id]/run.py", {"paths": ("app/**", r"jobs/\[id\]/**")}),
        ({"paths": ["**", "!jobs/**"]}, "changed jobs/", {"paths": ("**", "!jobs/**", r"jobs/\[id\]/**")}),
        ({"repo": "acme/web"}, "is for acme/web, and R1 was of acme/pay", {"repo": None}),
    ],
)
async def test_widening_makes_the_same_change_be_flagged(office, scope, detail, widened):
    rule = await office.teach("Do not sleep.", check=NO_SLEEP, **scope)
    review = await office.review(SLEEPING)
    found = await misses.explain(office.caller(), review.id, rule.id)
    assert (found.outcome, detail in found.detail) == ("out_of_scope", True)
    await misses.mend(office.caller(), found.remedies[0])
    assert {name: getattr((await office.memories())[rule.id].scope, name) for name in widened} == widened
    assert (await why(office, await office.review(SLEEPING), rule))[0] == "flagged"
    # The old review's record stands.
    assert (await why(office, review, rule))[::2] == ("out_of_scope", ["Check it now"])


async def test_a_rule_that_nothing_checked_never_looks_kept(office):
    early = await office.review(FLOATING)
    office.clock.advance(60)
    rule = await office.teach(MONEY)
    for review, reason in (
        (early, "was saved after R1"),
        (await office.review(FLOATING), "no model was set"),
        (await office.review(FLOATING, use_memory=False), "Memory was off"),
    ):
        outcome, detail, remedies = await why(office, review, rule)
        assert (outcome, reason in detail, remedies) == ("not_checked", True, [])
    await tending.act(office.caller(), "disable", rule.id)
    assert await why(office, await office.review(FLOATING), rule) == (
        "out_of_scope",
        "M1 is disabled.",
        ["Enable M1"],
    )


async def test_a_breach_found_now_brings_the_rule_to_the_next_review(model, opening):
    office = await opening(PRECEDENT_RULE_TOKENS="100")
    office.services.search_by_words()
    rule = await office.teach("Keep every digit exact.", cues=("float",))
    for line in range(30):
        await office.teach(f"Tax rule {line} holds.", cues=("levy", "invoice"))
    review = await office.review(FLOATING)
    outcome, detail, remedies = await why(office, review, rule)
    assert (outcome, "others ranked higher" in detail, remedies) == ("not_checked", True, ["Check it now"])

    model.fail_next(401)
    with pytest.raises(Unavailable, match="could not be read"):
        await misses.check_now(office.caller(), review.id, rule.id)
    model.reply = breaking("ieee_double")
    checked = await misses.check_now(office.caller(), review.id, rule.id)
    assert [finding.where for finding in checked.findings] == ["pay/tax.py:2"]
    assert "code like it brings M1" in checked.words
    await office.review(added("pay/fee.py", "def levy(invoice):", "    return ieee_double(invoice.net)"))
    assert rule.text in prompt_of(model.requests[-1])


async def test_the_answer_shows_nothing_private(office):
    secret = await office.teach("Do not sleep.", check=NO_SLEEP, by=inside("G1"))
    public, private = await office.review(SLEEPING), await office.review(SLEEPING, conversation="G1")
    rule = await office.teach(MONEY, repo=REPO)
    for review, memory in ((public, secret), (private, rule)):
        with pytest.raises(Refused, match="There is no"):
            await why(office, review, memory)
    assert "is private" in (await misses.explain(office.caller(inside("G1")), public.id, secret.id)).detail


async def test_the_terminal_prints_commands_that_work(cli):
    await cli(*SLEEP, "--path", "app/", "--repo", REPO)
    await cli("review", "-", "--repo", REPO, stdin=SLEEPING)
    answer = (await cli("why", "R1", "M1", "--check", "--json")).one
    assert (answer["outcome"], answer["findings"][0]["line"]) == ("out_of_scope", 1)
    assert answer["remedies"][0]["command"] in (await cli("why", "r1", "m1")).out
    assert (await cli(*shlex.split(answer["remedies"][0]["command"])[1:])).status == 0
    await cli("review", "-", "--repo", REPO, stdin=SLEEPING)
    assert (await cli("why", "R2", "M1", "--json")).one["outcome"] == "flagged"
    assert [(await cli("why", *ids)).status for ids in (("R9", "M1"), ("R1", "M9"), ("M1", "R1"))] == [
        2,
        2,
        2,
    ]


async def test_each_remedy_is_one_press_in_slack_and_acts_only_on_what_it_showed(slack, bot, cli):
    await cli(*SLEEP, "--path", "app/")
    await slack.command(f"/review {SLEEPING}")
    await slack.message("0 findings")
    asked = await slack.mention("why R1 M1?")
    answer = await slack.message("Widening makes M1 apply to", thread=asked)
    await slack.click(answer, "Check it now")
    assert "jobs/[id]/run.py:1" in (await slack.message("found 1 breach", thread=asked)).text

    await cli("memory", "edit", "M1", "Never sleep.")
    await slack.click(answer, "Widen M1")
    await slack.message("Your change was not made")
    await slack.click(answer, "Widen M1", user="U2")
    await slack.until(lambda: "grace changed it: M1 now applies to" in answer.text)

    await cli("teach", "Jobs may call time.sleep.", "--type", "exception", "--path", "jobs/")
    await slack.command(f"/review {SLEEPING}")
    await slack.message("1 finding muted")
    await slack.command("/review why R2 M1")
    await slack.click(await slack.message("Jobs may call time.sleep.", button="Lift M2"), "Lift M2")
    await slack.message("M2 is now disabled")


async def test_a_rule_that_covered_part_of_a_change_is_widened_only_by_a_little(office):
    rule = await office.teach("Do not sleep.", check=NO_SLEEP, paths=["app/**"])
    paths = ["app/a.py", "jobs/b.py", "jobs/deep/c.py", "setup.py", "web/d.py"]
    small, large = [await office.review("".join(added(p, "x = 1") for p in paths[:n])) for n in (4, 5)]
    found = await misses.explain(office.caller(), small.id, rule.id)
    assert (found.outcome, found.remedies[-1].scope.paths) == (
        "not_flagged",
        ("app/**", "jobs/**", "/setup.py"),
    )
    _, detail, remedies = await why(office, large, rule)
    assert ("leaves out jobs/b.py" in detail, remedies) == (True, ["Check it now"])
