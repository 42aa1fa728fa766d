"""Files that are not a whole ledger are named as such, left alone, and can be recovered from."""

import pickle
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from bot.errors import Refused
from bot.store import copying, schema
from bot.store.ledger import Damaged
from bot.store.opening import open_sqlite


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def other_database(script):
    def replace(path):
        path.unlink()
        run_sql(path, script)

    return replace


def rewritten(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


SEEN_ON_OPENING = {
    "no bytes": rewritten(lambda data: b""),
    "no schema": other_database("CREATE TABLE t (a); DROP TABLE t"),
    "unrelated": other_database("CREATE TABLE songs (title)"),
    "unrelated with alembic": other_database(
        "CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('ab12')"
    ),
    "cut at a page": rewritten(lambda data: data[:8192]),
    "last bytes lost": rewritten(lambda data: data[:-10]),
    "overwritten": rewritten(lambda data: b"x" * len(data)),
    "no identity": lambda path: run_sql(path, "DELETE FROM state"),
}
DAMAGE = SEEN_ON_OPENING | {
    "last page overwritten": rewritten(lambda data: data[:-4096] + b"x" * 4096),
    "table lost": lambda path: run_sql(path, "DROP TABLE verdict"),
    "garbled value": lambda path: run_sql(path, "INSERT INTO state VALUES ('k', '{oops')"),
}


def identity(path):
    with closing(open_sqlite(path)) as ledger:
        return ledger.identity


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home" / "ledger.db"


@pytest.fixture
def backup(path, tmp_path):
    with closing(open_sqlite(path)) as ledger:
        copying.back_up(ledger, tmp_path / "backup.db")
    return tmp_path / "backup.db"


@pytest.mark.parametrize("damage", DAMAGE)
def test_only_a_whole_backup_is_restored(path, backup, damage):
    DAMAGE[damage](backup)
    before = contents(path.parent), backup.read_bytes()
    with pytest.raises(Refused, match=r"backup\.db.*`precedent backup FILE`"):
        copying.restore_sqlite(path, backup)
    assert (contents(path.parent), backup.read_bytes()) == before


async def test_the_command_does_not_say_restored_of_an_unrelated_database(cli, tmp_path):
    run_sql(tmp_path / "songs.db", "CREATE TABLE songs (title)")
    result = await cli("restore", tmp_path / "songs.db")
    assert (result.status, "some other database, so nothing was restored" in result.err) == (2, True)


@pytest.mark.parametrize("damage", SEEN_ON_OPENING)
def test_a_damaged_ledger_is_left_as_it_is_and_points_to_restore(path, damage):
    identity(path)
    DAMAGE[damage](path)
    before = contents(path.parent)
    with pytest.raises(Damaged, match="precedent restore") as caught:
        open_sqlite(path)
    assert contents(path.parent) == before
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("damage", DAMAGE)
def test_restoring_over_a_damaged_ledger_keeps_the_damaged_file(path, backup, damage):
    original = identity(path)
    DAMAGE[damage](path)
    damaged = path.read_bytes()
    kept = copying.restore_sqlite(path, backup)
    assert (identity(path), kept.read_bytes(), path.stat().st_mode & 0o777) == (original, damaged, 0o600)


def test_a_damaged_ledger_is_not_backed_up_as_if_whole(path, tmp_path):
    identity(path)
    DAMAGE["last page overwritten"](path)
    with closing(open_sqlite(path)) as ledger, pytest.raises(Damaged, match="home"):
        copying.back_up(ledger, tmp_path / "backup.db")
    assert not (tmp_path / "backup.db").exists()


def test_an_emptied_ledger_of_the_first_release_is_noticed_and_its_log_kept(path):
    path.touch()
    path.with_name("search").mkdir()
    path.with_name("ledger.db-wal").write_bytes(b"the last writes")
    with pytest.raises(Damaged, match="is empty"):
        open_sqlite(path)
    assert path.with_name("ledger.db-wal").read_bytes() == b"the last writes"


def test_moving_a_damaged_ledger_away_starts_afresh(path):
    original = identity(path)
    path.rename(path.with_name("old.db"))
    assert identity(path) != original


def test_an_empty_file_in_an_unused_folder_is_a_new_install(path):
    path.touch()
    assert identity(path) == identity(path)


def test_a_first_start_that_dies_half_way_leaves_no_ledger_behind(path, monkeypatch):
    path.with_name("search").mkdir()
    upgrade = schema.upgrade

    def die(connection):
        upgrade(connection)
        assert not path.exists()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(schema, "upgrade", die)
        with pytest.raises(KeyboardInterrupt):
            open_sqlite(path)
    assert identity(path) == identity(path)


def test_first_starts_at_once_share_one_ledger(path):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(identity, [path] * 4))) == 1


async def test_an_emptied_ledger_stops_every_command_until_a_backup_is_restored(cli, path, tmp_path):
    await cli("teach", "Use UTC.")
    await cli("backup", tmp_path / "backup.db")
    path.write_bytes(b"")
    assert "is empty" in (await cli("teach", "Use cents.")).err
    assert "damaged-1.db" in (await cli("restore", tmp_path / "backup.db")).err
    assert "Use UTC." in (await cli("memory", "list")).out
