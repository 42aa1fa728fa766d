import json
import subprocess
from pathlib import Path

import pytest

from tests.fakes.forges import FakeGitLab
from tests.harness.changes import added, evaluating, filler, printing
from tests.harness.processes import run_command
from tests.outside import ROOT

INPUTS = ROOT / "tests/diffs/inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text(encoding="utf-8"))


async def test_every_odd_input_gives_its_files_and_its_eval_finding(env):
    result = await run_command(env, "review", "--json", *(INPUTS / name for name in EXPECTED))
    assert (result.status, len(result.lines)) == (2, 63)
    for (name, expected), review in zip(EXPECTED.items(), result.lines, strict=True):
        if expected["outcome"] == "refuse":
            assert (review["status"], bool(review["error"])) == ("refused", True), name
            continue
        # Only a model can judge a deletion.
        empty = expected["outcome"] == "nothing_to_review" or name == "33-deleted-file.diff"
        status = "nothing_to_review" if empty else "complete"
        evals = sorted([f["path"], f["line"]] for f in review["findings"] if "eval" in f["message"])
        files = sorted(file["path"] for file in review["files"])
        assert (review["status"], files, evals) == (status, sorted(expected["files"]), expected["eval_at"]), (
            name
        )


async def test_the_json_has_the_promised_shape(cli):
    await cli("teach", "Keep functions short.")
    review = (
        await cli("review", "-", "--repo", "Acme/Pay", "--json", stdin=printing() + added("uv.lock", "x"))
    ).one
    top = {
        "id": "R1",
        "status": "complete",
        "error": None,
        "repo": "acme/pay",
        "model": None,
        "risk": 10,
        "muted": [],
        "dismissed": [],
        "dropped": 0,
    }
    assert review.items() >= top.items()
    assert [(f["path"], f["read_by"], f["skipped"]) for f in review["files"]] == [
        ("app/users.py", "checks", None),
        ("uv.lock", None, "lock file"),
    ]
    assert review["memory"].items() >= {"state": "on", "in_scope": 1, "recalled": ["M1"], "cited": []}.items()
    [finding] = review["findings"]
    known = {
        "id": "F1",
        "path": "app/users.py",
        "line": 2,
        "kind": "logging",
        "severity": "low",
        "memory_ids": [],
        "origin": "check",
    }
    assert finding.items() >= known.items()
    assert {"message", "suggestion"} <= finding.keys()


@pytest.mark.parametrize(
    ("sources", "options", "status"),
    [
        (["low"], [], 0),
        (["low"], ["--fail-on", "medium"], 0),
        (["low"], ["--fail-on", "low"], 1),
        (["ruby"], [], 3),
        (["ruby", "high"], ["--fail-on", "high"], 1),
        (["absent", "ruby", "high"], ["--fail-on", "high"], 2),
        (["low"], ["--voice", "loud"], 2),
    ],
)
async def test_the_exit_status_is_the_first_that_applies(cli, sources, options, status):
    for name, diff in {"low": printing(), "high": evaluating(), "ruby": added("a.rb", "puts 1")}.items():
        Path(name).write_text(diff)
    assert (await cli("review", *sources, *options)).status == status


@pytest.mark.parametrize(
    ("source", "stdin", "advice"),
    [
        ("-", "", "empty"),
        ("-", "Lunch at noon, all.", "git diff"),
        ("absent.diff", None, "No such file"),
        (".", None, "directory"),
        ("https://example.invalid/a/b/pull/1", None, "not a configured forge"),
        ("-", "+x\n" * 100_001, "too large"),
    ],
    ids=range(6),
)
async def test_bad_input_gets_a_sentence_and_still_its_line(cli, source, stdin, advice):
    result = await cli("review", source, "--json", stdin=stdin)
    assert (result.status, result.one["status"], result.err.count("\n")) == (2, "refused", 1)
    assert advice in result.one["error"]


async def test_links_are_reviewed_under_their_own_repository(forge, cli):
    change = {"before": {}, "after": {"a.py": "eval(x)\n"}}
    async with FakeGitLab() as gitlab:
        links = [
            forge.set_pull("acme/pay", 1, **change),
            forge.set_commit("acme/web", **change),
            gitlab.set_pull("a/b/c", 2, **change),
        ]
        result = await cli(
            "review", *links, "acme/pay#404", "--json", GITLAB_URL=gitlab.url, GITLAB_TOKEN=gitlab.token
        )
    assert [(line["repo"], len(line["findings"])) for line in result.lines[:3]] == [
        ("acme/pay", 1),
        ("acme/web", 1),
        ("a/b/c", 1),
    ]
    assert (result.status, result.lines[3]["status"]) == (2, "refused")


async def test_a_paste_takes_the_folders_origin_or_says_what_did_not_apply(cli):
    await cli("teach", "Keep functions short.", "--repo", "acme/pay")
    assert (
        "1 repository memory did not apply. Name one with --repo."
        in (await cli("review", "-", stdin=printing())).out
    )
    for command in (["init", "-q"], ["remote", "add", "origin", "git@github.com:Acme/pay.git"]):
        subprocess.run(["git", *command], check=True)
    assert (await cli("review", "-", "--json", stdin=printing())).one["memory"]["recalled"] == ["M1"]


async def test_memory_off_empty_and_down_read_differently(cli, faulty_hindsight):
    assert "nothing stored for this code yet" in (await cli("review", "-", stdin=printing())).out
    await cli("teach", "Keep functions short.")
    assert "Memory: off" in (await cli("review", "-", "--no-memory", stdin=printing())).out
    faulty_hindsight.down()
    down = {"HINDSIGHT_URL": faulty_hindsight.url}
    assert (
        "1 recalled of 1 in scope · 0 cited · memory search is degraded"
        in (await cli("review", "-", stdin=printing(), **down)).out
    )
    assert "Memory search is down" in (await cli("ask", "what about pizza?", **down)).out
    saved = await cli("teach", "Use UTC.", **down)
    assert (saved.status, "search will catch up" in saved.err) == (0, True)


async def test_continue_finishes_a_partial_review(model, cli):
    model.fail_next(401)
    first = await cli("review", "-", stdin=added("a.py", *filler(3)))
    assert (first.status, "precedent continue R1" in first.out) == (3, True)
    assert (await cli("continue", "R1", "--json")).one["status"] == "complete"


async def test_text_from_a_diff_cannot_drive_the_terminal(env):
    diff = added("a.py", 'print("\x1b]0;title\x07 \x9b2J \u202e [bold]x")')
    out = (await run_command(env, "review", "-", stdin=diff.encode())).out
    assert "[bold]x" in out
    assert not set(out) & set("\x1b\x07\x9b\u202e")
