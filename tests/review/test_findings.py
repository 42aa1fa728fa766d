"""Removed code, doubt, fixes and waivers."""

import pytest

from bot.review import feedback
from bot.review.report import notes, outcome_words
from bot.upkeep.stats import statistics
from tests.harness.changes import added, changed, claim, prompt_of, saying

GUARDED = ["def refund(user, order):", "    require_owner(user, order)", "    gateway.refund(order)"]
SHARE = added("a.py", "def share(total, people):", "    each = total / len(people)", "    return each")
DIVIDES = "each = total / len(people)"


def removing(path, lines):
    body = "".join(f"-{line}\n" for line in lines)
    heading = f"diff --git a/{path} b/{path}\ndeleted file mode 100644\n--- a/{path}\n+++ /dev/null\n"
    return f"{heading}@@ -1,{len(lines)} +0,0 @@\n{body}"


@pytest.mark.parametrize("diff", [changed("a.py", GUARDED, GUARDED[::2]), removing("a.py", GUARDED)])
async def test_a_finding_can_sit_on_a_removed_line(model, office, diff):
    model.reply = saying(claim("a.py", 2, GUARDED[1], kind="auth", severity="critical", replacement="pass"))
    review = await office.review(diff, use_memory=False)
    [finding] = review.as_json()["findings"]
    assert (finding["side"], finding["line"], finding["replacement"], review.risk) == ("old", 2, None, 80)
    assert review.findings[0].where == "a.py:2 (removed)"


async def test_a_large_deleted_file_is_read_in_outline_and_the_review_says_so(model, office):
    lines = [line for n in range(30) for line in (f"def guard_{n}(user):", *[f"    check_{n}(user)"] * 40)]
    review = await office.review(removing("auth.py", lines), use_memory=False)
    [prompt] = map(prompt_of, model.requests)
    assert "1190 - def guard_29(user):" in prompt
    assert prompt.count("\n") < 80
    assert (review.status, "outline" in review.report.files[0].skipped) == ("complete", True)


async def test_doubted_findings_are_set_aside_unless_grave_or_citing(model, office):
    await office.teach("Name things clearly.")
    rated = [
        {"confidence": 0.59},
        {"confidence": 0.6},
        {"confidence": 0.9},
        {"confidence": 0.1, "severity": "high"},
        {"confidence": 0.1, "memory_ids": ["M1"]},
        {},
    ]
    model.reply = saying(*(claim("a.py", n, f"v{n} = 1", **more) for n, more in enumerate(rated, 1)))
    review = await office.review(added("a.py", *(f"v{n} = 1" for n in range(1, 7))))
    result = review.as_json()
    assert [[f["line"] for f in result[name]] for name in ("findings", "doubtful")] == [[4, 6, 3, 2, 5], [1]]
    assert "5 findings and 1 doubtful" in outcome_words(review)

    await office.accept(review.having("open")[2])
    await feedback.restore(office.caller(), review, result["doubtful"][0]["id"])
    bands = (await statistics(office.caller())).as_json()["by_confidence"]
    assert [(band["confidence"], band["findings"], band["acceptance"]) for band in bands] == [
        ("0.9-1.0", 1, "100%"), ("0.6-0.7", 1, None), ("0.5-0.6", 1, None), ("0.1-0.2", 2, None),
    ]  # fmt: skip


async def test_a_team_sets_its_own_floor(model, opening):
    model.reply = saying(claim("a.py", 2, DIVIDES, confidence=0.7))
    review = await (await opening(PRECEDENT_MIN_CONFIDENCE="0.8")).review(SHARE, use_memory=False)
    assert (len(review.having("doubtful")), review.risk) == (1, 0)


@pytest.mark.parametrize(
    ("quote", "replacement", "kept", "end"),
    [
        (DIVIDES, "    each = total / max(len(people), 1)", "    each = total / max(len(people), 1)", 2),
        (DIVIDES, "```python\nif people:\n    each = total\n```", "    if people:\n        each = total", 2),
        (
            f"{DIVIDES}\n    return each",
            "    return total / len(people)",
            "    return total / len(people)",
            3,
        ),
        (DIVIDES, "    each = total / max(len(people), 1", None, None),
        (DIVIDES, f"    {DIVIDES}", None, None),
        ("len(people)", "max(len(people), 1)", None, None),
        (f"{DIVIDES}\n    return invented", "    return 0", None, None),
        (DIVIDES, "    each = 0  # as M9 requires", None, None),
    ],
)
async def test_a_fix_is_kept_only_if_it_can_take_the_place_of_its_lines(
    model, office, quote, replacement, kept, end
):
    model.reply = saying(claim("a.py", 2, quote, replacement=replacement))
    [finding] = (await office.review(SHARE, use_memory=False)).findings
    assert (finding.line, finding.replacement, finding.end_line) == (2, kept, end)


async def test_a_waiver_mutes_a_minor_finding_and_never_a_serious_one(model, office):
    lines = ["print(rows)  # noqa: T201", "eval(code)  # precedent: ignore", "x = a[9]  # noqa", "print(1)"]
    model.reply = saying(claim("a.py", 3, lines[2], kind="bug", severity="medium", message="It has 9 items."))
    review = await office.review(added("a.py", *lines), use_memory=False)
    assert [(f.line, f.state, f.muted_by) for f in review.findings] == [
        (2, "open", None), (3, "open", None), (1, "muted", "waiver"), (4, "open", None),
    ]  # fmt: skip
    assert "waived by its author" in review.findings[0].remarks[0]


async def test_a_long_line_is_checked_or_else_makes_the_review_partial(office):
    long, huge = [
        await office.review(added("a.py", f"x = [eval(y), {'1, ' * size}]"), use_memory=False)
        for size in (1700, 9000)
    ]
    assert ([f.kind for f in long.findings], huge.status) == (["security"], "partial")


async def test_a_review_that_no_model_read_is_no_all_clear(office):
    review = await office.review(SHARE, use_memory=False)
    assert outcome_words(review) == "1 file pattern-checked · logic not read · 0 findings"
    assert "only pattern checks ran" in notes(review)[0]
    assert (review.as_json()["status"], review.as_json()["risk"]) == ("complete", 0)
