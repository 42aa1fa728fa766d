"""A model writes the words that find a rule. They are for search alone, and go where their memory goes."""

import asyncio
import json
import os
import re
import subprocess
import sys

import pytest

from bot.learn import memory_files
from bot.memory import cues, editing, forgetting
from bot.memory.drafts import Draft
from bot.memory.hindsight.documents import Candidates
from bot.memory.records import Scope
from bot.review import agents, reviews
from tests.harness.changes import RULES, added, prompt_of
from tests.harness.office import REPO, inside
from tests.harness.processes import files_holding
from tests.search.team import eventually

PLAIN = "Nothing slow may happen while a customer is waiting."
SLOW = added("app/checkout.py", "def submit(cart):", "    smtplib.SMTP(host).sendmail(cart.receipt)")


def rules_in(request):
    return json.loads(prompt_of(request))["rules"]


def writing(*words, about=""):
    """A model that gives these cues to the rules that contain `about`, and a dull one to the rest."""
    return lambda request: {
        "rules": [
            {"id": rule["id"], "cues": list(words) if about in rule["text"] else ["dull"]}
            for rule in rules_in(request)
        ]
    }


async def store(office, texts, **scope):
    drafts = [Draft(text, scope=Scope(**scope)) for text in texts]
    await office.ledger.write(editing.insert, drafts, "ada", office.clock.now())


async def cues_of(office):
    return {key: memory.cues for key, memory in (await office.memories()).items()}


async def test_cues_bring_a_rule_in_plain_words_to_unchanged_code_that_was_read_without_it(model, opening):
    office = await opening(PRECEDENT_RULE_TOKENS="200")
    office.services.search_by_words()
    await store(office, [PLAIN, *(f"A cart of kind {n} is priced in cents." for n in range(60))])
    model.on("rules", writing("smtplib", "sendmail", "sleep", about="customer"))

    before = await office.review(SLOW)
    await cues.prepare(office.caller())
    after = await office.review(SLOW)
    await office.review(SLOW)

    assert ("M1" in before.report.recalled, "M1" in after.report.recalled) == (False, True)
    assert [len(rules_in(request)) for request in model.asked("rules")] == [20, 20, 20, 1]
    assert len(model.asked("findings")) == 2
    assert "sleep" not in prompt_of(model.asked("findings")[1])


async def test_cues_change_no_version_and_are_written_again_after_a_rewording(model, office):
    model.on("rules", writing("smtplib"))
    memory = await office.teach(PLAIN)
    assert model.asked() == []

    await cues.write_if_due(office.services)
    assert (await office.memories())["M1"].version == memory.version
    await office.change(editing.edit, "M1", "Nothing slow happens in a request.")
    assert await cues_of(office) == {"M1": ()}
    model.on("rules", writing("handler"))
    await cues.write_if_due(office.services)
    assert await cues_of(office) == {"M1": ("handler",)}


@pytest.mark.parametrize("change", [(editing.edit, "M1", "Money is cents."), (forgetting.forget, "M1")])
async def test_cues_for_words_that_have_gone_meanwhile_are_dropped(model, office, change):
    async def slowly(request):
        model.on("rules", writing("decimal"))
        await office.change(*change)
        return writing("zanzibar")(request)

    model.on("rules", slowly)
    await office.teach(PLAIN)
    await cues.write_if_due(office.services)
    assert files_holding(office.services.settings.home, "zanzibar") == []


async def test_cues_are_indexed_apart_from_the_words_and_are_erased_with_them(model, office):
    model.on("rules", writing("zanzibar", "sk_live_" + "a1B2c3D4" * 4))
    await office.teach(PLAIN)
    await office.index()
    await cues.prepare(office.caller())
    await office.index()

    assert await cues_of(office) == {"M1": ("zanzibar",)}
    index, among = office.services.index, Candidates((await office.memories()).values())
    for query in (PLAIN, "zanzibar"):
        assert (await index.similar(query, among, 60))["M1"] > 0.95
    await office.change(editing.edit, "M1", "Money is cents.")
    await office.index()
    assert (await index.similar("zanzibar", Candidates((await office.memories()).values()), 60))["M1"] < 0.5
    await cues.prepare(office.caller())
    await office.change(forgetting.forget, "M1")
    await office.index()
    assert await office.services.index.stamps() == {}
    assert files_holding(office.services.settings.home, "zanzibar") == []


async def test_a_request_holds_one_audience_and_names_only_its_own_repository(model, office):
    model.on("rules", writing("word"))
    await office.teach("Public.", repo=REPO)
    await office.teach("Private.", repo=REPO, by=inside("D1"))
    await office.teach("Everywhere.")
    await office.review(added("ledger/core/a.go", "x := 1"))
    await office.review(added("merger/b.rs", "let x = 1;"), channel="D2", conversation="D2")

    await cues.prepare(office.caller())

    asked = {rules_in(r)[0]["text"]: json.loads(prompt_of(r))["repository"] for r in model.asked("rules")}
    here = {"name": REPO, "languages": ["go"], "folders": ["ledger", "ledger/core"]}
    assert asked == {"Public.": here, "Private.": here, "Everywhere.": {"languages": ["go"]}}


async def test_after_a_failure_the_work_waits_and_then_resumes_in_another_process(model, opening):
    office = await opening()
    model.on("rules", writing("word"))
    await office.teach(PLAIN)
    model.fail_next(401)
    await cues.write_if_due(office.services)
    await cues.write_if_due(office.services)
    assert len(model.requests) == 1

    later = await opening()
    later.clock.auto = True
    await later.clock.sleep(60)
    await cues.write_if_due(later.services)
    assert await cues_of(later) == {"M1": ("word",)}


async def test_two_processes_do_not_pay_twice(model, opening):
    model.on("rules", writing("word"))
    one, other = await opening(), await opening()
    await one.teach(PLAIN)
    await asyncio.gather(cues.write_if_due(one.services), cues.write_if_due(other.services))
    assert len(model.requests) == 1


async def test_unasked_work_waits_for_a_review_that_is_under_way(model, office, monkeypatch):
    model.on("rules", writing("word"))
    await office.teach(PLAIN)
    number, looked, is_reviewing = await office.queue(SLOW), asyncio.Event(), cues._is_reviewing
    loop = asyncio.get_running_loop()
    monkeypatch.setattr(
        cues, "_is_reviewing", lambda *a: (loop.call_soon_threadsafe(looked.set), is_reviewing(*a))[1]
    )
    writer = asyncio.create_task(cues.write_if_due(office.services))
    await looked.wait()
    await reviews.run(office.services, number)
    await writer
    assert [request in model.asked("rules") for request in model.requests] == [False, True]


async def test_an_agent_gets_first_the_rules_whose_cues_fit_its_path(model, office):
    await office.teach("A change to stored data can be undone.", cues=("migrations", "alembic", "downgrade"))
    await office.teach("Buttons say what they do.", cues=("button", "label"))
    found = await agents.conventions(office.caller(), "db/migrations/0042_add.py", REPO)
    assert [memory.id for memory in found] == ["M1", "M2"]


async def test_a_question_finds_a_rule_by_its_cues_and_is_answered_in_the_rules_words(office, cli):
    await office.teach(PLAIN, cues=("smtplib", "sendmail", "blocking"))
    await store(office, RULES)
    await office.index()
    answer = (await cli("ask", "what do we say about smtplib?")).out
    assert (PLAIN in answer, "sendmail" in answer) == (True, False)


async def test_names_from_code_go_neither_out_of_a_private_review_nor_into_another_repositorys_file(office):
    await office.teach(PLAIN, cues=("smtplib",))
    await cues.add_from_code(office.caller(), "M1", "merger()", Scope(REPO, conversation="D1"))
    await cues.add_from_code(office.caller(), "M1", "zanzibar(smtplib)", Scope(REPO))

    [here], [there] = [await memory_files.for_commit(office.caller(), repo) for repo in (REPO, "acme/open")]
    assert (here.cues, there.cues) == (("zanzibar", "smtplib"), ("smtplib",))


async def test_prepare_reports_progress_and_what_the_model_passed_over(model, cli):
    await cli("teach", PLAIN)
    await cli("teach", "Money is cents.")
    model.on("rules", {"rules": [{"id": "M1", "cues": ["smtplib"]}]})
    first = await cli("memory", "prepare", "--json")
    assert (first.one, "0 of 2 memories" in first.err) == ({"prepared": 1, "without_cues": 1}, True)

    model.on("rules", writing("decimal"))
    assert "Wrote cues for 1 memory." in (await cli("memory", "prepare")).out
    assert "Every rule has its cues." in (await cli("memory", "prepare")).out
    assert re.search("model wrote.*smtplib", (await cli("memory", "show", "M1")).out)


async def test_prepare_without_a_model_says_what_to_set(cli):
    result = await cli("memory", "prepare")
    assert (result.status, "GROQ_API_KEY" in result.err) == (2, True)


async def test_cues_severity_and_code_survive_an_export(cli, tmp_path):
    rows = [
        {"text": PLAIN, "cues": ["smtplib"], "severity": "high", "code": None},
        {"text": "It is a stub.", "type": "exception", "cues": [], "severity": None, "code": "send()"},
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    await cli("memory", "import", "in.jsonl")
    for how in ((), ("--for-commit", "--repo", REPO)):
        lines = map(json.loads, (await cli("memory", "export", *how)).out.splitlines())
        kept = [(line.get("cues") or [], line.get("severity"), line.get("code")) for line in lines]
        assert kept == [(["smtplib"], "high", None), ([], None, "send()")]
    assert "stub" not in (await cli("memory", "export", "--format", "markdown")).out


@pytest.mark.slow
async def test_a_terminal_gets_cues_unasked_and_saving_does_not_wait(model, env, office):
    saved = asyncio.Event()

    async def once_saved(request):
        await saved.wait()
        return writing("smtplib")(request)

    model.on("rules", once_saved)
    command = [sys.executable, "-m", "bot", "teach", PLAIN]
    await asyncio.to_thread(subprocess.run, command, env=os.environ | env, check=True, capture_output=True)
    saved.set()

    async def is_searchable_by_its_cues():
        memory = (await office.memories())["M1"]
        return memory.cues and memory.indexed

    await eventually(is_searchable_by_its_cues, 120)


@pytest.mark.slow
async def test_the_bot_writes_cues_for_what_is_stored(model, office, bot):
    model.on("rules", writing("smtplib"))
    await office.teach(PLAIN)

    async def has_cues():
        return await cues_of(office) == {"M1": ("smtplib",)}

    await eventually(has_cues)
