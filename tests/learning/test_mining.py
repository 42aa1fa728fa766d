import json

import pytest
from sqlmodel import select

from bot.errors import Refused
from bot.learn import learning, proposals
from bot.learn.mining import mining
from bot.learn.proposals import Suggestion
from bot.memory.drafts import Draft
from bot.memory.records import Scope, Viewer
from bot.store.tables import ProposalRow, StateRow
from bot.upkeep import tending
from tests.fakes.forges import FakeGitLab
from tests.harness.office import REPO
from tests.repos.scratch import TOKEN

pytestmark = pytest.mark.slow

TIMEOUT = "Pass a timeout to every `requests.get` call."
TIMEOUT_AGAIN = "This `requests.get` call needs a timeout."
LOGGER = "Use the logger instead of print."
NO_SEARCH = {"HINDSIGHT_URL": "http://127.0.0.1:9"}


def say(forge, number, text, **details):
    if number not in forge.repo(REPO).pulls:
        forge.open_pull(REPO, number, {"pay.py": "x = 2\n"})
    return forge.comment(REPO, number, text, path="pay.py", line=1, **details)


def texts(found):
    return [proposal.suggestion.draft.text for proposal in found]


@pytest.fixture
async def offline(forge, opening):
    return await opening(**NO_SEARCH)


@pytest.mark.parametrize("on_gitlab", [False, True])
async def test_only_requests_made_in_several_pull_requests_are_proposed(forge, opening, on_gitlab):
    async with FakeGitLab() as gitlab:
        host = gitlab if on_gitlab else forge
        office = await opening(GITLAB_URL=gitlab.url, GITLAB_TOKEN=gitlab.token, **NO_SEARCH)
        for number in (1, 2):
            host.reply(say(host, number, LOGGER), "Fixed in the latest commit, please look again.")
            say(host, number, "Always sort the imports.", author="lint[bot]")
            say(host, number, "Really nice cleanup of this module!")
            say(host, number, "Why does the retry loop start at one?")
            say(host, 1, "Rename this variable to something clearer.")
        asked = say(host, 1, TIMEOUT)
        host.resolve(asked)
        say(host, 2, TIMEOUT_AGAIN, author="linus")
        mined = await mining.mine(office.caller(), REPO)

    first, second = (proposal.suggestion for proposal in mined.proposals)
    assert (first.draft.text, second.draft.text) == (TIMEOUT, LOGGER)
    assert first.support == "asked for 2 times, by 2 people; acted on 1 time"
    assert str(asked.id) in first.quotes[0].url and first.draft.scope == Scope(REPO, language="python")
    assert mined.notes == [] and await office.memories() == {}


async def test_yes_leaves_points_waiting_and_what_memory_holds_is_not_proposed(forge, cli):
    forge.set_files(REPO, {"AGENTS.md": f"- {LOGGER}\n"})
    for number, text in enumerate([TIMEOUT, TIMEOUT_AGAIN, LOGGER, LOGGER], 1):
        say(forge, number, text)
    result = await cli("learn", REPO, "--yes", "--json")

    assert [line["source"] for line in result.lines] == ["AGENTS.md:1", "review comments"], result.err
    assert (await cli("proposals", "--json")).one["proposal"] == "P1"
    assert (await cli("proposals", "save", "P1", "P7")).status == 2
    saved = await cli("proposals", "save", "p1", "--text", "Always set a timeout.", "--json")
    assert (saved.one["id"], saved.one["text"]) == ("M2", "Always set a timeout.")


async def test_the_model_words_the_rule_and_code_counts_its_evidence(model, offline, forge):
    def reply(body):
        lines = [json.loads(line) for line in body["messages"][-1]["content"].splitlines()]
        wanted = [line["id"] for line in lines if "Could" in line["text"]]
        return {"comments": [*wanted, 99], "rule": "Set a timeout on requests." if wanted else None}

    model.reply = reply
    for number in (1, 2):
        say(forge, number, f"Could you pass a timeout to this request? {TOKEN}")
        say(forge, number, "Keep up the great refactoring work.")
    say(forge, 3, "Good that you pass a timeout to this request.")
    [proposal] = (await mining.mine(offline.caller(), REPO)).proposals
    await mining.mine(offline.caller(), REPO)

    assert proposal.suggestion.by_model and proposal.suggestion.support.startswith("asked for 2 times")
    assert len(model.requests) == 2 and TOKEN not in f"{model.requests}{proposal}"


async def test_new_comments_add_evidence_and_a_declined_point_stays_declined(forge, offline):
    say(forge, 1, TIMEOUT)
    assert (await learning.mine_new(offline.services, REPO)).proposals == []
    for number in (2, 3):
        say(forge, number, TIMEOUT_AGAIN)
        [proposal] = (await learning.mine_new(offline.services, REPO)).proposals
        assert (proposal.id, len(proposal.suggestion.quotes)) == ("P1", number)
    assert await learning.mine_new(offline.services, REPO) == mining.Mined()

    await proposals.decline(offline.caller(), "P1")
    for number in (4, 5):
        say(forge, number, "Add a timeout to the `requests.get` call.")
    assert (await learning.mine_new(offline.services, REPO)).proposals == []


async def test_a_run_cut_short_by_the_rate_limit_carries_on_where_it_stopped(forge, offline, opening):
    say(forge, 1, TIMEOUT)
    for _ in range(100):
        say(forge, 2, TIMEOUT_AGAIN)

    async def limit_after_one_page(text):
        if "100 so far" in text:
            forge.fail_next(403, headers={"retry-after": "900"}, path="/pulls/comments")

    stopped = await mining.mine(offline.caller(), REPO, report=limit_after_one_page)
    assert stopped.resume_at and not stopped.proposals

    reports = []

    async def listen(text):
        reports.append(text)

    later = await opening(**NO_SEARCH)
    assert len((await mining.mine(later.caller(), REPO, report=listen)).proposals) == 1
    assert "100 so far" in reports[0]


async def test_a_dry_run_stores_nothing(forge, offline):
    for number in (1, 2):
        say(forge, number, TIMEOUT)
    assert texts((await mining.mine(offline.caller(), REPO, dry_run=True)).proposals) == [TIMEOUT]
    assert "timeout" not in await everything_kept(offline)


async def everything_kept(office):
    return await office.ledger.read(
        lambda db: str([*db.exec(select(StateRow.value)), *db.exec(select(ProposalRow.content))])
    )


async def test_an_erased_rule_leaves_no_trace_and_is_not_mined_again(forge, offline):
    caller = offline.caller()
    say(forge, 1, TIMEOUT)
    say(forge, 2, TIMEOUT_AGAIN)
    await mining.mine(caller, REPO)
    memory = await proposals.save(caller, "P1")
    await proposals.propose(caller, Suggestion(draft=Draft(f"Please: {memory.text}")))
    await tending.act(caller, "forget", memory.id)

    assert (await mining.mine(caller, REPO)).proposals == []
    assert "timeout" not in await everything_kept(offline)


async def test_a_proposal_is_decided_once_and_only_where_its_repository_is_allowed(offline):
    caller, suggestion = offline.caller(), Suggestion(draft=Draft(LOGGER, scope=Scope(REPO)))
    assert [(await proposals.propose(caller, suggestion)).id for _ in range(2)] == ["P1", "P1"]
    assert await proposals.waiting(offline.services, Viewer(repos=("other/*",))) == []
    with pytest.raises(Refused, match="credential"):
        await proposals.save(caller, "P1", f"Use {TOKEN}.")
    await proposals.save(caller, "P1")
    with pytest.raises(Refused, match="No proposal P1"):
        await proposals.decline(caller, "P1")
    assert await proposals.propose(caller, suggestion) is None
