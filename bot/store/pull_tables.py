"""Watched pull requests in the ledger. Change these tables only together with a migration."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, false
from sqlmodel import Field, SQLModel

from bot.store.tables import Moment


class WatchRow(SQLModel, table=True):
    __tablename__ = "watch"

    repo: str = Field(primary_key=True)
    forge: str
    post: str
    """none, accepted or all"""
    channel: str | None = None
    conversation: str | None = None
    status: str = "off"
    """Whether to set a commit status: off, on, or the severity at which it fails."""
    daily_tokens: int | None = None
    added_by: str
    created_at: datetime = Field(sa_type=Moment)
    pulls_cursor: str
    comments_cursor: str
    error: str | None = None
    """Why the last poll failed."""
    memory_file: bool = Field(default=False, sa_column_kwargs={"server_default": false()})
    """Whether to keep a pull request open that brings the committed memory file up to date."""


class PullRow(SQLModel, table=True):
    __tablename__ = "pull"

    key: str = Field(primary_key=True)
    repo: str = Field(index=True)
    link: dict[str, Any] = Field(sa_type=JSON)
    state: str = Field(default="open", index=True)
    head: str | None = None
    """The last commit that a review was queued for, or that was there before the watch."""
    sha: str | None = None
    """Its head when it was last polled."""
    base: str | None = None
    title: str | None = None
    first_on_base: int | None = None
    """Reviews with a lower number were of another base branch, or another title."""
    unreviewed: str | None = None
    """Why no review is on its way for that head: closed, draft, bot, label or outsider."""
    faults: dict[str, str] = Field(
        default_factory=dict, sa_type=JSON, sa_column_kwargs={"server_default": "{}"}
    )
    """For each piece of work on it that is held up, why."""
    sync_at: datetime | None = Field(default=None, sa_type=Moment)
    """When to look at it again, though nothing may have happened."""
    pushes: int = 0
    """Counts the reviews queued, so that a waiting one can tell that it is superseded."""
    review_id: int | None = None
    subject: str = ""
    summary_id: str | None = None
    summary_hash: str = ""
    status_hash: str = ""
    threads: list[str] = Field(default_factory=list, sa_type=JSON)
    """Those that the bot has written in, other than a finding's."""
    verdicts: dict[str, int] = Field(default_factory=dict, sa_type=JSON)
    """By a finding's number, the last verdict that was passed on to the other surfaces."""


class PullCommentRow(SQLModel, table=True):
    """A group of findings that was posted on a watched pull request."""

    __tablename__ = "pull_comment"

    lead: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    pull: str = Field(index=True)
    url: str
    thread: str | None = None
    """None if it is only listed in a review's body."""
    shown: str = "open"
    """What its thread last said of it."""
    updates: int = 0
    resolved_by: str | None = None
    """Who dismissed it by resolving the thread."""
