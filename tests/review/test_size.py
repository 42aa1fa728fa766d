"""Large changes and the model's limits. Unread code never looks clean."""

import asyncio
from collections import Counter

import pytest

from bot.kinds import VOICES
from bot.model.tokens import estimate_prompt
from bot.review import reviews
from bot.review.model_pass import prompt
from tests.fakes.clock import SimulatedClock
from tests.fakes.groq import FREE, PAID
from tests.harness.changes import added, changed, evaluating, filler, flagging, prompt_of, shown_lines


@pytest.fixture
async def free(model, opening):
    model.plan, model.clock = FREE, SimulatedClock()
    return await opening(model.clock, PRECEDENT_TOKENS_PER_MINUTE="8000")


def lines_read(model):
    return Counter((path, number) for request in model.answered for path, number, _ in shown_lines(request))


async def finish(office, review):
    while review.resume_at:
        await office.clock.sleep((review.resume_at - office.clock.now()).total_seconds())
        review = await reviews.run(office.services, review.number)
    return review


@pytest.mark.parametrize("voice", VOICES)
def test_the_fixed_prompt_with_its_schema_is_under_1200_tokens(voice):
    assert estimate_prompt(prompt.instructions(voice), prompt.message([], [], [], []), prompt.SCHEMA) < 1200


async def test_a_huge_hunk_is_split_and_every_line_is_read_once_riskiest_file_first(model, free):
    diff = (
        added("docs/notes.md", "Hello.")
        + added("lib/big.py", *filler(1200))
        + added("auth/login.py", "ok = check(user)")
    )
    review = await free.review(diff + added("yarn.lock", "left-pad@1") + added("vendor/x.py", "eval(x)"))
    assert review.status == "partial"
    assert review.resume_at is not None
    review = await finish(free, review)

    assert review.status == "complete"
    assert Counter(lines_read(model).values()) == {1: 1202}
    assert next(shown_lines(model.requests[0]))[0] == "auth/login.py"
    assert set(model.statuses) == {200}
    assert {file.path: file.read_by for file in review.report.files if file.skipped} == {
        "yarn.lock": None,
        "vendor/x.py": None,
    }


@pytest.mark.slow
async def test_32_reviews_at_once_all_finish_on_the_free_plan(model, free):
    model.reply = flagging("value_0 ")

    async def review(n):
        return await finish(free, await free.review(added(f"f{n}.py", *filler(60))))

    reviews = await asyncio.gather(*map(review, range(32)))
    assert [(r.status, len(r.findings)) for r in reviews] == [("complete", 1)] * 32
    assert model.statuses == [200] * 32


@pytest.mark.slow
async def test_processes_on_one_ledger_share_the_token_budget(either_database, model, free, opening):
    other = await opening(free.clock, PRECEDENT_TOKENS_PER_MINUTE="8000")

    async def review(office, n):
        return await finish(office, await office.review(added(f"f{n}.py", *filler(150))))

    await asyncio.gather(*(review(office, n) for n, office in enumerate([free, other] * 3)))
    assert model.statuses == [200] * 6
    assert free.clock.elapsed >= 60


async def test_the_daily_cap_gives_a_partial_review_at_once_that_finishes_later(model, free):
    model.fail_next(429, retry_after=7200)
    review = await free.review(evaluating())
    assert (review.status, [f.kind for f in review.findings]) == ("partial", ["security"])
    assert free.clock.elapsed < 120
    finished = await finish(free, review)
    assert (finished.status, finished.findings) == ("complete", review.findings)


async def test_a_higher_limit_is_learned_and_requests_run_side_by_side(model, free):
    model.plan, model.latency = PAID, 5
    review = await free.review("".join(added(f"f{n}.py", *filler(300)) for n in range(6)))
    assert review.status == "complete"
    assert model.most_at_once > 1


@pytest.mark.parametrize(
    ("fault", "details"),
    [(413, {"limit": 4000}), ("cut_off", {}), ("bad_json", {}), (429, {"retry_after": 20})],
)
async def test_a_passing_failure_loses_no_line(model, free, fault, details):
    model.fail_next(fault, **details)
    review = await finish(free, await free.review(added("a.py", *filler(200))))
    assert review.status == "complete"
    assert Counter(lines_read(model).values()) == {1: 200}


@pytest.mark.parametrize(
    ("fault", "advice"),
    [(401, "GROQ_API_KEY"), ("retired", "PRECEDENT_MODEL"), (500, "again"), ("cut_off", "cut off")],
)
async def test_a_lasting_failure_is_named_and_checks_still_cover_the_file(model, free, fault, advice):
    model.fail_next(fault, times=50)
    review = await free.review(evaluating())
    [file] = review.report.files
    assert (review.status, file.read_by, len(review.findings)) == ("partial", "checks", 1)
    assert advice in file.skipped


@pytest.mark.slow
async def test_files_past_the_ceiling_are_named_and_continue_reads_only_the_rest(model, opening):
    office = await opening(PRECEDENT_REVIEW_TOKENS="6000")
    model.reply = flagging("value_0 ", lesson="Name values well.")
    review = await office.review("".join(added(f"f{n}.py", *filler(100), "eval(x)") for n in range(6)))
    assert review.status == "partial"
    assert review.tokens <= 6000
    assert "ceiling" in review.report.files[-1].skipped
    assert sum(f.origin == "check" for f in review.findings) == 6

    first = {f.id for f in review.findings}
    await office.accept(next(f for f in review.findings if f.origin == "model"))
    for _ in range(6):
        review = await office.carry_on(review)
    assert (review.status, len(review.findings)) == ("complete", 12)
    assert first < {f.id for f in review.findings}
    assert Counter(lines_read(model).values()) == {1: 606}


async def test_a_line_too_long_for_any_request_is_owned_up_to(model, free):
    review = await free.review(added("a.py", "x = 1", "y = [" + "1, " * 20_000 + "]", "z = 2"))
    assert review.status == "partial"
    assert "too long" in review.report.files[0].skipped
    assert set(lines_read(model)) == {("a.py", 1), ("a.py", 3)}


async def test_without_a_model_a_language_with_no_checks_counts_as_unread(office):
    await office.teach("Keep functions short.")
    review = await office.review(
        added("a.rb", "puts 1") + added("b.py", "x = 1") + added("README.md", "Hello.")
    )
    assert review.status == "partial"
    assert [(file.read_by, file.unread) for file in review.report.files] == [
        (None, True),
        ("checks", False),
        ("checks", False),
    ]
    assert review.report.unchecked == ["M1"]


async def test_after_a_push_only_changed_hunks_go_to_the_model(model, forge, office):
    model.reply = flagging("tmp")
    base = filler(60)

    def push(top):
        after = [*top, *base[:50], "tmp = 1", *base[50:]]
        return forge.set_pull(
            "acme/pay",
            1,
            before={"a.py": "\n".join(base)},
            after={"a.py": "\n".join(after)},
            title="Tidy up",
            body="Because.",
        )

    url = push(["import os"])
    [before] = (await office.review(url)).findings
    assert 'Title: "Tidy up"\nDescription: "Because."' in prompt_of(model.requests[0])
    assert (await office.review(url)).findings[0].id == before.id
    assert len(model.requests) == 1

    [after] = (await office.review(push(["import os", "import sys"]))).findings
    assert (after.id, after.line, after.first) == (before.id, before.line + 1, False)
    assert [code for *_, code in shown_lines(model.requests[1])] == ["import os", "import sys"]

    await office.teach("Name things clearly.")
    await office.review(url)
    await office.review(url, voice="strict")
    assert ["tmp = 1" in prompt_of(request) for request in model.requests[2:]] == [True, True]


async def test_a_removal_alone_is_still_shown_to_the_model(model, office):
    await office.review(changed("a.py", ["check(user)", "pay(user)"], ["pay(user)"]))
    assert " - check(user)" in prompt_of(model.requests[0])
