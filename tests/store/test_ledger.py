import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from bot.errors import Refused, Unavailable
from bot.memory import editing
from bot.memory.drafts import Draft
from bot.review import records
from bot.store import retention, schema, state
from tests.harness.changes import printing
from tests.harness.office import ADA
from tests.harness.processes import run_command


async def test_the_migrations_build_exactly_the_tables_in_the_code(either_database, office):
    with office.ledger.transaction(write=False) as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.whole()) == []


async def test_writes_from_several_processes_take_turns(either_database, opening):
    def count_up(counter):
        counter["n"] = counter.get("n", 0) + 1

    offices = [await opening() for _ in range(3)]
    await asyncio.gather(*(office.ledger.write(state.update, "count", count_up) for office in offices * 20))
    assert await offices[0].ledger.read(state.get, "count") == {"n": 60}


async def test_commands_that_race_to_create_a_ledger_share_one(either_database, env):
    results = await asyncio.gather(
        *(run_command(env, "teach", f"Rule {word}.", "--json") for word in ("one", "two", "six"))
    )
    assert sorted(result.one["id"] for result in results) == ["M1", "M2", "M3"]


async def test_a_failed_write_leaves_nothing(either_database, office):
    def half(db):
        editing.create(db, Draft("Half."), ADA, office.clock.now())
        db.flush()
        raise Refused("No.")

    with pytest.raises(Refused):
        await office.ledger.write(half)
    assert await office.memories() == {}


async def test_a_full_disk_is_an_error_and_not_a_save(office):
    def on_a_full_disk(db):
        db.exec(text("PRAGMA max_page_count = 1"))
        for n in range(9):
            editing.create(db, Draft(f"{n} " * 1400), ADA, office.clock.now())

    with pytest.raises(Unavailable, match=r"disk is full.*nothing changed"):
        await office.ledger.write(on_a_full_disk)
    assert await office.memories() == {}


async def test_a_ledger_from_a_newer_version_is_refused_untouched(cli, env):
    await cli("teach", "Use UTC.")
    path = Path(env["PRECEDENT_HOME"]) / "ledger.db"
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = path.read_bytes()
    result = await cli("teach", "Use cents.")
    assert (result.status, "newer Precedent" in result.err, path.read_bytes()) == (2, True, before)


async def test_old_diffs_are_removed_and_their_findings_stay(either_database, office):
    old = await office.review(printing())
    office.clock.advance(days=29)
    new = await office.review(printing())
    office.clock.advance(days=2)
    await office.ledger.write(retention.expire, office.clock.now(), 30)
    assert [await office.ledger.read(records.has_diff, r.number) for r in (old, new)] == [
        False,
        True,
    ]
    assert (await office.accept(old.findings[0])).created.id == "M1"


async def test_an_install_moves_to_postgresql_and_back_through_backups(cli, new_database, tmp_path):
    await cli("review", "-", "--repo", "acme/pay", stdin=printing())
    await cli("feedback", "F1", "accept")
    before = [(await cli(*command)).lines for command in (("memory", "export"), ("stats", "--json"))]
    postgres, again = {"PRECEDENT_DATABASE_URL": new_database()}, {"PRECEDENT_HOME": str(tmp_path / "again")}

    assert (await cli("backup", "one.db")).status == 0
    assert (await cli("restore", "one.db", **postgres)).status == 0
    assert (await cli("backup", "two.db", **postgres)).status == 0
    assert (await cli("restore", "two.db", **again)).status == 0
    for place in (postgres, again):
        assert [
            (await cli(*command, **place)).lines for command in (("memory", "export"), ("stats", "--json"))
        ] == before
        review = (await cli("review", "-", "--repo", "acme/pay", "--json", stdin=printing(), **place)).one
        assert (review["id"], review["findings"][0]["id"], review["memory"]["cited"]) == ("R2", "F2", ["M1"])
        assert "already holds" in (await cli("restore", "one.db", **place)).err
    assert "already exists" in (await cli("backup", "one.db")).err
