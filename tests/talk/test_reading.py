"""What a message is taken to mean: with no model, with a good one, and with one that talks nonsense."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from bot.diffs.paths import TEST_PATHS
from bot.errors import Refused
from bot.memory import dates, memories
from bot.memory.records import Scope
from bot.talk import commands, offers, reading, threads
from bot.talk.intents import Pick
from bot.talk.places import place_in
from bot.talk.questions import asking
from bot.talk.questions.answers import answer_heading
from bot.talk.threads import Said, Situation, Turn, Venue
from bot.upkeep import tending
from tests.harness.changes import evaluating, printing
from tests.harness.office import GRACE

NOW = datetime(2026, 12, 25, tzinfo=UTC)


async def heard(office, text, review=None, **changes):
    situation = await threads.situation(office.caller(), Said(text, "t", review=review), Venue())
    return await reading.read(office.caller(), text, replace(situation, **changes))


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
    assert commands.is_question(text) == asks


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
    assert place_in(text, Situation(repos=frozenset({"acme/pay"}))) == scope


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
    assert commands.is_sentence("timeout=30 on every requests.get(url) call")
    assert not commands.is_sentence('print("on the way")  # log the thing')


async def test_a_rule_waits_for_a_person_and_is_saved_once_in_their_words(office):
    said = "Handlers in api/ shouldn't talk to the ORM because it hides queries"
    offer = await offers.make(office.caller(), "t", await heard(office, said))
    assert not await office.memories()
    for _ in range(2):
        assert (await offers.confirm(office.caller(GRACE), offer.id)).target == "M1"
    [memory] = (await office.memories()).values()
    assert (memory.text, memory.scope.paths, memory.rationale) == (said, ("api/",), "it hides queries")
    assert (memory.author, memory.said_by) == ("Grace <U2>", "Ada <U1>")


async def test_with_no_model_a_mention_under_findings_is_not_guessed_at(office):
    review = await office.review(printing() + evaluating())
    vague = await heard(office, "that's on purpose", review)
    assert vague.action == "unclear" and len(vague.findings) == 2
    with pytest.raises(Refused, match="Choose one"):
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
        ("fixed!", "fixed", ""),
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


async def test_only_what_the_message_bears_out_survives_of_the_models_reading(model, office):
    said = "wir loggen im Ordner billing keine Adressen, gilt noch drei Monate"
    until = f"{office.clock.now() + timedelta(days=90):%F}"
    told = {"intent": "rule", "paths": ["billing/**"], "until": until, "until_words": "drei Monate"}
    model.reply = lambda _: told
    intent = await heard(office, said)
    assert (intent.text, intent.scopes[0].paths, f"{intent.until:%F}") == (said, ("billing/**",), until)
    assert model.requests[-1]["reasoning_effort"] == "low"

    invented = {
        "repo": "acme/web",
        "language": "go",
        "why": "policy",
        "severity": "high",
        "severity_words": "must block",
    }
    model.reply = lambda _: told | invented
    intent = await heard(office, "Retries always back off")
    assert (intent.scopes, intent.until, intent.rationale, intent.severity) == ([Scope()], None, None, None)


@pytest.mark.parametrize(
    "reply",
    [{"intent": "reject", "ids": ["F9"]}, {"intent": "forget", "ids": ["M9"]}, {}, "hm"],
)
async def test_a_model_that_talks_nonsense_loses_no_rule(model, office, reply):
    model.reply = lambda _: reply
    assert (await heard(office, "from now on migrations have to be reversible")).actions == ["rule"]


async def test_the_prompt_asks_for_nothing_that_its_schema_forbids(model, office):
    model.on("intent", {"intent": "rule"})
    await heard(office, "Retries always back off")
    [request] = model.asked("intent")
    fields = request["response_format"]["json_schema"]["schema"]["properties"]
    for name, default in (("reason", "other"), ("type", "convention"), ("severity", "unsaid")):
        [line] = [
            each for each in request["messages"][0]["content"].split("\n") if each.startswith(f"{name}:")
        ]
        assert default in line and default in fields[name]["enum"]


async def test_a_rules_own_exception_is_left_out_of_its_scope(model, office):
    model.on("intent", {"intent": "rule", "paths": [], "except_paths": ["internal/**", "web/**"]})
    assert (await heard(office, "kein panic, außer in internal/")).draft().scope.excluded == ("internal/**",)
    model.on("intent", {})
    scope = (await heard(office, "No panic anywhere except internal/")).draft().scope
    assert scope.covers_file("cmd/a.go", "go") and not scope.covers_file("internal/a.go", "go")


async def test_a_rule_that_must_block_a_merge_gets_that_severity(model, office):
    model.reply = lambda _: {"intent": "rule", "severity": "high", "severity_words": "must block a merge"}
    offer = await offers.make(
        office.caller(), "t", await heard(office, "No raw SQL. This must block a merge")
    )
    await offers.confirm(office.caller(), offer.id)
    assert (await office.memories())["M1"].severity == "high"


@pytest.mark.parametrize(
    ("text", "given", "paths", "code"),
    [
        ("this one is on purpose", [], ("/app/users.py",), "print(user)"),
        ("this one is on purpose", ["scripts/**"], ("/app/users.py",), "print(user)"),
        ("can you ignore this for tests?", ["tests"], TEST_PATHS, None),
        ("isn't this fine in scripts/?", ["scripts/**"], ("scripts/**",), None),
        ("it is on purpose in this file", ["app/users.py"], ("app/users.py",), None),
        ("we allow that everywhere", ["**"], (), None),
    ],
)
async def test_an_objection_covers_its_code_unless_its_words_name_a_place(
    model, office, text, given, paths, code
):
    review = await office.review(printing())
    model.reply = lambda _: {"intent": "reject", "paths": given}
    offer = await offers.make(office.caller(), "t", await heard(office, text, review))
    await offers.confirm(office.caller(), offer.id)
    [note] = (await office.memories()).values()
    assert (note.scope.paths, note.code and note.code.strip()) == (paths, code)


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


async def test_a_bare_undo_is_about_what_was_done_and_never_what_was_shown(office):
    await office.teach("Use UTC.")
    assert (await heard(office, "undo", turns=[Turn(None, about=["M1"], effect="wrote")])).about == ["M1"]
    with pytest.raises(Refused, match="what to undo"):
        await heard(office, "undo", turns=[Turn(None, about=["M1"])])


async def test_an_edit_that_a_teammate_has_confirmed_is_not_undone(office):
    await office.teach("Use UTC.")
    await memories.edit(office.caller(), "M1", "Use local time.", None, None)
    await tending.act(office.caller(GRACE), "keep", "M1")
    with pytest.raises(Refused, match="Grace has since"):
        await memories.undo(office.caller(), "M1")
    assert (await office.memories())["M1"].text == "Use local time."
