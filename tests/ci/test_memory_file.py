"""`memory export --for-commit` and `review --memory-file`."""

import json
from pathlib import Path

import pytest

from tests.harness.changes import RULES, added, printing, prompt_of
from tests.harness.office import inside
from tests.harness.processes import run_command

FILE = ".precedent/memory.jsonl"
CHECK = {"language": "python", "pattern": "float($X)"}
NO_FLOATS = json.dumps({"id": "M7", "text": "Use Decimal for money.", "language": "python", "check": CHECK})


async def test_an_export_to_commit_holds_one_repository_and_does_not_change_with_use(office, cli, repo):
    await office.teach("Timestamps are UTC, é.", source_url="https://acme.slack.com/archives/C1/p1")
    await office.teach("Use cents.", repo="acme/pay")
    await office.teach("Use tabs.", repo="acme/web")
    await office.teach("The merger is in May.", by=inside("D1"))
    await office.teach("No docstring nits.", "mute", kind="docstring")
    await office.teach("Old rule.")
    await cli("memory", "disable", "M6")
    before = await cli("memory", "export", "--for-commit")
    assert [line["id"] for line in before.lines] == ["M1", "M2"]
    assert "é" in before.out and not any(word in before.out for word in ("times_", "slack.com", "<U", "null"))
    await cli("review", "-", stdin=printing())
    await cli("memory", "keep", "M2")
    assert (await cli("memory", "export", "--for-commit")).out == before.out


async def test_an_export_to_commit_needs_a_repository_and_is_never_private(cli):
    assert "--repo" in (await cli("memory", "export", "--for-commit")).err
    private = await cli("memory", "export", "--for-commit", "--repo", "a/b", "--include-private")
    assert (private.status, private.out) == (2, "")


@pytest.mark.parametrize("how", ["--for-commit", "--include-private"])
async def test_a_file_gives_the_review_that_the_ledger_gives_and_leaves_nothing(
    office, cli, repo, tmp_path, how
):
    await office.teach("The merger is in May.", by=inside("D1"))
    await cli("teach", "Prefer Fraction to float.", "--language", "python", "--check", "float($X)")
    await office.teach("Floats are fine in plots.", "exception", paths=["plots/**"], rule="M2")
    await office.teach("No logging nits.", "mute", repo="acme/pay", kind="logging")
    Path("m.jsonl").write_text((await cli("memory", "export", how)).out)
    diff = added("a.py", "x = float(y)") + added("plots/b.py", "x = float(y)") + printing()

    def gist(review):
        hidden = sorted((f["path"], f["muted_by"]) for f in review["muted"])
        return (
            [(f["path"], f["memory_ids"]) for f in review["findings"]],
            hidden,
            review["memory"]["in_scope"],
        )

    nowhere = {
        "PRECEDENT_HOME": str(tmp_path / "unused"),
        "PRECEDENT_DATABASE_URL": "not a database",
        "HINDSIGHT_URL": "",
    }
    review = (await cli("review", "-", "--json", "--memory-file", "m.jsonl", stdin=diff, **nowhere)).one
    assert gist(review) == ([("a.py", ["M2"])], [("app/users.py", "M4"), ("plots/b.py", "M3")], 2)
    assert gist(review) == gist((await cli("review", "-", "--json", stdin=diff)).one)
    assert review["memory"]["state"] == "on" and not (tmp_path / "unused").exists()


async def test_the_file_takes_the_place_of_the_ledger_and_is_ranked_by_words(model, cli):
    await cli("teach", "Only the ledger knows this.")
    Path("m.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in RULES))
    diff = added("a.py", "thumbnail = make_thumbnails(image)")
    result = await cli("review", "-", "--json", "--memory-file", "m.jsonl", stdin=diff)
    assert result.one["memory"]["recalled"][0] == "M11"
    assert RULES[10] in prompt_of(model.requests[0]) and "Only the ledger" not in prompt_of(model.requests[0])


async def test_a_review_that_is_not_recorded_offers_no_feedback(cli):
    Path("m.jsonl").write_text("")
    result = await cli("review", "-", "--memory-file", "m.jsonl", stdin=printing())
    assert "nothing stored" in result.out and "feedback" not in result.out and "Accept" not in result.out


@pytest.mark.parametrize(
    ("content", "advice"),
    [(NO_FLOATS + "\n<<<<<<< HEAD\n", "Line 2"), (f"{NO_FLOATS}\n{NO_FLOATS}", "M7"), ("[{}]", "JSON array")],
)
async def test_a_damaged_file_is_refused_and_never_half_used(cli, content, advice):
    Path("m.jsonl").write_text(content)
    result = await cli("review", "-", "--memory-file", "m.jsonl", stdin=printing())
    assert (result.status, result.out) == (2, "") and advice in result.err


async def test_a_change_cannot_edit_the_rules_or_the_settings_of_its_own_review(cli, repo, monkeypatch):
    base = repo.commit({FILE: NO_FLOATS})
    repo.commit({FILE: "", ".env": "PRECEDENT_VOICE=broken\n", "app/a.py": "x = float(y)\n"})
    options = (f"{base}...HEAD", "--json", "--memory-from", base, "--memory-file")
    assert (await cli("review", *options, FILE)).one["memory"]["cited"] == ["M7"]
    monkeypatch.chdir("app")
    assert (await cli("review", *options, f"../{FILE}")).one["memory"]["cited"] == ["M7"]


async def test_a_file_that_the_base_lacks_means_no_memory_and_the_report_says_so(cli, repo):
    repo.commit({FILE: NO_FLOATS, "a.py": "x = float(y)\n"})
    options = ("review", "HEAD~..HEAD", "--memory-file", FILE, "--format", "github", "--memory-from")
    result = await cli(*options, "HEAD~")
    assert result.status == 0 and "M7" not in result.out
    assert "uses no team memory" in result.out and "uses no team memory" in result.err
    for unknown in ("nope", ""):
        assert (await cli(*options, unknown)).status == 2


async def test_a_fork_is_told_that_the_rules_are_for_another_repository(cli, repo):
    Path("m.jsonl").write_text(json.dumps({"text": "Use cents.", "repo": "upstream/pay"}))
    result = await cli("review", "-", "--memory-file", "m.jsonl", stdin=printing())
    assert "rules for upstream/pay, and none for acme/pay" in result.err


@pytest.mark.parametrize("staged", [False, True])
async def test_the_hook_loads_no_database_where_it_has_nothing_to_record(env, repo, staged):
    Path("m.jsonl").write_text(NO_FLOATS)
    if staged:
        Path("pay.py").write_text("x = float(y)\n")
        repo.git("add", "pay.py")
    options = ["--memory-file", "m.jsonl"] if staged else []
    profiled = env | {"PYTHONPROFILEIMPORTTIME": "1"}
    run = await run_command(profiled, "review", "--staged", "--json", *options, cwd=repo.folder)
    assert run.one["status"] == ("complete" if staged else "nothing_to_review")
    assert [finding["memory_ids"] for finding in run.one["findings"]] == [["M7"]] * staged
    assert "bot.cli.display" in run.err and "sqlalchemy" not in run.err and "markdown_it" not in run.err
    assert not list(Path(env["PRECEDENT_HOME"]).glob("*.db"))
