"""Bringing a ledger's schema up to date. Alembic is imported only when there is something to do."""

from collections.abc import Collection
from pathlib import Path

from sqlalchemy import Connection, MetaData, inspect

from bot.errors import Refused
from bot.store.tables import StateRow

MIGRATIONS = Path(__file__).with_name("migrations")


def whole() -> MetaData:
    """Every table. A command otherwise defines only those that it uses, since each takes milliseconds."""
    from bot.store import audit_tables, pull_tables, spend_tables, talk_tables  # noqa: F401

    return StateRow.metadata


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
    whole().create_all(connection, checkfirst=False)


def upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
