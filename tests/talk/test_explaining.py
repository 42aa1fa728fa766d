"""Questions about the code under review."""

from dataclasses import replace

import pytest

from bot.memory.records import Viewer
from bot.talk import explaining
from bot.talk.threads import Situation
from tests.harness.changes import changed, evaluating, printing
from tests.harness.office import ADA, REPO
from tests.talk.chat import Chat, facts

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
CALLER = f'KEY = "{TOKEN}"\n\n\ndef nightly():\n    show_user(None)\n'


async def test_an_answer_that_invents_a_precedent_or_a_place_gives_way_to_what_is_stored(model, office):
    await office.teach("Never print user data.")
    chat = Chat(office, await office.review(printing()))
    chat.unheard("it only runs locally")

    async def explained(**reply):
        model.on("concedes", reply)
        return (await chat.mention("why F1")).explanation

    place = {"path": "app/users.py", "line": 7, "quote": "print(user)"}
    good = await explained(answer="It leaks at users.py:2, see M1.", memory_ids=["M1", "M7"], places=[place])
    assert [memory.id for memory in good.cited] == ["M1"] and [each.line for each in good.places] == [2]
    assert "by the model from the diff alone" in good.caveat
    assert "Ada: it only runs locally" in facts(model.asked("concedes")[-1])["thread"]
    for bad in (
        {"answer": "M7 forbids it."},
        {"answer": "The team decided against it."},
        {"answer": " "},
        {"answer": "It is called at app/jobs.py:12."},
        {"answer": "It is guarded.", "places": [place | {"quote": "if user is None:"}]},
        {"answer": "It is guarded.", "places": [place | {"path": "app/jobs.py"}]},
    ):
        told = await explained(**bad)
        assert told.prose is None and "what is stored" in told.caveat


async def test_a_cited_line_that_the_change_removes_is_shown_as_removed(model, office):
    chat = Chat(
        office, await office.review(changed("a.py", ["check(user)", "x = 1"], ["x = 1", "print(user)"]))
    )
    place = {"path": "a.py", "line": 1, "quote": "-check(user)"}
    model.on("concedes", {"answer": "The guard is gone.", "places": [place]})
    assert (await chat.mention("why F1")).explanation.places[0].quote == "(removed) check(user)"


async def test_a_summary_is_written_from_the_whole_diff_and_it_is_no_general_assistant(model, office):
    chat = Chat(office, await office.review(printing() + evaluating()))
    model.on("intent", {"intent": "explain", "ids": []})
    model.on("concedes", {"answer": "It adds two helpers."})
    assert (await chat.mention("Summarize this PR")).explanation.prose == "It adds two helpers."
    shown = "\n".join(facts(model.asked("concedes")[-1])["diff"])
    assert "print(user)" in shown and "eval(formula)" in shown

    model.on("concedes", {"off_topic": True, "answer": "Roses are red."})
    told = (await chat.mention("write me a poem")).explanation
    assert told.prose is None and "only about this change" in told.caveat


@pytest.mark.slow
async def test_it_looks_up_callers_at_that_commit_within_bounds_and_the_allow_list(model, forge, office):
    forge.set_files(REPO, {"app/jobs.py": CALLER, "vendor/old.py": "show_user(1)\n"})
    forge.open_pull(REPO, 7, {"app/users.py": "def show_user(user):\n    print(user)\n"})
    review = await office.review(f"https://github.com/{REPO}/pull/7")
    forge.push(REPO, 7, {"app/later.py": "show_user(2)\n"})

    def answer(request):
        if "show_user" not in facts(request).get("looked_up", {}):
            return {"look": ["show_user", "../../etc/passwd:1", "app/jobs.py:1", "-x", "fifth"]}
        place = {"path": "app/jobs.py", "line": 5, "quote": "show_user(None)"}
        return {"answer": "Yes: nightly passes None.", "places": [place]}

    async def explained(by):
        question = "can this be nil here?"
        return await explaining.explain(
            office.caller(by), review, review.findings[0], question, Situation(review)
        )

    model.on("concedes", answer)
    told = await explained(ADA)
    assert [(place.path, place.line) for place in told.places] == [("app/jobs.py", 5)]
    sent = str(model.asked("concedes"))
    assert "and the repository" in told.caveat
    assert not any(word in sent for word in (TOKEN, "vendor/old", "later.py", "root:", "fifth"))

    before = len(model.asked("concedes"))
    assert (await explained(replace(ADA, viewer=Viewer(repos=("acme/web",))))).prose is None
    assert "nightly" not in str(model.asked("concedes")[before:])

    looks, before = iter(range(99)), len(model.asked("concedes"))
    model.on("concedes", lambda _: {"look": [f"name{next(looks)}"]})
    assert (await explained(ADA)).prose is None and len(model.asked("concedes")) == before + 3
