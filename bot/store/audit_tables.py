"""Audits in the ledger. Change these tables only together with a migration.

They hold no code, and no word of a memory: names and patterns are salted hashes.
"""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from bot.store.tables import Moment


class AuditRow(SQLModel, table=True):
    __tablename__ = "audit"

    id: int = Field(default=None, primary_key=True)
    repo: str = Field(index=True)
    at: datetime = Field(sa_type=Moment)
    sha: str | None = None
    violations: int


class EvidenceRow(SQLModel, table=True):
    """What the code said of one memory, from `at` until its next row."""

    __tablename__ = "audit_evidence"

    id: int = Field(default=None, primary_key=True)
    memory_id: int = Field(index=True)
    repo: str
    at: datetime = Field(sa_type=Moment)
    check: str | None = None
    """The check and scope that were counted. Counts compare only while this stays the same."""
    violations: int = 0
    missing: list[str] = Field(default_factory=list, sa_type=JSON)
    is_preview: bool = False
    """Counted for a check that was on offer, and may never have been saved."""


class AuditCacheRow(SQLModel, table=True):
    """What the last audit of one copy of a repository read."""

    __tablename__ = "audit_cache"

    repo: str = Field(primary_key=True)
    place: str = Field(primary_key=True)
    content: dict[str, Any] = Field(sa_type=JSON)


class SampleRow(SQLModel, table=True):
    """The places where a model last read one repository against a rule that has no check."""

    __tablename__ = "audit_sample"

    memory_id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    repo: str = Field(primary_key=True)
    at: datetime = Field(sa_type=Moment)
    basis: str
    """A hash of the rule's words and scope. The row says nothing of any others."""
    is_about_changes: bool = False
    """The rule speaks of how a change is made, which code as it stands does not show."""
    places: dict[str, list[int]] = Field(default_factory=dict, sa_type=JSON)
    """By a hash of all that the model was shown of a place, the offsets of the lines that break the rule."""
    examples: list[str] = Field(default_factory=list, sa_type=JSON)
    """The first few of those, as `path:line`."""
