import json
from collections import Counter

import pytest

from bot.checks.builtin import builtin_matches
from bot.diffs.read import read_diff
from bot.kinds import KINDS
from tests.outside import ROOT


@pytest.mark.parametrize(
    ("name", "path", "rules"),
    [
        ("users", "app/users.py", ["python-print", "python-sql-string"]),
        ("orders", "app/orders.py", ["python-print"]),
        ("payments", "payments/retry.py", ["python-http-timeout"]),
    ],
)
def test_each_sample_diff_has_exactly_the_findings_that_the_demo_needs(name, path, rules):
    [file] = read_diff((ROOT / "seeds/diffs" / f"{name}.diff").read_bytes()).files
    assert file.path == path
    assert [rule.id for rule, _ in builtin_matches(file)] == rules


def test_starter_memories_cover_each_source_and_are_all_marked_synthetic():
    rows = [json.loads(line) for line in (ROOT / "seeds/memories.jsonl").read_text().splitlines()]
    assert all(row["synthetic"] is True and row["kind"] in KINDS for row in rows)
    assert Counter((row["source"], row["type"]) for row in rows) == {
        ("Starter: past review comment", "convention"): 12,
        ("Starter: incident", "incident"): 5,
        ("Starter: convention", "convention"): 3,
        ("Starter: preference", "preference"): 3,
    }
