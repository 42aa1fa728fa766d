import json
from pathlib import Path

import pytest

from bot.diffs.read import read_diff
from bot.diffs.stored import dump_diff, load_diff
from bot.errors import Refused

INPUTS = Path(__file__).parent / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text(encoding="utf-8"))
READABLE = [name for name, case in EXPECTED.items() if case["outcome"] != "refuse"]


@pytest.mark.parametrize("name", READABLE)
def test_each_input_gives_its_files_and_anchors(name):
    case = EXPECTED[name]
    diff = read_diff((INPUTS / name).read_bytes(), name=name)
    reviewed = [file for file in diff.files if not file.skipped]

    assert sorted(file.path for file in diff.files if file.path) == sorted(case["files"])
    assert bool(reviewed) == (case["outcome"] != "nothing_to_review")
    assert not any(file.unreadable for file in diff.files)
    found = [(file, line) for file in reviewed for line in file.added() if "eval(" in line.text]
    assert [[file.path, line.number] for file, line in found] == case["eval_at"]
    assert all(file.language == "python" for file, _ in found)
    assert load_diff(dump_diff(diff)) == diff


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - READABLE))
def test_what_is_not_a_change_is_refused_with_a_next_step(name):
    with pytest.raises(Refused, match="Send "):
        read_diff((INPUTS / name).read_bytes(), name=name)
