"""What keeps `pytest -m "not slow"` quick: which tests are slow, and set-up that is paid for only once."""

import functools
import gc
import ssl
from types import CodeType
from unittest.mock import patch

import pytest
import typer.main
from sqlalchemy import Engine, create_engine, event, inspect

from bot.store import schema

_SLOW_FIXTURES = {"bot", "new_database"}
_SLOW_HELPERS = {"Bot", "run_command", "crash_and_count", "Emulator", "EmbeddedServer"}


def pytest_xdist_auto_num_workers(config):
    """Only the quick loop uses every core. Slow tests start processes of their own, which need the room."""
    return None if config.option.markexpr == "not slow" else 0


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _starts_a_process(item):
            item.add_marker(pytest.mark.slow)


def _starts_a_process(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return (
        parameters.get("either_database") == "postgresql"
        or not _SLOW_FIXTURES.isdisjoint(item.fixturenames)
        or not _SLOW_HELPERS.isdisjoint(_names(item.function.__code__))
    )


def _names(code):
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def pytest_collection_finish():
    """Otherwise every full collection walks all that was imported."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _migrations_run_once():
    """A new SQLite ledger gets a copy of what the migrations made. Any other goes through them."""
    upgrade = schema.upgrade

    @functools.cache
    def migrated():
        engine = create_engine("sqlite://")
        with engine.begin() as connection:
            upgrade(connection)
            dump = list(connection.connection.driver_connection.iterdump())
        engine.dispose()
        return [statement for statement in dump if not statement.startswith(("BEGIN", "COMMIT"))]

    def copy_or_upgrade(connection):
        if connection.dialect.name != "sqlite" or inspect(connection).get_table_names():
            upgrade(connection)
        else:
            for statement in migrated():
                connection.exec_driver_sql(statement)

    with patch.object(schema, "upgrade", copy_or_upgrade):
        yield


@pytest.fixture(scope="session", autouse=True)
def _queries_compile_once():
    """SQLAlchemy caches a compiled query by engine and dialect, and each test has its own of both."""
    dialects, compiled = {}, {}

    def share(connection):
        if connection.dialect.name == "sqlite":
            connection.dialect = dialects.setdefault("sqlite", connection.dialect)
            connection.execution_options(compiled_cache=compiled)

    event.listen(Engine, "engine_connect", share)
    yield
    event.remove(Engine, "engine_connect", share)


@pytest.fixture(scope="session", autouse=True)
def _commands_build_once():
    """Typer's runner would read the signature of every command for each call."""
    with patch("typer.testing._get_command", functools.cache(typer.main.get_command)):
        yield


@pytest.fixture(scope="session", autouse=True)
def _certificates_load_once():
    """Each HTTP client would read the whole bundle again."""
    with patch.object(ssl, "create_default_context", functools.cache(ssl.create_default_context)):
        yield
