"""The only source of truth, on SQLite or PostgreSQL.

Queries are plain functions of a session. `Ledger.read` and `Ledger.write` run one off the event loop.
Writes take turns across all processes, so a write may read, decide and change with no further locks.
"""

import asyncio
import secrets
import sqlite3
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Engine, StaticPool, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, DatabaseError, DataError, IntegrityError, ProgrammingError
from sqlmodel import Session

from bot.errors import LedgerDown, Refused, Unavailable
from bot.store import schema, state

_P = ParamSpec("_P")
_T = TypeVar("_T")
_WRITE_LOCK = 0x70726563
_LOCK_SECONDS = 10
_SMALLEST_PAGE = 512
_UNREADABLE = ("no such table", "Could not decode", "unsupported file format")


Signal = Literal["memory", "job", "erased"]


class Damaged(Unavailable):
    """A SQLite file does not hold a whole ledger."""

    def __init__(self, path: str | None, fault: str) -> None:
        super().__init__(
            f"The ledger {path} {fault}, and was left as it is. Stop `precedent serve` and run "
            "`precedent restore BACKUP`, or move the file away to start with no memories."
        )
        self.path, self.fault = path, fault

    def __reduce__(self) -> tuple[object, ...]:
        # A durable workflow pickles what a step raises.
        return type(self), (self.path, self.fault)


def signal(db: Session, name: Signal) -> None:
    """Have this process react once the write is committed."""
    db.info["signals"].add(name)


def sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))


IN_MEMORY = URL.create("sqlite")
"""A ledger that starts empty, touches no disk and is gone when it is closed."""


def postgres_url(address: str) -> URL:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if url is None or not url.drivername.startswith("postgres"):
        raise Refused("PRECEDENT_DATABASE_URL must look like postgresql://user:password@host/database.")
    return url.set(drivername="postgresql+psycopg")


def _engine(url: URL) -> Engine:
    if url.drivername != "sqlite":
        return create_engine(
            url, pool_pre_ping=True, hide_parameters=True, connect_args={"connect_timeout": 5}
        )
    if url == IN_MEMORY:
        options = {"check_same_thread": False, "isolation_level": None}
        return create_engine(url, hide_parameters=True, poolclass=StaticPool, connect_args=options)
    engine = create_engine(url, hide_parameters=True, connect_args={"timeout": _LOCK_SECONDS})

    @event.listens_for(engine, "connect")
    def prepare(connection: sqlite3.Connection, _: Any) -> None:
        connection.isolation_level = None
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA secure_delete=ON")

    return engine


class Ledger:
    identity: str
    """Random, and fixed for the ledger's life. It names the Hindsight bank."""

    def __init__(self, url: URL, *, create: bool = True) -> None:
        """Open the ledger, migrating it first if need be. This blocks.

        Without `create`, a SQLite file must hold a ledger already.
        """
        self.url = url
        self.is_sqlite = url.drivername == "sqlite"
        self.listeners: dict[Signal, Callable[[], None]] = {}
        self._engine = _engine(url)
        self._writer = ThreadPoolExecutor(1, "ledger-write")
        # In memory there is one connection, so reads take their turn with writes.
        self._readers = self._writer if url == IN_MEMORY else ThreadPoolExecutor(3, "ledger-read")
        try:
            self._open(create)
        except BaseException:
            self.close()
            raise

    async def read(
        self, query: Callable[Concatenate[Session, _P], _T], /, *args: _P.args, **kwargs: _P.kwargs
    ) -> _T:
        return await asyncio.get_running_loop().run_in_executor(
            self._readers, self._run, False, lambda db: query(db, *args, **kwargs)
        )

    async def write(
        self, change: Callable[Concatenate[Session, _P], _T], /, *args: _P.args, **kwargs: _P.kwargs
    ) -> _T:
        """One transaction: on disk when this returns, and not at all if it raises."""
        signals: set[Signal] = set()

        def commit() -> _T:
            result = self._run(True, lambda db: change(db, *args, **kwargs), signals)
            if "erased" in signals and self.is_sqlite:
                # The write-ahead log still holds the erased text. The commit stands even if this fails.
                with suppress(Unavailable):
                    self._pragma("wal_checkpoint(TRUNCATE)")
            return result

        result = await asyncio.get_running_loop().run_in_executor(self._writer, commit)
        for name in signals & self.listeners.keys():
            self.listeners[name]()
        return result

    def verify(self) -> None:
        """Read all of a SQLite ledger, and raise `Damaged` if any of it is unsound. This blocks."""
        if not self.is_sqlite:
            return
        with self.transaction(write=False) as connection:
            if connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar() != "ok":
                raise Damaged(self.url.database, "is damaged")
            try:
                for table in schema.whole().tables.values():
                    deque(connection.execute(table.select()), maxlen=0)
            except ValueError as error:
                raise Damaged(self.url.database, "is damaged") from error

    def close(self) -> None:
        self._writer.shutdown()
        self._readers.shutdown()
        self._engine.dispose()

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Connection]:
        with self._explained(), self._engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            elif write:
                # A process that freezes inside a write must not hold up the others for ever.
                connection.exec_driver_sql(
                    f"SET LOCAL lock_timeout = '{_LOCK_SECONDS}s';"
                    "SET LOCAL idle_in_transaction_session_timeout = '30s';"
                    f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
                )
            else:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield connection

    def _open(self, create: bool) -> None:
        if self.is_sqlite:
            self._check_size(create)
        with self.transaction(write=False) as connection:
            if self.is_sqlite and not schema.is_ledger(tables := inspect(connection).get_table_names()):
                if tables:
                    raise Damaged(self.url.database, "holds some other database")
                if not create:
                    raise Damaged(self.url.database, "is empty")
            current = schema.is_current(connection)
        if not current:
            self._migrate()
        try:
            self.identity = self._run(False, lambda db: state.get(db, "ledger"))["identity"]
        except (KeyError, ValueError) as error:
            raise Damaged(self.url.database, "is damaged") from error

    def _check_size(self, create: bool) -> None:
        """SQLite would delete the log beside an empty file, and read the rest of a cut page as zeros."""
        path = Path(self.url.database or "")
        size = path.stat().st_size if path.is_file() else 0
        if size % _SMALLEST_PAGE:
            raise Damaged(self.url.database, "is damaged")
        if not (size or create):
            raise Damaged(self.url.database, "is empty")

    def _run(self, write: bool, work: Callable[[Session], _T], signals: set[Signal] | None = None) -> _T:
        with (
            self.transaction(write=write) as connection,
            Session(connection, info={"signals": signals}) as db,
        ):
            result = work(db)
            if write:
                db.flush()
            db.expunge_all()
            return result

    def _migrate(self) -> None:
        with self.transaction(write=True) as connection, Session(connection) as db:
            (schema.create if self.url == IN_MEMORY else schema.upgrade)(connection)
            if not state.get(db, "ledger"):
                state.put(db, "ledger", {"identity": secrets.token_hex(8), "salt": secrets.token_hex(16)})
                db.flush()
        if self.is_sqlite:
            self._pragma("journal_mode=WAL")

    def _pragma(self, pragma: str) -> None:
        with self._explained(), self._engine.connect() as connection:
            connection.exec_driver_sql(f"PRAGMA {pragma}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (IntegrityError, ProgrammingError, DataError):
            raise
        except DatabaseError as error:
            cause = str(error.orig).strip().split("\n")[0]
            code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or cause.startswith(_UNREADABLE):
                raise Damaged(self.url.database, "is damaged") from error
            remedy = (
                f"Check the disk space and what else is using {self.url.database}"
                if self.is_sqlite
                else "Check PostgreSQL and PRECEDENT_DATABASE_URL"
            )
            raise LedgerDown(
                f"The ledger failed ({cause}), so nothing changed. {remedy}, then try again."
            ) from error
