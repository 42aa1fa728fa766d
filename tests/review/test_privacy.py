"""What a review must not give away: team memory, private findings and forgotten text."""

from bot.memory import forgetting
from bot.watch import posting
from tests.harness.changes import added, claim, flagging, printing
from tests.harness.processes import files_holding

RULE = "Refunds above the Zanzibar limit need a second approver."


async def test_a_pull_request_comment_quotes_no_team_memory(model, forge, office):
    await office.teach(RULE, rationale="We lost a quarter of revenue to one typo.")
    model.reply = flagging(
        "refund",
        message=f"M1 says: {RULE} This call has none.",
        suggestion="Add one, since we lost a quarter of revenue to one typo.",
        memory_ids=["M1"],
    )
    review = await office.review(forge.set_pull("acme/pay", 7, before={}, after={"a.py": "refund(order)\n"}))
    await office.accept(review.findings[0])
    await posting.publish(office.caller(), review.id)

    [comment] = forge.reviews[0]["comments"]
    assert "This call has none" in comment["body"]
    assert [word for word in ("Zanzibar", "revenue", "M1") if word in comment["body"]] == []


async def test_private_findings_do_not_count_in_public_history(office):
    await office.review(printing("a.py"), channel="D1", conversation="D1")
    public = await office.review(printing("b.py"))
    private = await office.review(printing("c.py"), channel="D1", conversation="D1")
    assert [review.findings[0].raised_before for review in (public, private)] == [0, 2]


async def test_a_reply_is_not_cached_once_its_memory_is_forgotten(model, office):
    memory = await office.teach(RULE)

    async def forget_while_thinking(request):
        await office.change(forgetting.forget, memory.id)
        return {"findings": [claim("a.py", 1, "refund(order)", message=RULE, memory_ids=[memory.id])]}

    model.reply = forget_while_thinking
    review = await office.review(added("a.py", "refund(order)"))
    assert review.findings == ()
    assert files_holding(office.services.settings.home, "Zanzibar") == []


async def test_forgetting_reaches_a_quote_that_cited_nothing_and_the_decision_made_from_it(model, office):
    await office.teach(RULE)
    model.reply = flagging("refund", message=f"Note that {RULE.lower()} This has none.", suggestion=RULE)
    first, second = (await office.review(added("a.py", "refund(a)", "refund(b)"))).findings
    await office.reject(first)
    await office.reject(second, note="Small ones are fine.")
    await office.change(forgetting.forget, "M1")
    assert "This has none" in (await office.memories())["M2"].text
    for word in ("Zanzibar", "zanzibar"):
        assert files_holding(office.services.settings.home, word) == []
