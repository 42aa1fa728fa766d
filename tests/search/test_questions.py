import json

import pytest

from bot.errors import NotAllowed
from bot.memory.records import Viewer
from tests.outside import shared
from tests.search.team import LOGGING, OTHERS, TIMEOUTS, ids


@pytest.fixture
async def shelf(join):
    """A team with one memory of each sort, and no search at all."""
    team = join()
    team.names = {
        await team.teach(LOGGING): "team",
        await team.teach("Use cents.", repo="acme/pay"): "pay",
        await team.teach("Use hooks.", "preference", repo="acme/web", language="typescript"): "web",
        await team.teach("Pass the account.", "incident", paths=("src/webhooks/**",)): "webhooks",
        await team.teach("Printing is fine.", "exception", paths=("scripts/**",)): "scripts",
        await team.teach("Accepted a typo fix.", "decision"): "decision",
        await team.teach("Naming findings are muted.", "mute", repo="acme/pay"): "mute",
        await team.teach("Hush.", conversation="D1"): "private",
    }
    await team.disable(await team.teach("Retired."))
    return team


EVERYTHING = "team pay web webhooks scripts"


@pytest.mark.parametrize(
    ("question", "listed", "narrowed"),
    [
        ("What conventions have you learned?", EVERYTHING, None),
        ("what've you learnt so far", EVERYTHING, None),
        ("Show me all the team's rules, please", EVERYTHING, None),
        ("what do you know about our codebase?", EVERYTHING, None),
        ("what’s in your memory?", EVERYTHING, None),
        ("list everything", EVERYTHING, None),
        ("which coding standards do we follow?", EVERYTHING, None),
        ("what have we taught you?", EVERYTHING, None),
        ("conventions", EVERYTHING, None),
        ("can you give me a rundown of what you've picked up from our reviews?", EVERYTHING, None),
        ("what conventions have you learned about Acme/Pay?", "pay team webhooks scripts", "acme/pay"),
        ("rules for acme/new", "team webhooks scripts", "acme/new"),
        ("what conventions have you learned for `src/webhooks`?", "webhooks team pay web", "src/webhooks"),
        ("what applies to src/routes/a.py?", "team pay", "src/routes/a.py"),
        ("what have you learned about TypeScript?", "web", "typescript"),
        ("what have you learned about Rust?", "", "rust"),
        ("what are our Go conventions?", "", "go"),
        ("what have you muted?", "mute", "mutes"),
        ("which findings are you hiding in acme/web?", "", "mutes, acme/web"),
        ("have we had any incidents?", "webhooks", "incidents"),
        ("list the exceptions", "scripts", "exceptions"),
        ("exceptions for acme/pay", "scripts", "exceptions, acme/pay"),
        ("what decisions have we made?", "decision", "decisions"),
    ],
)
async def test_listings_come_from_the_ledger_however_they_are_asked_for(shelf, question, listed, narrowed):
    answer = await shelf.ask(question)

    assert [shelf.names[memory.id] for memory in answer.memories] == listed.split()
    assert (answer.listing, answer.narrowed, answer.degraded) == (True, narrowed, False)


@pytest.mark.parametrize(
    "question",
    [
        "what is our policy on pizza?",
        "what have you learned about exceptions?",
        "what are our CI/CD conventions?",
        "what are the rules for print?",
        "what are our date conventions?",
        "what do you know about memory?",
        "what is our incident response policy?",
        "can I use print?",
        "what have you learned about logs?",
        "do we use Go?",
        "how is code stored?",
        "can I print a list?",
        "what are the rules for exceptions?",
        "hello",
        "???",
        "",
    ],
)
async def test_a_topic_is_not_mistaken_for_a_listing(shelf, question):
    assert not (await shelf.ask(question)).listing


async def test_people_see_only_their_own_conversation_and_repositories(shelf):
    viewer = Viewer("D1", repos=("acme/pay",))

    listed = (await shelf.ask("what do you know?", viewer)).memories

    assert [shelf.names[memory.id] for memory in listed] == ["team", "pay", "webhooks", "scripts", "private"]
    assert (await shelf.ask("hush")).memories == ()
    assert (await shelf.ask("hooks", viewer)).memories == ()
    for question, repo in (
        ("rules for acme/web", None),
        ("rules for acme/none", None),
        ("rules", "acme/web"),
    ):
        with pytest.raises(NotAllowed):
            await shelf.ask(question, viewer, repo)


async def test_a_topic_gets_the_memories_that_answer_it_or_none(team):
    logging, *_ = await team.teach_all([LOGGING, *OTHERS], repo="acme/pay")
    decision = await team.teach("Rejected a finding about spelling mistakes in comments.", "decision")
    incident = await team.teach("Reuse the key.", "incident", rationale="Customers were charged twice.")
    await team.disable(await team.teach(TIMEOUTS))
    await team.sync()

    assert ids((await team.ask("can I use print for debugging?")).memories) == [logging]
    assert ids((await team.ask("what did we decide about typos?")).memories) == [decision]
    assert ids((await team.ask("was a customer ever billed two times?")).memories) == [incident]
    assert (await team.ask("can I use print for debugging?", repo="acme/web")).memories == ()
    for question in ("do requests need a timeout?", "What's our policy on pizza?"):
        answer = await team.ask(question)
        assert (answer.memories, answer.degraded) == ((), False)


async def test_a_memory_answers_before_it_is_indexed(team):
    logging = await team.teach(LOGGING)

    answer = await team.ask("what do we do about logging?")

    assert (ids(answer.memories), answer.degraded) == ([logging], False)


async def test_with_search_down_a_topic_says_so_and_gives_only_clear_matches(shelf):
    clear, unclear = (
        await shelf.ask("what about structured logging?"),
        await shelf.ask("who runs production?"),
    )

    assert ([memory.text for memory in clear.memories], clear.degraded) == ([LOGGING], True)
    assert (unclear.memories, unclear.degraded) == ((), True)


async def test_most_questions_find_their_memory_and_unanswerable_ones_get_nothing(team):
    data = json.loads(shared("data/questions.json").read_text())
    taught = await team.teach_all([entry["text"] for entry in data["memories"]])
    await team.sync()

    found = [
        memory in ids((await team.ask(question)).memories[:3])
        for memory, entry in zip(taught, data["memories"], strict=True)
        for question in entry["questions"]
    ]
    silent = [not (await team.ask(question)).memories for question in data["unanswerable"]]

    assert sum(found) >= 22
    assert sum(silent) >= 15
