import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.harness.changes import added, flagging


@pytest.fixture
def folder():
    Path("diffs").mkdir()
    for n in range(1, 13):
        Path(f"diffs/{n}.diff").write_text(added(f"f{n}.py", f"print({n})", f"eval(x{n})", f"tmp = {n}"))
    Path("diffs/notes.txt").write_text("Lunch at noon, all.")
    return "diffs"


@pytest.mark.slow
async def test_memory_cuts_repeat_rejections_loses_nothing_serious_and_leaves_no_trace(cli, folder, env):
    result = await cli("replay", folder, "--json", "--chart", "chart.svg", "--runs", "2")
    report = result.one
    assert (result.status, report["model"], report["changes"][:3], list(report["left_out"])) == (
        0,
        None,
        ["1.diff", "2.diff", "3.diff"],
        ["notes.txt"],
    )
    counts = {
        arm: [ranges[name] for name in ("comments", "accepted", "repeat_rejections", "muted", "serious_lost")]
        for arm, ranges in report["ranges"].items()
    }
    assert counts == {
        "off": [[24, 24], [12, 12], [11, 11], [0, 0], [0, 0]],
        "on": [[14, 14], [12, 12], [1, 1], [10, 10], [0, 0]],
    }
    assert report["runs"][1]["on"]["by_kind"]["logging"]["rejected"] == 2
    assert "memory off: 11" in "".join(ElementTree.parse("chart.svg").getroot().itertext())
    assert (await cli("stats", "--json")).one["reviews"] == 0
    assert list(Path(env["PRECEDENT_HOME"], "replays").iterdir()) == []


async def test_the_policy_can_be_changed_and_a_repository_is_read_oldest_first(cli):
    def git(*arguments):
        subprocess.run(
            ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", *arguments],
            check=True,
            capture_output=True,
        )

    git("init", "repo")
    for n in range(4):
        Path(f"repo/f{n}.py").write_text("eval(x)\n" if n else "print(1)\n")
        git("-C", "repo", "add", ".")
        git("-C", "repo", "commit", "-m", f"Change {n}")
    out = (await cli("replay", "repo", "--last", "3", "--reject", "security")).out
    assert "3 of 3 changes, 1 run. Comments by built-in checks alone" in out
    assert "Repeat rejections went from 2 to 2" in out
    assert "logging" not in out


@pytest.mark.slow
async def test_an_interrupted_replay_resumes_without_paying_twice(model, cli, folder):
    model.reply = flagging("tmp")
    model.fail_next(None, times=5)
    model.fail_next(401)
    paused = await cli("replay", folder, "--json")
    assert (paused.status, paused.one["complete"], "again to resume" in paused.err) == (3, False, True)
    report = (await cli("replay", folder, "--json")).one
    assert (report["complete"], report["model"], len(model.answered)) == (True, "openai/gpt-oss-120b", 24)
    assert report["runs"][0]["on"]["by_kind"]["naming"]["muted"] == 10


async def test_the_daily_cap_pauses_it(model, cli, folder):
    model.fail_next(429, retry_after=7200)
    result = await cli("replay", folder)
    assert (result.status, "limit is used up until" in result.err) == (3, True)
