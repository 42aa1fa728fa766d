"""What users stored with a release opens, whole, in this version."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bot.diffs.stored import load_diff
from bot.feedback import deciding
from bot.memory.imports import plans
from bot.memory.imports.files import read_import
from bot.memory.records import Scope
from bot.review import records
from bot.slack.connection.payloads import Request
from bot.store import inbox
from tests.harness.changes import added, printing
from tests.store.write_ledger import GUIDELINES, LEDGERS, contents


def assert_holds(now, then):
    """Later versions may add fields."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert_holds(now[name], value)
    elif isinstance(then, list):
        for item, value in zip(now, then, strict=True):
            assert_holds(item, value)
    else:
        assert now == then


@pytest.fixture(params=sorted(path.stem for path in LEDGERS.glob("*.sql")))
def release(request, env):
    home = Path(env["PRECEDENT_HOME"])
    home.mkdir()
    with closing(sqlite3.connect(home / "ledger.db")) as ledger:
        ledger.executescript((LEDGERS / f"{request.param}.sql").read_text(encoding="utf-8"))
    return json.loads((LEDGERS / f"{request.param}.json").read_text())


async def test_a_released_ledger_opens_whole_and_goes_on_working(release, office):
    assert_holds(await office.ledger.read(contents, len(release["reviews"])), release)
    assert (
        load_diff((await office.ledger.read(records.stored_diff, 1)).content).files[0].path == "app/users.py"
    )
    assert (
        Request.model_validate((await office.ledger.read(inbox.load, "command:1", 0)).payload).text == "help"
    )

    review = await office.review(printing() + printing("scripts/b.py") + added("jobs/e.py", "sleep(2)"))
    assert [(f.memory_ids, f.muted_by) for f in review.findings] == [
        (("M3",), None),
        (("M1",), None),
        (("M1",), "M6"),
    ]
    for file in (GUIDELINES, read_import(b'{"text": "Forgotten."}', "old.jsonl", Scope())):
        assert (await office.change(plans.apply, file, restore=True)).changes == 0
    await office.change(deciding.undo, "F1")
    assert "M1" not in await office.memories()
