import subprocess
from collections import Counter
from pathlib import Path

import pytest

from tests.fakes.slack import FakeSlack
from tests.harness.changes import added, printing


async def test_the_terminal_runs_the_loop_with_json_throughout(cli):
    await cli("review", "-", "--repo", "acme/pay", stdin=printing())
    [memory] = (await cli("feedback", "F1", "accept", "--json")).one["memories"]
    assert (
        memory.items()
        >= {"id": "M1", "type": "convention", "repo": "acme/pay", "paths": [], "language": "python"}.items()
    )
    assert [m["id"] for m in (await cli("ask", "can I use print?", "--json")).one["memories"]] == ["M1"]
    assert (await cli("ask", "can I use print?", "--repo", "acme/web", "--json")).one["memories"] == []
    assert (await cli("memory", "edit", "M1", "Log, never print.", "--json")).one[
        "text"
    ] == "Log, never print."
    assert (await cli("memory", "scope", "M1", "--path", "app/**", "--json")).one["paths"] == ["app/**"]
    assert "Before: Use a logger" in (await cli("memory", "show", "m1")).out
    assert (await cli("memory", "export", "--format", "markdown")).out.endswith(
        "- In `app/**`: Log, never print.\n"
    )

    assert (await cli("digest", "--json")).lines == []
    item = (await cli("digest", "--as-of", "2999-01-01", "--json")).one
    assert (item["id"], item["text"], "Not confirmed" in item["reason"]) == ("M1", "Log, never print.", True)
    assert (await cli("memory", "keep", "M1", "--json")).one["id"] == "M1"
    assert (await cli("memory", "reindex", "--json")).one == {"indexed": 1}
    assert (await cli("stats", "--json")).one["accepted"] == 1

    assert (await cli("memory", "forget", "M1")).status == 2
    assert "Earlier Slack messages" in (await cli("memory", "forget", "M1", "--yes")).out
    assert (await cli("memory", "list", "--json")).lines == []


async def test_a_taught_check_enforces_itself_inside_its_folder(cli):
    rule = "Webhook handlers pass connectedAccount: event.account to billing helpers"
    await cli(
        "teach",
        rule,
        "--path",
        "src/webhooks/**",
        "--language",
        "typescript",
        "--check",
        "recordRefund($$$)",
        "--unless",
        "connectedAccount",
    )
    calls = [
        "await recordRefund(id);",
        "await recordRefund(id, {",
        "  amount,",
        "});",
        "await recordRefund(id, {",
        "  connectedAccount: event.account,",
        "});",
    ]
    diff = added("src/webhooks/refund.ts", *calls) + added("src/routes/x.ts", *calls)
    findings = (await cli("review", "-", "--json", stdin=diff)).one["findings"]
    assert [(f["path"], f["line"], f["memory_ids"]) for f in findings] == [
        ("src/webhooks/refund.ts", line, ["M1"]) for line in (1, 2)
    ]


async def test_two_rejections_mute_and_a_person_can_mute_at_once(cli):
    await cli("review", "-", "--repo", "acme/pay", stdin=printing("a.py") + printing("b.py"))
    await cli("feedback", "F1", "reject", "--reason", "too_obvious")
    learned = (await cli("feedback", "F2", "reject", "--reason", "too_obvious", "--json")).one["memories"]
    assert [memory["type"] for memory in learned] == ["decision", "mute"]
    await cli("teach", "No logging nits, please.", "--type", "mute", "--repo", "acme/web")
    for repo in ("acme/pay", "acme/web"):
        result = await cli("review", "-", "--repo", repo, "--fail-on", "low", "--json", stdin=printing())
        assert (result.status, len(result.one["muted"])) == (0, 1)
    assert len((await cli("ask", "what have you muted?", "--json")).one["memories"]) == 2


async def test_a_list_can_be_asked_for_in_many_ways_and_a_memory_by_its_id(cli):
    await cli("teach", "Store cents.", "--repo", "acme/pay")
    await cli("teach", "Use pnpm.", "--repo", "acme/web")
    asked = {
        "what are the do's and don'ts?": ["M1", "M2"],
        "conventions for the pay repo": ["M1"],
        "what is m2?": ["M2"],
    }
    for question, ids in asked.items():
        assert [memory["id"] for memory in (await cli("ask", question, "--json")).one["memories"]] == ids


async def test_a_near_duplicate_is_shown_and_kept_when_nobody_can_be_asked(cli):
    await cli("teach", "Store money as integer cents.")
    result = await cli("teach", "Money is stored in integer cents.", "--json")
    assert (result.one["id"], result.one["close_to"], "close to M1" in result.err) == ("M2", "M1", True)


@pytest.mark.slow
async def test_starter_memories_come_only_when_asked_for_and_are_marked_synthetic(cli):
    assert (await cli("memory", "list", "--json")).lines == []
    imported = (await cli("memory", "import", "--starter", "--json")).lines
    assert Counter(memory["type"] for memory in imported) >= Counter(convention=15, incident=5, preference=3)
    assert (await cli("memory", "list")).out.count("    synthetic ") == len(imported)
    assert "(synthetic)" in (await cli("review", "-", "--show-memory", stdin=printing())).out
    assert (await cli("memory", "import", "--starter", "--json")).lines == []


async def test_guidelines_in_a_clone_apply_to_its_repository_and_their_folder(cli):
    for command in (["init", "-q"], ["remote", "add", "origin", "git@github.com:acme/pay.git"]):
        subprocess.run(["git", *command], check=True)
    Path("web").mkdir()
    Path("web/AGENTS.md").write_text("- Use tabs.\n")
    memory = (await cli("memory", "import", "web/AGENTS.md", "--json")).one
    assert (memory["repo"], memory["paths"]) == ("acme/pay", ["web/**"])
    assert (await cli("memory", "import", "web/AGENTS.md", "--repo", "acme/pay", "--json")).lines == []


async def test_a_dry_run_previews_guidelines_and_saves_nothing(cli):
    Path("CLAUDE.md").write_bytes("- Never log card numbers.\r\n".encode("utf-16"))
    assert (
        "Add (CLAUDE.md:1, whole team): Never log card numbers."
        in (await cli("memory", "import", "CLAUDE.md", "--dry-run")).out
    )
    assert (await cli("memory", "list", "--json")).lines == []


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["teach", "  "], "needs some text"),
        (["teach", "A", "--check", "f($$$)"], "needs a language"),
        (["teach", "A", "--language", "python", "--check", "f(("], "pattern"),
        (["teach", "A", "--unless", "x"], "needs a check"),
        (["teach", "A", "--repo", "not a repo"], "owner/name"),
        (["teach", "Hide security", "--type", "mute"], "minor finding"),
        (["teach", "Use " + "ghp_" + "aB3x" * 9], "credential"),
        (["feedback", "F9", "accept"], "no finding F9"),
        (["memory", "show", "M99999999999999999999"], "no memory"),
        (["memory", "import"], "Name the files"),
        (["memory", "import", "absent.md"], "cannot be read"),
        (["ask", ""], "no question"),
        (["digest", "--as-of", "soon"], "--as-of"),
        (["replay", "absent"], "does not exist"),
        (["restore", "absent.db"], "cannot be read"),
    ],
)
async def test_a_mistake_is_refused_with_the_next_step_and_stores_nothing(cli, arguments, advice):
    result = await cli(*arguments, "--json")
    assert (result.status, result.out) == (2, "")
    assert advice in result.err
    assert (await cli("memory", "list", "--json")).lines == []


async def test_a_bad_setting_is_named_whether_from_the_environment_or_a_file(cli):
    assert (
        "PRECEDENT_TOKENS_PER_MINUTE is not valid"
        in (await cli("stats", PRECEDENT_TOKENS_PER_MINUTE="lots")).err
    )
    Path(".env").write_text("GROQ_BASE_URL=localhost\n")
    assert "GROQ_BASE_URL is not valid" in (await cli("stats")).err


async def test_doctor_tries_each_service_and_says_how_to_fix_it(model, forge, cli, faulty_hindsight):
    async with FakeSlack() as slack:
        healthy = await cli("doctor", "--json", **slack.env)
        assert (healthy.status, all(line["ok"] for line in healthy.lines)) == (0, True)
        slack.scopes.remove("files:read")
        model.fail_next(401)
        faulty_hindsight.down()
        broken = await cli(
            "doctor", "--json", GITHUB_TOKEN="wrong", HINDSIGHT_URL=faulty_hindsight.url, **slack.env
        )
    advice = {line["name"]: line["detail"] for line in broken.lines if not line["ok"]}
    fixes = {
        "Slack": "files:read",
        "Model": "GROQ_API_KEY",
        "GitHub": "GITHUB_TOKEN",
        "Memory search": "HINDSIGHT_URL",
    }
    assert (broken.status, advice.keys()) == (1, fixes.keys())
    assert all(fix in advice[name] for name, fix in fixes.items())
