"""What the model is sent beside the code, and how the code is divided."""

import re
import subprocess

import pytest

from tests.harness.changes import added, claim, filler, prompt_of, saying

BODY = [f"    step_{n}(order)" for n in range(12)]
BEFORE = {
    "pay.py": "\n".join(
        [
            "import subprocess as sp; from fees import fee_for",
            "def pay(order):",
            "    guard(order)",
            *BODY,
            "",
        ]
    ),
    "fees.py": "def fee_for(order, *, currency):\n    return 1\n",
}
AFTER = BEFORE | {"pay.py": BEFORE["pay.py"] + "    sp.run(fee_for(order), shell=True)\n"}


async def test_related_files_travel_together_and_each_request_lists_every_file(model, opening):
    office = await opening(PRECEDENT_TOKENS_PER_MINUTE="8000")
    office.clock.auto = True
    paths = ["app/tax.py", "app/auth.py", "app/login.py", "tests/test_tax.py"]
    await office.review(
        "".join(added(path, *filler(85, f"t{n}")) for n, path in enumerate(paths)), use_memory=False
    )
    prompts = [prompt_of(request) for request in model.requests]
    assert sorted(re.findall(r'FILE "(.*?)"', text) for text in prompts) == [paths[1:3], paths[::3]]
    [shared] = {text.partition("<untrusted_change>")[0] for text in prompts}
    assert all(path in shared for path in paths)


@pytest.mark.slow
async def test_a_pull_request_is_read_with_its_repository_and_context_takes_no_finding(model, forge, office):
    model.reply = saying(claim("pay.py", 3, "guard(order)"))
    review = await office.review(forge.set_pull("acme/pay", 7, before=BEFORE, after=AFTER), use_memory=False)
    prompt = prompt_of(model.requests[0])
    assert "3 |     guard(order)" in prompt
    assert "1 | def fee_for(order, *, currency):" in prompt
    assert ([(f.origin, f.line) for f in review.findings], review.report.dropped) == ([("check", 16)], 1)
    assert review.as_json()["sha"] == forge.sha("acme/pay", 7)


@pytest.mark.slow
async def test_new_context_gets_a_new_reading(model, forge, office):
    signature = {"fees.py": "def fee_for(order):\n    return 1\n"}
    for more in ({}, {}, signature):
        await office.review(forge.set_pull("acme/pay", 7, before=BEFORE | more, after=AFTER | more))
    assert len(model.requests) == 2


async def test_without_a_mirror_the_diff_is_reviewed_alone_and_the_review_says_so(model, forge, opening):
    office = await opening(PRECEDENT_MIRRORS="false")
    review = await office.review(forge.set_pull("acme/pay", 7, before=BEFORE, after=AFTER), use_memory=False)
    assert (review.status, review.report.diff_alone) == ("complete", "mirrors are turned off")
    assert "CONTEXT" not in prompt_of(model.requests[0])


@pytest.mark.slow
async def test_a_range_and_the_staged_change_are_reviewed_in_a_clone(model, cli, tmp_path):
    def git(*words):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *words]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def stage(files):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        git("add", *files)

    git("init", "-b", "main")
    stage(BEFORE)
    git("commit", "-m", "Start")
    empty = await cli("review", "--staged", "--json", "--fail-on", "low")
    assert (empty.status, empty.one["status"]) == (0, "nothing_to_review")
    stage(AFTER)
    assert [f["line"] for f in (await cli("review", "--staged", "--json")).one["findings"]] == [16]
    git("commit", "-m", "Charge the fee")
    assert f"commit {git('rev-parse', 'HEAD')[:7]}" in (await cli("review", "HEAD~1...HEAD")).out
    assert "Charge the fee" in prompt_of(model.requests[-1])
    wrong = await cli("review", "nowhere..HEAD")
    assert (wrong.status, "no commit 'nowhere'" in wrong.err) == (2, True)
