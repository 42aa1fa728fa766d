"""What an earlier release recorded of findings is kept."""

import sqlite3
from contextlib import closing
from pathlib import Path

from bot.review import fates
from bot.watch import outcomes
from tests.store.test_upgrades import load_into_postgres
from tests.store.write_ledger import LEDGERS

AT = "'2026-01-06 00:00:00.000000'"
RECORDED = f"""
UPDATE pull SET review_id = 5, gone = '{{"1": "fixed", "2": "replaced"}}';
INSERT INTO outcome VALUES (1, 'fixed', 'acme/pay', NULL, 'logging', '[]', {AT});
INSERT INTO outcome VALUES (8, 'fixed', 'acme/pay', NULL, 'security', '[]', {AT});
INSERT INTO outcome VALUES (6, 'ignored', 'acme/pay', NULL, 'other', '[]', {AT});
"""


async def test_fixes_and_outcomes_outlast_the_upgrade(env, either_database, opening):
    dump = (LEDGERS / "0.2.0.sql").read_text(encoding="utf-8") + RECORDED
    (home := Path(env["PRECEDENT_HOME"])).mkdir()
    if address := env.get("PRECEDENT_DATABASE_URL"):
        load_into_postgres(dump, address)
    else:
        with closing(sqlite3.connect(home / "ledger.db")) as ledger:
            ledger.executescript(dump)
    office = await opening()
    known = await office.ledger.read(fates.of_findings, [1, 2, 6, 8])
    assert [fate.in_code for fate in known] == ["fixed", "left", "ignored", "fixed"]
    merged = await office.ledger.read(outcomes.at_merges)
    assert [(each.outcome, each.at.day) for each in merged] == [("fixed", 6), ("ignored", 6), ("fixed", 6)]
