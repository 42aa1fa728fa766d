"""Copying a whole ledger between databases: for backups, restores and the move to PostgreSQL."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection, func, select

from bot.errors import Refused
from bot.store import schema
from bot.store.ledger import Damaged, Ledger, sqlite_url
from bot.store.opening import draft_beside, open_sqlite, replace_damaged

_BATCH = 200


def back_up(ledger: Ledger, path: Path) -> None:
    """Write one consistent snapshot as a SQLite file, whichever database the ledger is in."""
    if path.exists():
        raise Refused(f"{path} already exists. Name a new file.")
    ledger.verify()
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / "ledger.db"
        with closing(Ledger(sqlite_url(draft))) as backup:
            _copy(ledger, backup)
        draft.chmod(0o600)
        draft.rename(path)


def restore(ledger: Ledger, path: Path) -> None:
    with _open_backup(path) as backup:
        _copy(backup, ledger)


def restore_sqlite(target: Path, path: Path) -> Path | None:
    """Restore into the ledger file `target`. If that was damaged, return where it is now kept."""
    with _open_backup(path) as backup:
        try:
            with closing(open_sqlite(target)) as ledger:
                ledger.verify()
                _copy(backup, ledger)
        except Damaged:
            with draft_beside(target) as draft:
                with closing(Ledger(sqlite_url(draft))) as ledger:
                    _copy(backup, ledger)
                return replace_damaged(target, draft)
    return None


@contextmanager
def _open_backup(path: Path) -> Iterator[Ledger]:
    with path.open("rb") as file:
        header = file.read(16)
    if header != b"SQLite format 3\0":
        raise Refused(f"{path} is not a Precedent backup. Make one with `precedent backup FILE`.")
    if path.with_name(f"{path.name}-wal").exists():
        raise Refused(
            f"{path} is a ledger in use, so it may be incomplete. Restore from `precedent backup FILE`."
        )
    # An older backup is migrated as it opens, so open a copy.
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        copy = shutil.copyfile(path, Path(folder) / "ledger.db")
        try:
            backup = stack.enter_context(closing(Ledger(sqlite_url(copy), create=False)))
            backup.verify()
        except Damaged as error:
            raise Refused(
                f"{path} {error.fault}, so nothing was restored. "
                "Use a whole copy of a file that `precedent backup FILE` made."
            ) from error
        yield backup


def _copy(source: Ledger, target: Ledger) -> None:
    tables = schema.whole().tables
    with source.transaction(write=False) as reader, target.transaction(write=True) as writer:
        if any(
            writer.scalar(select(func.count()).select_from(tables[name])) for name in ("memory", "review")
        ):
            raise Refused(
                "This install already holds memories or reviews, so nothing was restored. "
                "Point PRECEDENT_HOME or PRECEDENT_DATABASE_URL at an empty one."
            )
        for table in tables.values():
            writer.execute(table.delete())
            for rows in (
                reader.execute(table.select().execution_options(yield_per=_BATCH)).mappings().partitions()
            ):
                writer.execute(table.insert(), [dict(row) for row in rows])
        # The copy may meet another Hindsight, or one that has moved on since.
        writer.execute(tables["memory"].update().values(indexed_version=0))
        if not target.is_sqlite:
            _advance_sequences(writer)


def _advance_sequences(connection: Connection) -> None:
    for name, table in schema.whole().tables.items():
        if "id" in table.columns:
            following = select(func.coalesce(func.max(table.c.id), 0) + 1).scalar_subquery()
            connection.execute(select(func.setval(func.pg_get_serial_sequence(name, "id"), following, False)))
