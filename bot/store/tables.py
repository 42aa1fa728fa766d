"""The ledger's tables. Change them only together with a migration."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import JSON, DateTime, Dialect, TypeDecorator, UniqueConstraint
from sqlmodel import Field, SQLModel


class Moment(TypeDecorator[datetime]):
    """An aware time. SQLite keeps no zone, so both databases store UTC without one."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


# People quote these ids, so SQLite must never hand one out twice.
_NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


class StateRow(SQLModel, table=True):
    """Small named documents: the ledger's identity, channel settings, the token budget, heartbeats."""

    __tablename__ = "state"

    key: str = Field(primary_key=True)
    value: dict[str, Any] = Field(sa_type=JSON)


class MemoryRow(SQLModel, table=True):
    __tablename__ = "memory"
    __table_args__ = _NEVER_REUSE_IDS

    id: int = Field(default=None, primary_key=True)
    type: str
    text: str
    rationale: str | None = None
    repo: str | None = None
    paths: list[str] = Field(default_factory=list, sa_type=JSON)
    language: str | None = None
    conversation: str | None = None
    author: str
    source: str | None = None
    source_url: str | None = None
    kind: str | None = None
    rule: str | None = None
    check: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    finding_id: int | None = None
    """The finding that it was learned from."""
    import_key: str | None = Field(default=None, index=True)
    """The guidelines file that it follows."""
    synthetic: bool = False
    pinned: bool = False
    disabled: bool = False
    created_at: datetime = Field(sa_type=Moment)
    confirmed_at: datetime = Field(sa_type=Moment)
    snoozed_until: datetime | None = Field(default=None, sa_type=Moment)
    digested_at: datetime | None = Field(default=None, sa_type=Moment)
    forgotten_by: str | None = None
    """Set on a tombstone, whose text is gone."""
    hashes: list[str] = Field(default_factory=list, sa_type=JSON)
    """Salted hashes of every wording that it has had, so that an import cannot revive one."""

    version: int = 1
    indexed_version: int = 0
    revision: int = Field(default=0, index=True)
    """The ledger-wide count of memory changes when this row last changed. Caches refresh by it."""

    times_recalled: int = 0
    times_cited: int = 0
    # Evidence for the digest. A person's confirmation clears it.
    times_rejected: int = 0
    times_hidden: int = 0
    quiet_reviews: int = 0
    paths_gone: str | None = None


class HistoryRow(SQLModel, table=True):
    __tablename__ = "history"

    id: int = Field(default=None, primary_key=True)
    memory_id: int = Field(index=True)
    action: str
    person: str
    at: datetime = Field(sa_type=Moment)
    before: str | None = None
    after: str | None = None
