"""What a finding's message and its forms show."""

from tests.harness.changes import added, claim, evaluating, flagging, printing, saying
from tests.review.fixing import confirming


async def test_a_doubtful_finding_is_one_click_away_and_a_fix_is_shown_as_code(slack, model, bot):
    model.reply = saying(claim("a.py", 1, "tmp = 1", confidence=0.3, replacement="total = 1"))
    await slack.command("/review " + added("a.py", "tmp = 1"))
    parent = await slack.message("0 findings and 1 doubtful")
    await slack.click(parent, "Show doubtful")
    await slack.click(await slack.message("only 30% confident"), "Show in thread")
    assert "total = 1" in (await slack.message("In place of that line", thread=parent)).text
    await slack.message("F1 is now in", ephemeral=True)


async def test_a_decided_finding_offers_only_what_would_change_it(slack, bot):
    await slack.command("/review " + printing())
    finding = await slack.message("Accept remembers")
    await slack.click(finding, "Not relevant")
    await slack.message("Rejected by")
    assert "Accept remembers" not in finding.text
    assert [label for label in ("Accept", "Reject", "Not relevant") if label in finding.buttons] == ["Accept"]


async def test_rejecting_a_group_in_a_thousand_folders_covers_exactly_those(slack, bot, cli):
    diff = "".join(added(f"services/part{n}/m.py", "print(1)") for n in range(1000))
    await slack.mention("review", files={"many.diff": diff.encode()})
    await slack.click(await slack.message("999 other places", timeout=120), "Reject")
    await slack.submit(await slack.modal(), {"reason": "not_relevant", "note": "Printing is their job."})
    await slack.message("Remembered as M1", timeout=120)
    paths = (await cli("memory", "show", "M1", "--json")).one["paths"]
    assert sorted(paths) == sorted(f"services/part{n}/**" for n in range(1000))


async def test_a_review_outlasts_a_forge_s_passing_failure(slack, forge, bot):
    url = forge.set_pull("acme/pay", 7, before={}, after={"a.py": "eval(x)\n"})
    forge.fail_next(502, times=6)
    await slack.command(f"/review {url}")
    await slack.message("1 finding", timeout=120)


async def test_a_form_with_a_bad_link_stays_open_with_its_error(slack, bot):
    await slack.command("/review")
    form = await slack.modal()
    await slack.submit(form, {"link": "https://example.com/nothing", "paste": evaluating()})
    assert "not a configured forge" in form.errors["link"]
    await slack.submit(form, {"link": "", "paste": ""})
    assert "Give a link" in form.errors["link"]


async def test_a_new_diff_in_a_reviews_thread_is_its_next_round(slack, model, bot):
    model.reply = flagging("refund(", kind="auth", severity="high", message="Anyone can refund.")
    model.on("earlier", confirming("require_owner"))
    await slack.command("/review --repo acme/pay " + added("a.py", "refund(order)", "print(order)"))
    refunding, logging = await slack.message("Anyone can refund"), await slack.message("a.py:2")
    parent = await slack.message("2 findings")
    await slack.click(logging, "Not relevant")
    await slack.until(lambda: "1 finding" in parent.text)

    model.reply = saying()
    again = added("a.py", "require_owner(order)", "refund(order)", "print(order)")
    await slack.mention(f"```{again}```", parent)
    second = await slack.message("Since R1: 0 new, 0 still open, 1 fixed", thread=parent)
    assert "acme/pay" in second.text and "Dismissed: `a.py:3`" in second.text
    await slack.until(lambda: "Fixed in R2" in refunding.text and "0 findings" in parent.text)
    assert not refunding.buttons

    await slack.click(logging, "Undo")
    await slack.until(lambda: "1 finding" in second.text and "1 finding" in parent.text.split("\n")[0])


async def test_an_old_undo_leaves_a_later_verdict_alone(slack, bot):
    await slack.command("/review " + printing())
    finding = await slack.message("Accept remembers")
    await slack.click(finding, "Not relevant")
    as_seen = (await slack.message("Rejected by")).snapshot()
    await slack.click(finding, "Accept")
    await slack.message("Accepted by")
    await slack.click(as_seen, "Undo")
    await slack.message("nothing was changed")
    assert "Accepted by ada. Remembered as M2" in finding.text
