"""Bringing a ledger's schema up to date. Alembic is imported only when there is something to do."""

from collections.abc import Collection
from pathlib import Path

from sqlalchemy import Connection, inspect

from bot.errors import Refused
from bot.store import talk_tables as talk_tables  # Backups and copies take the tables that are imported.
from bot.store.tables import StateRow

MIGRATIONS = Path(__file__).with_name("migrations")


def is_ledger(tables: Collection[str]) -> bool:
    """Whether these tables are Precedent's. Other programs use Alembic too."""
    return all(name in tables for name in ("alembic_version", "state", "memory"))


def is_current(connection: Connection) -> bool:
    """Raises if a newer Precedent wrote this ledger."""
    if not inspect(connection).has_table("alembic_version"):
        return False
    found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    known = sorted(path.name.split("_")[0] for path in (MIGRATIONS / "versions").glob("*.py"))
    if found is not None and found not in known:
        raise Refused(
            f"This ledger was written by a newer Precedent (schema {found}) and was left untouched. "
            "Upgrade Precedent to open it."
        )
    return bool(found == known[-1])


def create(connection: Connection) -> None:
    """Today's tables, without the migrations' cost, for a ledger that will never be opened again."""
    StateRow.metadata.create_all(connection, checkfirst=False)


def upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
