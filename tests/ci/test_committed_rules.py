"""A second developer's laptop, in a clone whose default branch has `.precedent/memory.jsonl`."""

import json
import sqlite3
from functools import partial

import pytest

from tests.ci.test_mcp import connected
from tests.harness.changes import prompt_of
from tests.repos.scratch import Scratch

FILE = ".precedent/memory.jsonl"
FRACTIONS, UTC = "Prefer Fraction to float.", "Timestamps are stored in UTC."
FLOAT = {"app/a.py": "x = float(y)\n"}


async def publish(cli, repo):
    repo.commit({FILE: (await cli("memory", "export", "--for-commit")).out})
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")


@pytest.fixture
async def laptop(cli, repo, tmp_path):
    """`cli` is the team's ledger, and this another person's."""
    await cli("teach", FRACTIONS, "--repo", "acme/pay", "--language", "python", "--check", "float($X)")
    await cli("teach", UTC)
    await publish(cli, repo)
    return partial(cli, PRECEDENT_HOME=str(tmp_path / "laptop"), HINDSIGHT_URL="")


async def cited(run, *options):
    return [f["memory_ids"] for f in (await run("review", "--staged", "--json", *options)).one["findings"]]


async def test_the_hook_and_ask_use_the_committed_rules_and_say_so(laptop, repo, tmp_path):
    repo.stage(FLOAT)
    hook = await laptop("review", "--staged", "--fail-on", "medium")
    assert hook.status == 1 and "From M1" in hook.out and f"Using 2 memories from {FILE}" in hook.err
    answer = await laptop("ask", "what is our rule on timestamps?")
    assert UTC in answer.out and FILE in answer.err and "down" not in answer.out
    assert await cited(laptop, "--no-memory") == []
    assert not (tmp_path / "laptop" / "search").exists()
    assert UTC not in "".join(sqlite3.connect(tmp_path / "laptop" / "ledger.db").iterdump())


async def test_the_model_is_sent_them(model, laptop, repo):
    repo.stage({"app/a.py": "stamp = now()\n"})
    await laptop("review", "--staged")
    assert any(UTC in prompt_of(request) for request in model.requests)


async def test_a_change_cannot_edit_the_rules_of_its_own_review(laptop, repo):
    repo.git("switch", "-c", "feature")
    repo.commit({FILE: json.dumps({"text": "Floats are fine."})})
    repo.stage(FLOAT | {FILE: None})
    assert await cited(laptop) == [["M1"]]


async def test_the_ledger_that_the_file_came_from_stays_the_truth(cli, laptop, repo):
    repo.stage(FLOAT)
    assert await cited(cli) == [["M1"]]
    assert (await cli("ask", "what conventions have you learned?", "--json")).one["total"] == 2
    for memory_id, left in (("M1", 1), ("M2", 0)):
        await cli("memory", "forget", memory_id, "--yes")
        assert await cited(cli) == []
        assert (await cli("ask", "what conventions have you learned?", "--json")).one["total"] == left


async def test_a_rule_that_left_the_file_is_gone_at_the_next_review(cli, laptop, repo):
    await cli("memory", "forget", "M1", "--yes")
    await publish(cli, repo)
    repo.stage(FLOAT)
    assert await cited(laptop) == []


async def test_a_rejection_and_its_exception_hold_beside_the_file(laptop, env, repo):
    laptop = partial(laptop, HINDSIGHT_URL=env["HINDSIGHT_URL"])
    repo.stage(FLOAT)
    assert await cited(laptop) == [["M1"]]
    verdict = await laptop("feedback", "F1", "reject", "--note", "Plots take floats.", "--json")
    assert [(m["id"], m["rule"]) for m in verdict.one["memories"]] == [("M3", "M1")]
    repo.stage({"app/a.py": "x = float(y)\n\n\nz = float(w)\n"})
    assert await cited(laptop) == []
    await laptop("feedback", "F1", "undo")
    assert await cited(laptop) == [["M1"], ["M1"]]


async def test_a_person_s_own_rule_of_the_same_id_is_neither_hidden_nor_touched(laptop, env, repo):
    laptop = partial(laptop, HINDSIGHT_URL=env["HINDSIGHT_URL"])
    await laptop("teach", "Never sleep.", "--language", "python", "--check", "sleep($X)")
    repo.stage({"app/a.py": "x = float(y)\n\n\nsleep(1)\n"})
    assert await cited(laptop) == await cited(laptop) == [["M3"], ["M1"]]
    await laptop(
        "feedback", (await laptop("review", "--staged", "--json")).one["findings"][0]["id"], "reject"
    )
    assert (await laptop("memory", "show", "M1", "--json")).one["use"]["times_rejected"] == 0


async def test_rules_that_a_laptop_once_imported_are_not_doubled_and_newer_ones_arrive(
    cli, laptop, env, repo
):
    laptop = partial(laptop, HINDSIGHT_URL=env["HINDSIGHT_URL"])
    await laptop("memory", "import", FILE, "--yes")
    await cli("teach", "Keep views thin.")
    await publish(cli, repo)
    listed = (await laptop("ask", "what conventions have you learned?", "--json")).one["memories"]
    assert sorted(memory["text"] for memory in listed) == ["Keep views thin.", FRACTIONS, UTC]


async def test_a_fork_gets_the_rules_and_another_clone_does_not(laptop, repo, tmp_path, monkeypatch):
    repo.git("remote", "set-url", "origin", "https://github.com/ana/pay.git")
    repo.stage(FLOAT)
    assert await cited(laptop) == [["M1"]]
    monkeypatch.chdir(Scratch(tmp_path / "web", {"a.txt": "a"}).folder)
    assert (await laptop("ask", "what conventions have you learned?", "--json")).one["total"] == 0


async def test_a_damaged_file_is_named_and_does_not_block_the_commit_that_mends_it(laptop, repo):
    repo.commit({FILE: '{"text": "Use UTC."}\n<<<<<<< HEAD\n'})
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    repo.stage({"app/a.py": "x = 1\n"})
    result = await laptop("review", "--staged")
    assert result.status == 0 and "rules were not checked" in result.err and "Line 2" in result.err


@pytest.mark.slow
async def test_an_agent_gets_the_rules_and_the_line_that_reaches_the_team(cli, laptop, env, repo, tmp_path):
    own = env | {"PRECEDENT_HOME": str(tmp_path / "laptop")}
    async with connected(own, repo.folder) as agent:
        assert FILE in (await agent.call("conventions", path="app/a.py"))["summary"]
        await cli("memory", "forget", "M2", "--yes")
        await publish(cli, repo)
        assert await agent.ids("conventions", path="app/a.py") == ["M1"]
        message = (await agent.call("propose", text="Keep views thin."))["message"]
    assert "team will not see it" in message and message.endswith("@Precedent remember: Keep views thin.")
