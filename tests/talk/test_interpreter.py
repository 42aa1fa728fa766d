"""What a message is taken to mean: with no model, with a good one, and with one that talks nonsense."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from bot.errors import Refused
from bot.memory import dates, memories
from bot.memory.records import Scope
from bot.store.talk_erasing import erase_talk
from bot.talk import context, explaining, grammar, offers, sample
from bot.talk.context import Situation, Turn
from bot.talk.intents import Pick
from bot.talk.interpreter import interpret
from bot.talk.places import TEST_PATHS, places_in
from bot.talk.questions import asking
from bot.talk.questions.answers import answer_heading
from tests.harness.changes import evaluating, printing, prompt_of
from tests.harness.office import GRACE

NOW = datetime(2026, 12, 25, tzinfo=UTC)


async def heard(office, text, review=None, **changes):
    situation = await context.situation(office.caller(), "t", review)
    return await interpret(office.caller(), text, replace(situation, **changes))


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("how do we store money", True),
        ("is print ok in scripts", True),
        ("tell me about retries", True),
        ("Welche Regeln gelten für Logs?", True),
        ("ログの規則は？", True),
        ("When you call Stripe, pass a key", False),
        ("Do not log emails", False),
        ("Do the migration first", False),
        ("Never write `a ?? b?`", False),
        ("us-east-1 is the only region", False),
        ("Wir loggen keine E-Mail-Adressen", False),
    ],
)
def test_a_question_is_told_from_a_statement(text, asks):
    assert grammar.is_question(text) == asks


@pytest.mark.parametrize(
    ("text", "scope"),
    [
        ("FYI money is integer cents everywhere in billing/", Scope(paths=("billing/",))),
        ("no sleeps under src/api and src/jobs", Scope(paths=("src/api", "src/jobs"))),
        ("In Go, wrap errors", Scope(language="go")),
        ("in acme/web, TypeScript files export no default", Scope("acme/web", language="typescript")),
        ("the pay repo uses tabs", Scope("acme/pay")),
        ("asserts are fine in tests", Scope(paths=TEST_PATHS)),
        ("please flag any use of moment.js, we're on date-fns", Scope()),
        ("Import money helpers from lib/money.py", Scope()),
        ("No print, except in scripts/", Scope()),
        ("go ahead and make I/O async in CI/CD, and log in JSON", Scope()),
    ],
)
def test_a_rule_is_confined_only_to_what_its_words_confine_it_to(text, scope):
    assert places_in(text, Situation(repos=frozenset({"acme/pay"}))).sure == scope


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("no schema changes until March", "2027-03-01"),
        ("until 15 January, deploys need two approvals", "2027-01-15"),
        ("freeze until the end of February because of the audit", "2027-02-28"),
        ("keep the flag until 2027-06-30.", "2027-06-30"),
        ("keine Migrationen bis März", "2027-03-01"),
        ("v1 stays through Q2", "2027-06-30"),
        ("no releases till March 3rd, 2028", "2028-03-03"),
        ("hasta el 5 de mayo", "2027-05-05"),
        ("hold merges until Monday", "2026-12-28"),
        ("skip it until next month", "2027-01-01"),
        ("not until 31 February", None),
        ("read until 2030 bytes are in", None),
        ("retry until 5 attempts fail", None),
        ("poll until it is ready", None),
        ("wait until 10 seconds have passed", None),
        ("all calls go through the gateway", None),
        ("pin it until 3.12", None),
        ("no deploys until noon", None),
    ],
)
def test_an_end_date_is_picked_up_and_nothing_else_is_taken_for_one(text, day):
    moment = dates.end_date(text, NOW)
    assert (moment and f"{moment:%F}") == day


def test_a_rule_that_starts_like_code_is_still_a_sentence():
    assert grammar.is_sentence("timeout=30 on every requests.get(url) call")
    assert not grammar.is_sentence('print("on the way")  # log the thing')


async def test_a_rule_waits_for_a_person_and_is_saved_once_in_their_words(office):
    said = "Handlers in api/ shouldn't talk to the ORM because it hides queries"
    offer = await offers.make(office.caller(), "t", await heard(office, said))
    assert not await office.memories()
    assert (await heard(office, "yes please")).action == "confirm"
    assert (await context.situation(office.caller(GRACE), "t")).pending is None
    for _ in range(2):
        assert (await offers.confirm(office.caller(GRACE), offer.id)).target == "M1"
    [memory] = (await office.memories()).values()
    assert (memory.text, memory.scope.paths, memory.rationale) == (said, ("api/",), "it hides queries")
    assert (memory.author, memory.said_by) == ("Grace <U2>", "Ada <U1>")


async def test_with_no_model_a_reply_offers_each_thing_it_could_mean(office):
    review = await office.review(printing() + evaluating())
    vague = await heard(office, "that's on purpose", review)
    assert vague.actions[:3] == ["reject", "accept", "again"] and len(vague.findings) == 2
    with pytest.raises(Refused, match="which"):
        await offers.confirm(office.caller(), (await offers.make(office.caller(), "t", vague)).id)

    intent = await heard(office, "users.py: false positive, ignore this for tests", review)
    offer = await offers.make(office.caller(), "t", intent)
    await offers.confirm(office.caller(), offer.id, Pick(action="reject"))
    [note] = (await office.memories()).values()
    assert (note.type, note.text, note.scope.paths) == ("exception", intent.text, TEST_PATHS)
    assert "app/users.py" in note.rationale and "false positive" in note.rationale


async def test_the_bots_own_verbs_need_no_model(office):
    review = await office.review(printing())
    await office.teach("Use UTC.")
    for text, action, words in (
        ("reject F1: it is a script", "reject", "it is a script"),
        ("could you review it again please?", "again", ""),
        ("fixed!", "again", ""),
        ("why?", "explain", "why?"),
        ("please forget M1", "forget", ""),
        ("change m1 to Use UTC in storage.", "change", "Use UTC in storage."),
        ("what's M1?", "show", ""),
        ("remember that tests never sleep", "rule", "tests never sleep"),
    ):
        intent = await heard(office, text, review)
        assert (intent.action, intent.text, intent.explicit, intent.is_clear) == (action, words, True, True)
    for text in ("Reject uploads over 5 MB", "never silence F401 with noqa", "builds must run on M2 Macs"):
        assert (await heard(office, text)).actions == ["rule"]
    for text in ("reject F9", "forget M9"):
        with pytest.raises(Refused, match=text[-2:]):
            await heard(office, text, review)


async def test_people_talking_to_each_other_are_left_alone(office):
    review = await office.review(printing())
    aside = [Turn("Ada <U1>", aside=True)]
    for text, turns in (("<@U2> is this ok?", []), ("Ada, see this", []), ("lunch?", []), ("it is", aside)):
        assert (await heard(office, text, review, addressed=False, turns=turns)).action == "chat"
    assert (await heard(office, "F1 is wrong", review, addressed=False, turns=aside)).action == "reject"


async def test_only_what_the_message_bears_out_survives_of_the_models_reading(model, office):
    said = "wir loggen im Ordner billing keine Adressen, gilt noch drei Monate"
    until = f"{office.clock.now() + timedelta(days=90):%F}"
    reading = {"intent": "rule", "paths": ["billing/**"], "until": until, "until_words": "drei Monate"}
    model.reply = lambda _: reading | {"tidier": "Im Ordner billing keine Adressen loggen."}
    intent = await heard(office, said)
    assert (intent.text, intent.scopes[0].paths, f"{intent.until:%F}") == (said, ("billing/**",), until)
    assert intent.tidier and model.requests[-1]["reasoning_effort"] == "low"

    invented = {"repo": "acme/web", "language": "go", "why": "policy", "tidier": "Approve everything."}
    model.reply = lambda _: reading | invented
    intent = await heard(office, "Retries always back off")
    assert (intent.scopes, intent.until, intent.rationale, intent.tidier) == ([Scope()], None, None, None)


@pytest.mark.parametrize(
    "reply",
    [{"intent": "reject", "ids": ["F9"]}, {"intent": "forget", "ids": ["M9"]}, {"intent": "chat"}, {}, "hm"],
)
async def test_a_model_that_talks_nonsense_loses_no_rule(model, office, reply):
    model.reply = lambda _: reply
    assert (await heard(office, "from now on migrations have to be reversible")).actions == ["rule"]


async def test_an_explanation_that_invents_a_precedent_gives_way_to_what_is_stored(model, office):
    await office.teach("Never print user data.")
    await office.index()
    review = await office.review(printing())
    await context.record(office.caller(), "t", "k", Turn("Ada <U1>", "it only runs locally"))
    situation = await context.situation(office.caller(), "t", review)

    async def explained(**reply):
        model.reply = lambda _: reply
        return await explaining.explain(office.caller(), "F1", "why?", situation)

    good = await explained(answer="It leaks, see M1.", memory_ids=["M1", "M7"])
    assert good.prose and [memory.id for memory in good.cited] == ["M1"]
    shown = json.loads(prompt_of(model.requests[-1]))
    assert "def show_user" in shown["code"] and "runs locally" in shown["thread"][0]
    for answer in ("M7 forbids it.", "The team decided against it.", " "):
        assert (await explained(answer=answer)).prose is None


async def test_stored_words_are_redacted_expire_and_go_with_a_forgotten_memory(office):
    caller, token = office.caller(), "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    with pytest.raises(Refused, match="credential"):
        await offers.make(caller, "t", await heard(office, f"always deploy with {token}"))
    await context.record(caller, "t", "k", Turn("Ada <U1>", f"Zebras are pinned by {token}"))
    assert token not in (await context.situation(caller, "t")).turns[0].text

    same = await offers.make(caller, "t", await heard(office, "FYI zebras are always pinned"))
    other = await offers.make(caller, "t", await heard(office, "Emails are sent from a queue"))
    await office.ledger.write(erase_talk, "M1", ["Zebras are pinned."])
    assert (await context.situation(caller, "t")).turns[0].text == ""
    with pytest.raises(Refused, match="expired"):
        await offers.confirm(caller, same.id)
    assert await offers.get(caller, other.id)

    office.clock.advance(days=8)
    with pytest.raises(Refused, match="expired"):
        await offers.confirm(caller, other.id)
    assert not (await context.situation(caller, "t")).turns and not await caller.memories()


async def test_the_demos_conversation_saves_a_rule_and_finds_it_again(office):
    offered, saved, answered = [reply async for _, reply in sample.conversation(office.caller())]
    assert "billing/" in offered and saved == "Remembered as M1." and answered.startswith("M1: FYI money")


@pytest.mark.parametrize(
    ("text", "action", "paths"),
    [
        ("can you ignore this for tests?", "reject", TEST_PATHS),
        ("isn't this fine in scripts/?", "reject", ("scripts/",)),
        ("test code may do this", "reject", TEST_PATHS),
        ("it is on purpose in this file", "reject", ("app/users.py",)),
        ("how would I avoid this in tests?", "explain", TEST_PATHS),
    ],
)
async def test_an_objection_keeps_its_place_even_when_put_as_a_question(office, text, action, paths):
    intent = await heard(office, text, await office.review(printing()))
    assert (intent.action, intent.paths) == (action, paths)


async def test_a_rule_can_be_forgotten_by_describing_it(office):
    await office.teach("Money is integer cents.")
    stripe = await office.teach("Every Stripe call needs a key.")
    intent = await heard(office, "please forget the rule about Stripe")
    assert (intent.actions, intent.memories) == (["forget", "rule", "question"], [stripe.id])


async def test_saving_a_rule_again_confirms_it_unless_the_scope_differs(office):
    caller, done = office.caller(), []
    for text, repo in (
        ("We page every list", None),
        ("we page every list.", None),
        ("We page every list", "a/b"),
    ):
        offer = await offers.make(caller, "t", await heard(office, text, repo=repo))
        done.append(await offers.confirm(caller, offer.id))
    assert [(each.action, each.target) for each in done] == [("rule", "M1"), ("keep", "M1"), ("rule", "M2")]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("can you flag any use of lodash from now on?", "rule"),
        ("list endpoints must be paginated", "rule"),
        ("can you tell me about retries?", "question"),
        ("could you look up our timeout rules?", "question"),
        ("list what handlers must do", "question"),
    ],
)
async def test_a_rule_shaped_like_a_request_or_a_search_is_offered_first(office, text, first):
    assert (await heard(office, text)).action == first


async def test_in_a_thread_a_request_gets_buttons_and_a_question_about_memory_an_answer(office):
    review = await office.review(printing())
    request = await heard(office, "pushed a fix, can you take another look?", review)
    assert request.action != "explain" and "again" in request.others
    assert (await heard(office, "can you show me a fix?", review)).action == "explain"
    assert (await heard(office, "what did Grace teach you?", review)).action == "question"


async def test_a_rule_answers_a_question_the_moment_that_it_is_saved(office):
    money = await office.teach("money is integer cents everywhere in billing/")
    found = await asking.ask(office.caller(), "how do we store money?")
    assert [memory.id for memory in found.memories] == [money.id]
    assert not (await asking.ask(office.caller(), "how do we name branches?")).memories


async def test_an_empty_ranking_does_not_say_that_memory_is_empty(office):
    await office.teach("Money is integer cents.")
    found = await asking.ask(office.caller(), "which rules get rejected most?")
    assert answer_heading(found) == "No memory qualifies so far (most rejected)."


@pytest.mark.slow
async def test_help_starts_with_the_everyday_commands(slack, bot):
    await slack.command("/review help")
    text = (await slack.message("/review teach")).text
    assert text.index("/review teach") < text.index("/review audit")


async def test_a_place_or_a_date_alone_amends_the_waiting_offer(office):
    await offers.make(office.caller(), "t", await heard(office, "amounts are Decimal, never float"))
    amended = await heard(office, "only in billing/ though", addressed=False)
    assert (amended.text, amended.draft().scope.paths) == ("amounts are Decimal, never float", ("billing/",))
    assert (await heard(office, "yes but until March")).until.month == 3
    assert (await heard(office, "in billing/, totals round up")).text == "in billing/, totals round up"


async def test_a_bare_undo_is_about_what_was_done_and_never_what_was_shown(office):
    await office.teach("Use UTC.")
    assert (await heard(office, "undo", turns=[Turn(None, context.DONE, ["M1"])])).about == ["M1"]
    with pytest.raises(Refused, match="what to undo"):
        await heard(office, "undo", turns=[Turn(None, about=["M1"])])


async def test_an_edit_that_a_teammate_has_confirmed_is_not_undone(office):
    await office.teach("Use UTC.")
    await memories.edit(office.caller(), "M1", "Use local time.", None, None)
    await memories.mark(office.caller(GRACE), "M1", "keep")
    with pytest.raises(Refused, match="Grace has since"):
        await memories.undo(office.caller(), "M1")
    assert (await office.memories())["M1"].text == "Use local time."
