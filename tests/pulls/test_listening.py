from dataclasses import replace

import pytest

from bot.learn import proposals
from bot.memory import editing
from bot.memory.records import Scope, Viewer
from bot.review import feedback
from bot.talk.questions import asking
from bot.upkeep.digest import digests
from bot.upkeep.stats import statistics
from bot.watch import outcomes
from tests.harness.changes import flagging
from tests.harness.office import ADA, inside
from tests.pulls.site import EVAL, LOGGED, PRINT, REPO
from tests.talk.chat import facts

pytestmark = pytest.mark.slow


async def test_remember_acts_at_once_for_this_repository_and_can_be_undone(host, watch):
    site = await watch("all", channel="G1", private=True)
    await site.open(PRINT)
    answer = await site.say("> @precedent forget M1\n\n@precedent remember: store money as cents.")
    [memory] = (await site.office.memories()).values()
    assert (memory.scope, memory.author) == (Scope(REPO), f"grace <{host.name}:grace>")
    assert "Remembered as M1" in answer and "store money as cents" in answer and "`undo M1`" in answer
    assert "store money as cents" in await site.say("@precedent how do we store money?")
    assert "gone" in await site.say("@precedent undo M1")
    assert await site.office.memories() == {}


async def test_reject_under_a_finding_holds_on_the_next_push_until_undone(watch):
    site = await watch()
    await site.open(PRINT)
    [comment] = site.inline()
    answer = await site.say("reject, printing is the point here", under=comment)
    assert "Rejected F1" in answer and "exception M1" in answer and "`undo F1`" in answer
    assert comment.resolved_by and "1 dismissed" in site.summary()
    assert "undone" in await site.say("undo", under=comment)
    assert "1 finding" in site.summary() and await site.office.memories() == {}
    assert not comment.resolved_by

    await site.say("reject", under=comment)
    await site.push({"a.py": "a = 1\n"})
    assert len(site.inline()) == 1 and "0 findings" in site.summary()


async def test_a_yes_confirms_only_straight_after_its_offer_and_else_by_number(watch):
    site = await watch()
    await site.open(PRINT)
    assert "`confirm 1`" in await site.say("@precedent we keep timestamps in UTC", author="ada")
    await site.say("Could you rebase, Ada?", author="mallory")
    assert (await site.say("yes", author="ada"), await site.office.memories()) == ("", {})
    assert "Remembered as M1" in await site.say("@precedent confirm 1", author="ada")
    await site.say("@precedent we never use mutable default args")
    assert "Nothing was stored" in await site.say("no")


async def test_with_no_model_a_reply_under_a_finding_gets_one_neutral_question(watch):
    site = await watch()
    await site.open(PRINT)
    [comment] = site.inline()
    asked = await site.say("Scripts may print until March", under=comment)
    assert asked.index("`accept F1`") < asked.index("`reject F1`")
    assert "until 1 Mar" in await site.say("Yes, reject it", under=comment)
    [memory] = (await site.office.memories()).values()
    assert (memory.text, memory.until.month) == ("Scripts may print until March", 3)
    for text, author in (("Thanks, that helps", "grace"), ("np", "ada"), ("why?", "grace"), ("no", "ada")):
        assert await site.say(text, under=comment, author=author) == ""


async def test_with_a_model_only_a_direct_reply_counts_as_naming_it(model, watch):
    site = await watch()
    await site.open(PRINT)
    [comment] = site.inline()
    model.on("intent", {"to": "others", "intent": "reject"})
    assert "Shall I reject F1" in await site.say("We print on purpose here.", under=comment)
    assert await site.say("@grace did you try the logger?", under=comment, author="ada") == ""
    assert await site.say("yes", under=comment) == ""
    assert "ada: @grace did you try the logger?" in facts(model.asked("intent")[-1])["thread"]
    assert await site.office.memories() == {}


async def test_a_discussions_rules_are_drafted_and_each_is_saved_by_its_number(model, host, watch):
    site = await watch()
    await site.open(PRINT)
    said = host.comment(REPO, 7, "Let's always use the logger in app/.", author="ada")
    rules = [("Use the logger.", "use the logger"), ("Never print.", "always use")]
    model.on("intent", {"intent": "discussion"})
    model.on("settled", {"settled": [{"text": text, "quote": quote} for text, quote in rules]})
    answer = await site.say("@precedent remember what we decided here")
    assert "model's draft" in answer and "`save 2`" in answer
    assert "Remembered as M1" in await site.say("@precedent save 1")
    [memory] = (await site.office.memories()).values()
    assert (memory.text, memory.scope, memory.said_by) == (
        "Use the logger.",
        Scope(REPO),
        f"ada <{host.name}:ada>",
    )
    assert str(said.id) in memory.source_url


async def test_a_missed_rule_is_explained_and_can_be_checked_and_widened_from_there(model, watch):
    site = await watch()
    await site.open({"app/a.py": "tmp = 1\n"})
    await site.say("@precedent remember: never name a variable tmp in lib/")
    model.on("intent", {"intent": "missed", "ids": ["M1"]})
    why = await site.say("@precedent you missed the naming rule here")
    assert "M1 is for" in why and "`widen M1`" in why and "`check M1`" in why
    model.reply = flagging("tmp", memory_ids=["M1"])
    assert "app/a.py:1" in await site.say("@precedent check M1")
    assert "It would apply to" in await site.say("@precedent widen M1")
    model.on("intent", {"to": "you", "intent": "confirm"})
    assert "M1 is widened" in await site.say("yes")
    assert (await site.office.memories())["M1"].scope == Scope(REPO, ("lib/", "app/**"))


async def test_a_mention_that_was_corrected_by_an_edit_is_heard_once(host, watch):
    site = await watch()
    await site.open(PRINT)
    said = host.comment(REPO, 7, "@precedent remember: money is cnets", author="grace")
    await site.settle()
    for _ in range(2):
        host.edit(said, "@precedent remember: money is cents")
        await site.settle()
    assert sum("Shall I change M1" in comment.body for comment in site.ours()) == 1
    await site.say("yes")
    assert [memory.text for memory in (await site.office.memories()).values()] == ["money is cents"]


async def test_it_says_which_pull_requests_are_blocked_and_by_what(model, watch):
    site = await watch("all", status="high")
    await site.open(EVAL)
    await site.open(PRINT, 8)
    model.on("intent", {"intent": "question"})
    model.on("wants", {"wants": "blocked"})
    answer = await site.say("@precedent which of our PRs are blocked?", number=8)
    assert "1 of 2 open pull requests" in answer and "F1 (high security, app/sums.py:2)" in answer
    elsewhere = site.office.caller(replace(ADA, viewer=Viewer(repos=("acme/web",))))
    assert (await asking.ask(elsewhere, "which of our PRs are blocked?")).pulls == []


async def test_it_never_answers_another_install_of_itself(watch):
    site = await watch()
    await site.open(PRINT)
    theirs = "Reply `yes`, or ask @precedent why?\n\n<!-- precedent:0123abcd -->"
    assert await site.say(theirs, under=site.inline()[0], author="ada") == ""
    assert await site.say("> <!-- precedent:0123abcd -->\n\n@precedent help", author="ada")


async def test_undo_takes_back_only_the_edit_and_forgetting_waits_for_a_yes(watch):
    site = await watch()
    await site.open({"a.py": "a = 1\n"})
    await site.say("@precedent remember: no migrations until March")
    assert "until 1 Jun" in await site.say("@precedent change M1 to no migrations until June")
    assert "as it was before" in await site.say("@precedent undo")
    assert "cannot be undone" not in await site.say("@precedent remove M1's end date")
    assert "cannot be undone" in await site.say("@precedent forget M1")
    [memory] = (await site.office.memories()).values()
    assert (memory.text, memory.until.month) == ("no migrations until March", 3)
    assert "forgotten" in await site.say("yes please, go ahead")
    assert await site.office.memories() == {}


async def test_an_ok_later_in_the_conversation_confirms_nothing(watch):
    site = await watch()
    await site.open({"a.py": "a = 1\n"})
    assert "Shall I remember" in await site.say("@precedent we keep all timestamps in UTC")
    await site.say("Ada, could you rebase this before the release goes out?")
    assert (await site.say("ok"), await site.office.memories()) == ("", {})


async def test_a_yes_whose_answer_was_lost_stores_and_answers_once(host, watch):
    site = await watch()
    await site.open({"a.py": "a = 1\n"})
    assert "Shall I remember" in await site.say("@precedent we keep all timestamps in UTC")
    host.fail_next(502, method="POST")
    host.fail_next(502, method="POST", handled=True)
    assert (await site.say("yes")).count("Remembered as M1") == 1
    assert list(await site.office.memories()) == ["M1"]


async def test_only_write_permission_counts_and_bots_and_bystanders_get_no_answer(host, watch):
    site = await watch()
    await site.office.teach("Use UTC.")
    await site.open(PRINT)
    [comment] = site.inline()
    host.set_role(REPO, "tess", "triage")
    host.set_role(REPO, host.account("linter", bot=True).login, "write")
    assert "write permission" in await site.say("reject", under=comment, author="tess")
    assert await site.say("@precedent remember: be kind.", author="linter") == ""
    for aside in ("LGTM", "review", "Try `@precedent review`", "cc @precedent-fans, remember: tabs."):
        assert await site.say(aside) == ""
    assert await site.say("@ada what do you think?", under=comment) == ""
    assert "beyond this repository" in await site.say("@precedent forget M1")
    assert (list(await site.office.memories()), len(await site.reviews())) == (["M1"], 1)


async def test_a_verdict_from_elsewhere_shows_in_the_thread_without_its_note(either_database, watch):
    site = await watch()
    await site.open(PRINT)
    [comment], [review] = site.inline(), await site.reviews()
    await site.office.reject(review.findings[0], "false_positive", "Kestrel needs it.")
    await site.settle()
    await site.settle()
    [reply] = site.replies(comment)
    assert reply.startswith("Dismissed by Ada (false positive).") and comment.resolved_by
    assert "Kestrel" not in site.written()
    await feedback.undo(site.office.caller(), "F1")
    await site.settle()
    assert "open again" in site.replies(comment)[-1] and not comment.resolved_by


@pytest.mark.parametrize("host", ["github"], indirect=True)
async def test_a_member_who_resolves_a_thread_dismisses_it(host, watch):
    site = await watch()
    await site.open(PRINT | EVAL)
    evaluating, printing = site.inline()
    host.resolve(printing, by="grace")
    host.resolve(evaluating, by="mallory")
    await site.push({"a.py": "a = 1\n"})
    assert "1 finding" in site.summary() and "1 dismissed" in site.summary()
    assert site.replies(printing) == []
    host.resolve(printing, by=None)
    await site.push({"a.py": "a = 2\n"})
    assert "2 findings" in site.summary()


async def test_a_merge_records_outcomes_and_changes_no_memory(model, host, watch):
    site, model.reply = await watch(), flagging("tmp")
    await site.open(PRINT | EVAL | {"b.py": "exec(code)\n", "c.py": "tmp = 1\n"})
    await site.say("reject", under=next(c for c in site.inline() if c.path == "c.py"))
    await site.push(LOGGED)
    before = await site.office.memories()
    host.push(REPO, 7, {"b.py": "run(code)\n"})
    host.merge(REPO, 7)
    await site.settle()
    await site.say("Thanks, all.")

    figures = await site.stats()
    counted = figures.as_json()["outcomes"]
    assert [counted[name] for name in ("acted_on", "fixed", "dismissed", "ignored")] == [0.5, 2, 1, 1]
    assert {"kind": "logging", "acted_on": 1.0, "fixed": 1, "dismissed": 0, "ignored": 0} in counted[
        "by_kind"
    ]
    assert figures.summary().startswith("Acted on: 50%")
    assert "2026-01-05  " + "█" * 10 + "░" * 10 in figures.tables()[0]
    assert await site.office.memories() == before
    assert (await statistics(site.office.caller(inside(None)), "acme/web")).outcomes.total == {}


@pytest.mark.parametrize("host", ["gitlab"], indirect=True)
async def test_a_rule_whose_findings_are_mostly_ignored_is_named_until_someone_keeps_it(
    model, host, watch, cli
):
    site, model.reply = await watch(), flagging("tmp", memory_ids=["M1"])
    await site.office.teach("Never name a variable tmp.")
    for number in range(1, 5):
        assert await site.office.ledger.read(outcomes.ignored_rules) == {}
        await site.open({f"m{number}.py": "tmp = 1\n"}, number)
        host.merge(REPO, number)
        await site.settle()
    assert "4 of its 4 findings" in (await cli("digest")).out
    assert (await site.stats()).as_json()["outcomes"]["by_memory"][0]["ignored"] == 4
    site.office.clock.advance(1)
    await site.office.change(editing.keep, "M1")
    assert await site.office.ledger.read(outcomes.ignored_rules) == {}


async def test_a_point_that_reviewers_keep_making_waits_as_a_proposal(host, watch):
    site = await watch()
    for number in (1, 2, 3):
        host.open_pull(REPO, number, {"a.py": "requests.get(url)\n"})
        host.comment(REPO, number, "Always pass a timeout to `requests.get`.", path="a.py", line=1)
    await digests.catch_up(site.services)
    [proposal] = await proposals.waiting(site.services, Viewer())
    assert "timeout" in proposal.suggestion.draft.text
    assert await site.office.memories() == {}
