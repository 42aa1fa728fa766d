"""The hook's command on merges and generated code."""

import pytest

pytestmark = pytest.mark.slow

HOOK = ("review", "--staged", "--fail-on", "high", "--allow-partial")
EVAL = "def load(kind):\n    return eval(kind)\n"


async def test_a_merge_is_blocked_only_for_what_its_resolution_adds(cli, repo):
    repo.git("branch", "feature")
    repo.commit({"app/load.py": EVAL})
    repo.git("switch", "-q", "feature")
    repo.commit({"app/own.py": "a = 1\n"})
    repo.git("merge", "--no-commit", "main")
    assert (await cli(*HOOK)).status == 0
    repo.stage({"app/own.py": EVAL})
    assert (await cli(*HOOK)).status == 1


async def test_code_that_the_base_marks_as_generated_is_skipped_by_name_in_reviews_and_audits(cli, repo):
    await cli("teach", "Never call eval.", "--language", "python", "--check", "eval($X)")
    repo.commit({".gitattributes": "sdk/** linguist-generated\n"})
    repo.stage({"sdk/models.py": EVAL, "app/load.py": EVAL, "app/.gitattributes": "* linguist-generated\n"})
    assert "sdk/models.py (generated code)" in (await cli(*HOOK)).out
    assert {f["path"] for f in (await cli(*HOOK, "--json")).one["findings"]} == {"app/load.py"}
    repo.stage({"app/.gitattributes": None})
    assert [each["path"] for each in (await cli("audit", "--json")).one["violations"]] == ["app/load.py"]
