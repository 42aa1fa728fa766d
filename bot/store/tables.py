"""The ledger's tables. Change them only together with a migration."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import JSON, DateTime, Dialect, Index, TypeDecorator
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
    said_by: str | None = None
    """Whose words they are, when the author saved someone else's."""
    until: datetime | None = Field(default=None, sa_type=Moment)
    source: str | None = None
    source_url: str | None = None
    kind: str | None = None
    rule: str | None = None
    check: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    severity: str | None = None
    cues: list[str] | None = Field(default=None, sa_type=JSON(none_as_null=True))
    """None until they are written for its present words."""
    finding_id: int | None = None
    """The finding that it was learned from."""
    code: str | None = None
    import_key: str | None = Field(default=None, index=True)
    """The guidelines file that it follows."""
    import_hash: str | None = None
    """Its wording in that file, which a person's edit here does not change."""
    imported: bool | None = None
    cue_repos: dict[str, str] | None = Field(default=None, sa_type=JSON(none_as_null=True))
    """For each cue that was taken from code, that code's repository."""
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
    """Salted hashes of every wording that it has had, by which an import knows it, alive or forgotten."""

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


class ReviewRow(SQLModel, table=True):
    __tablename__ = "review"
    __table_args__ = _NEVER_REUSE_IDS

    id: int = Field(default=None, primary_key=True)
    status: str = "queued"
    error: str | None = None
    label: str
    title: str | None = None
    link: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    sha: str | None = None
    repo: str | None = None
    subject: str = Field(default="", index=True)
    """Shared by the reviews of one pull request, or of one paste, in one conversation."""
    previous_id: int | None = None
    requester: str
    channel: str | None = None
    conversation: str | None = None
    thread: str | None = Field(default=None, index=True)
    url: str | None = None
    voice: str
    use_memory: bool = True
    model: str | None = None
    risk: int = 0
    report: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    tokens: int = 0
    ceiling: int
    resume_at: datetime | None = Field(default=None, sa_type=Moment)
    published_url: str | None = None
    created_at: datetime = Field(sa_type=Moment, index=True)


class DiffRow(SQLModel, table=True):
    __tablename__ = "diff"

    review_id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    content: str
    description: str | None = None
    created_at: datetime = Field(sa_type=Moment, index=True)


class CachedReplyRow(SQLModel, table=True):
    """What the model said about a run of lines in a hunk, so that it is asked only once."""

    __tablename__ = "reading"

    id: int = Field(default=None, primary_key=True)
    subject: str = Field(index=True)
    review_id: int
    conditions: str
    """A hash of all that the model was shown about the hunk."""
    hunk: str
    start: int
    stop: int
    findings: list[dict[str, Any]] = Field(sa_type=JSON)
    dropped: int = 0
    shown: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    """The ids of the rules that it was read against, and what else a later review must compare."""
    created_at: datetime = Field(sa_type=Moment, index=True)


class FindingRow(SQLModel, table=True):
    """One sighting of a finding. Later reviews of the same subject add rows under the same number."""

    __tablename__ = "finding"
    __table_args__ = (Index("ix_finding_history", "topic", "repo"), _NEVER_REUSE_IDS)

    id: int = Field(default=None, primary_key=True)
    number: int = Field(index=True)
    lead: int = Field(index=True)
    """The number of the first finding in its group: one problem in many places."""
    first: bool = True
    review_id: int = Field(index=True)
    repo: str | None = None
    conversation: str | None = None
    path: str | None = None
    line: int | None = None
    language: str | None = None
    quote: str
    place: str
    near: str
    topic: str
    kind: str
    severity: str
    message: str
    suggestion: str | None = None
    lesson: str | None = None
    memory_ids: list[str] = Field(default_factory=list, sa_type=JSON)
    origin: str
    rule: str | None = None
    state: str
    muted_by: str | None = None
    dismissed_by: str | None = None
    restored: bool = False
    published: bool = False
    raised_before: int = 0
    accepted_before: int = 0
    side: str = Field(default="new", sa_column_kwargs={"server_default": "new"})
    end_line: int | None = None
    confidence: float | None = None
    replacement: str | None = None
    waiver: str | None = None
    secret: str | None = None
    part: str | None = None


class VerdictRow(SQLModel, table=True):
    """A person's verdict on one finding. A click on a group writes a row for each of its findings."""

    __tablename__ = "verdict"
    __table_args__ = (Index("ix_verdict_mute", "kind", "repo"), _NEVER_REUSE_IDS)

    id: int = Field(default=None, primary_key=True)
    finding: int = Field(index=True)
    click: int = Field(index=True)
    """The number of the finding that was clicked. Only that finding's row holds the effects."""
    person_id: str
    person: str
    verdict: str
    reason: str | None = None
    note: str | None = None
    repo: str | None = None
    kind: str
    conversation: str | None = None
    at: datetime = Field(sa_type=Moment)
    created: int | None = Field(default=None, index=True)
    confirmed: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    """For each memory that it confirmed, what an undo puts back."""
    against: list[str] = Field(default_factory=list, sa_type=JSON)
    mute: int | None = None
    reach: str = Field(default="place", sa_column_kwargs={"server_default": "place"})


class MoveRow(SQLModel, table=True):
    """Something that happened to a finding, with the evidence. See `review/fates.py`."""

    __tablename__ = "move"

    id: int = Field(default=None, primary_key=True)
    finding: int = Field(index=True)
    event: str
    review_id: int
    at: datetime = Field(sa_type=Moment)
    sha: str | None = None
    path: str | None = None
    quote: str | None = None
    """The line of `path` that fixed it, after `+` if it was added or `-` if it was removed."""
    reason: str | None = None
    cause: int | None = None
    """The finding whose rejection holds for this one too."""
    witness: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    """What a later review needs to tell that this move still stands. See `review/followup.py`."""


class ProposalRow(SQLModel, table=True):
    """A rule that waits for a person. Once it is decided, only a salted hash of its words is left."""

    __tablename__ = "proposal"
    __table_args__ = _NEVER_REUSE_IDS
    id: int = Field(default=None, primary_key=True)
    key: str = Field(index=True)
    repo: str | None = None
    content: dict[str, Any] | None = Field(default=None, sa_type=JSON(none_as_null=True))
    proposer: str
    created_at: datetime = Field(sa_type=Moment)
    decided_by: str | None = None
    memory_id: int | None = None


class JobRow(SQLModel, table=True):
    """Work that must happen. Its key outlives its payload, so that a redelivery is recognised."""

    __tablename__ = "job"

    key: str = Field(primary_key=True)
    kind: str
    lane: str
    """Usually a person's id. Lanes share the workers fairly."""
    payload: dict[str, Any] = Field(sa_type=JSON)
    attempt: int = 0
    failures: int = 0
    steps: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    """The results of writes that a repeat of this job must not make again."""
    done: bool = Field(default=False, index=True)
    due_at: datetime = Field(sa_type=Moment)


class PostRow(SQLModel, table=True):
    """A Slack message that was posted, so that a repeated job edits it instead."""

    __tablename__ = "post"

    key: str = Field(primary_key=True)
    channel: str
    ts: str
