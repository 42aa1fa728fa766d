"""Trying a rule on history, in real clones and over git's own protocol."""

import json

import pytest

from bot.memory.drafts import Draft
from bot.memory.records import Scope
from bot.upkeep import trials
from bot.upkeep.audit.sources import Codebase
from tests.harness.changes import filler, prompt_of, shown_lines
from tests.harness.gitea import gitea, gitea_site  # noqa: F401
from tests.harness.office import REPO
from tests.repos.scratch import TOKEN, Scratch

pytestmark = pytest.mark.slow

SLEEP = ("teach", "Do not sleep.", "--check", "time.sleep($$$)", "--language", "python")
MONEY = "Money is never a floating-point number."


def breaking(word):
    """A model that finds the first rule that it is given broken on each added line with this word."""

    def reply(request):
        rule = prompt_of(request).split("\n")[1].split(":")[0].split()[0]
        usual = {"kind": "bug", "severity": "medium", "message": "This breaks it.", "memory_ids": [rule]}
        lines = (line for line in shown_lines(request) if word in line[2])
        return {"findings": [{"path": path, "line": n, "quote": code} | usual for path, n, code in lines]}

    return reply


def flagged(result):
    return {line["sha"]: [(f["path"], f["line"]) for f in line["findings"]] for line in result.lines}


async def test_a_check_is_tried_at_no_cost_and_nothing_is_stored(model, cli, tmp_path):
    code = Scratch(tmp_path, {".gitignore": "home\n"})
    slept = code.commit({"a.py": "import time\ntime.sleep(1)\nprint(1)\n"}, "Wait a bit")
    waived = code.commit({"b.py": "time.sleep(1)  # precedent: ignore\n"})
    code.git("checkout", "-q", "-b", "side")
    code.commit({"c.py": "time.sleep(2)\n"})
    code.commit({"d.py": "x = 1\n"})
    code.git("checkout", "-q", "main")
    code.git("merge", "-q", "--no-ff", "side")
    await cli(*SLEEP)
    result = await cli("memory", "try", "m1", "--last", "3", "--json")
    assert flagged(result) == {code.git("rev-parse", "HEAD"): [("c.py", 1)], waived: [], slept: [("a.py", 2)]}
    said = (await cli("memory", "try", "M1")).out
    assert "M1 would have flagged 2 of the last 4 changes" in said
    assert f"{slept[:7]} Wait a bit\n    a.py:2: time.sleep(1)" in said
    assert not model.asked("findings")
    assert (await cli("stats", "--json")).one["reviews"] == 0
    assert (await cli("memory", "show", "M1", "--json")).one["version"] == 1


async def test_the_model_reads_a_rule_with_no_check_and_its_evidence_is_checked(model, cli, tmp_path):
    code = Scratch(tmp_path, {".gitignore": "home\n"})
    bad = code.commit(
        {"pay/a.go": f'var total float64\nvar key = "{TOKEN}"\n', "web/b.go": "var x float64\n"}
    )
    good = code.commit({"pay/c.go": "var cents int64\n"})
    await cli("teach", MONEY, "--path", "pay/")
    invented = {
        "path": "pay/c.go",
        "line": 9,
        "quote": "var made float32",
        "message": "No.",
        "memory_ids": ["M1"],
    }
    model.reply = lambda request: {"findings": [*breaking("float64")(request)["findings"], invented]}
    result = await cli("memory", "try", "M1", "--last", "2", "--json")
    assert (result.status, flagged(result)) == (0, {good: [], bad: [("pay/a.go", 1)]})
    assert "at most 60,000 tokens" in result.err
    assert TOKEN not in json.dumps(model.requests)
    spend = (await cli("stats", "--json")).one["spend"]
    assert f"used {spend['try']['tokens']:,} of 60,000" in result.err
    assert spend["review"]["tokens"] == 0


async def test_cues_pick_the_hunks_and_what_is_past_the_budget_is_said(model, office, tmp_path):
    code = Scratch(tmp_path / "code", {"README": "x\n"})
    lines = filler(400)
    bad = code.commit({"a.py": "\n".join([*lines[:300], "total = float(price)", *lines[300:], ""])})
    for number in range(8):
        code.commit({f"m{number}.py": "\n".join([*filler(60, f"m{number}"), ""])})
    model.on("rules", {"rules": [{"id": "M0", "cues": ["float", "price"]}]})
    model.reply = breaking("float(")
    caller = office.caller()
    offered = trials.unsaved(caller, Draft(MONEY, scope=Scope(REPO)))
    trial = await trials.try_rule(caller, offered, Codebase.of_clone(code.clone(), REPO), 9, 8000)
    assert [(change.sha, change.findings[0].line, change.in_part) for change in trial.flagged] == [
        (bad, 301, True)
    ]
    assert 0 < trial.reader.spent <= 8000
    assert trial.summary.endswith(f"but {len(trial.unread)} could not be read.")
    assert "past the budget of 8,000 tokens" in trial.notes[-1]
    assert await office.memories() == {}


async def test_an_outage_never_reads_as_a_clean_history(model, cli, tmp_path):
    Scratch(tmp_path, {".gitignore": "home\n", "a.py": "total = float(price)\n"})
    await cli("teach", MONEY)
    model.fail_next(401, times=9)
    result = await cli("memory", "try", "M1")
    assert (result.status, "tried on none of the last 1 change" in result.out) == (3, True)


async def test_a_shallow_clones_oldest_commit_is_not_taken_for_a_change(cli, tmp_path, monkeypatch):
    code = Scratch(tmp_path / "whole", {"old.py": "time.sleep(1)\n"})
    shas = [code.commit({f"{number}.py": "x = 1\n"}) for number in range(3)]
    code.git("clone", "-q", "--depth=2", code.folder.as_uri(), tmp_path / "shallow")
    monkeypatch.chdir(tmp_path / "shallow")
    await cli(*SLEEP)
    assert flagged(await cli("memory", "try", "M1", "--json")) == {shas[-1]: []}


async def test_what_cannot_be_tried_is_refused_with_the_next_step(cli, tmp_path):
    await cli(*SLEEP)
    await cli("teach", MONEY)
    await cli("teach", "Scripts may sleep.", "--type", "exception")
    assert "not in a git clone" in (await cli("memory", "try", "M1")).err
    code = Scratch(tmp_path)
    assert "no history" in (await cli("memory", "try", "M1")).err
    code.commit({".gitignore": "home\n"})
    for arguments, advice in (
        (["M2"], "GROQ_API_KEY"),
        (["M3"], "cannot break"),
        (["M9"], "M9"),
        (["M1", "--last", "0"], "--last"),
    ):
        result = await cli("memory", "try", *arguments)
        assert (result.status, advice in result.err) == (2, True)


async def test_try_it_in_slack_reads_a_mirror_and_offers_to_narrow_a_noisy_rule(slack, forge, bot, cli):
    files = {"README.md": "Pay\n"}
    forge.set_files(REPO, files)
    for path in ("tests/a.py", "tests/b.py", "app/c.py"):
        forge.set_files(REPO, files := files | {path: "time.sleep(1)\n"})
    await slack.command("/review teach Do not sleep. --check time.sleep($$$) --language python")
    card = await slack.message("Remembered as M1")
    await slack.click(card, "Try it")
    await slack.message("I need one to try it on")
    await slack.command(f"/review try M1 {REPO} --last 2")
    await slack.message("flagged 2 of the last 2 changes")
    await slack.command(f"/review config repo {REPO}")
    await slack.message("Saved.")
    await slack.click(card, "Try it")
    result = await slack.message("M1 would have flagged 3 of the last 4 changes in acme/pay")
    assert "2 in tests/, 1 in app/" in result.text
    assert "`app/c.py:1`\n```time.sleep(1)```" in result.text
    assert all("/acme/pay/commit/" in url for url in result.links) and result.links
    await slack.click(result, "Narrow its scope")
    await slack.submit(await slack.modal(text="Scope of M1"), {"paths": "app/"})
    await slack.click(await slack.message("Changed M1"), "Try it again")
    assert not (await slack.message("flagged 1 of the last 4")).buttons


async def test_a_mirror_of_a_real_gitea_is_deepened_for_a_trial(gitea, env, cli):  # noqa: F811
    env |= gitea.env
    gitea.set_files(REPO, {"old.py": "time.sleep(9)\n"}, private=True)
    gitea.set_role(REPO, "ada", "write")
    for number, code in enumerate(("time.sleep(1)\n", "x = 1\n", "y = 2\n"), 1):
        gitea.open_pull(REPO, number, {f"m{number}.py": code})
        gitea.merge(REPO, number)
    await cli(*SLEEP, "--repo", REPO)
    assert len((await cli("audit", "--repo", REPO, "--json")).one["violations"]) == 2
    for _ in range(2):
        result = await cli("memory", "try", "M1", "--last", "3", "--json")
        assert list(flagged(result).values()) == [[], [], [("m1.py", 1)]]
        await cli("audit", "--repo", REPO)
