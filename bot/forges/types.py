"""What a forge gives, and what it is given."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from bot.diffs.types import Diff
from bot.forges.links import Link

Side = Literal["new", "old"]
PullState = Literal["open", "closed", "merged"]
StatusState = Literal["pending", "success", "skipped", "failure", "error"]
"""`skipped` passes, for a change that is not to be reviewed."""


@dataclass(frozen=True, slots=True)
class Change:
    diff: Diff
    repo: str
    """Its current name, which differs from the link's after a rename."""
    title: str
    description: str
    sha: str | None
    """The head commit, in full."""
    messages: tuple[str, ...] = ()
    """Of at most 100 commits, oldest first and redacted. Empty if the forge would not give them."""


class GitRemote(NamedTuple):
    url: str
    user: str
    token: str | None
    """An App's lasts at least five minutes: ask again for each fetch."""

    def __repr__(self) -> str:
        return f"GitRemote({self.url!r})"


@dataclass(frozen=True, slots=True)
class Account:
    id: str
    """Outlasts a change of name. Empty for a deleted account."""
    login: str
    is_bot: bool


@dataclass(frozen=True, slots=True)
class HostedRepo:
    forge: str
    name: str
    """Its current one, in lower case."""
    url: str
    private: bool
    """True also where only the organisation's members can see it."""
    default_branch: str
    head: str | None
    """None if it is empty, or the token may not read its code."""


@dataclass(frozen=True, slots=True)
class PullRequest:
    link: Link
    title: str
    author: Account
    state: PullState
    draft: bool
    labels: tuple[str, ...]
    from_fork: bool
    sha: str
    branch: str
    base_branch: str
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True, slots=True)
class Comment:
    """One to post on the diff. Without a place there, it goes into the review's body."""

    path: str | None
    line: int | None
    """The last one, of a range."""
    body: str
    """Markdown. Pass any untrusted part through `markdown.escape` first."""
    side: Side = "new"
    start_line: int | None = None
    replacement: str | None = None
    """The new text of those lines, as plain code. Empty deletes them."""


@dataclass(frozen=True, slots=True)
class PostedComment:
    """Anyone's. Its text and hunk are redacted, and otherwise untrusted."""

    id: str
    """Unique within the repository."""
    link: Link
    """Its pull request."""
    author: Account
    body: str
    url: str
    created_at: datetime
    updated_at: datetime
    thread: str | None = None
    """What to reply to or resolve. None where the forge has no thread for it."""
    reply_to: str | None = None
    """The id of its thread's first comment, unless it is that one."""
    path: str | None = None
    line: int | None = None
    side: Side = "new"
    hunk: str = ""
    """Only `review_comments` is sure to give it."""
    acted_on: bool | None = None
    """Only in `review_comments`: see `ReviewThread.acted_on`."""


@dataclass(frozen=True, slots=True)
class PostedReview:
    url: str
    comments: tuple[PostedComment | None, ...]
    """In the order given. None for one that went into the review's body."""


@dataclass(frozen=True, slots=True)
class ReviewThread:
    id: str
    comments: tuple[PostedComment, ...]
    """Oldest first, and never empty."""
    resolved: bool
    resolved_by: Account | None
    outdated: bool
    """Its lines have changed since."""

    @property
    def acted_on(self) -> bool:
        return self.outdated or self.resolved


@dataclass(frozen=True, slots=True)
class News:
    """Store the cursors once it is dealt with. The same cursors give it again."""

    pulls: tuple[PullRequest, ...]
    comments: tuple[PostedComment, ...]
    """Both oldest first."""
    pulls_cursor: str
    comments_cursor: str
    fault: str | None = None
    """Why the comments could not be read. They will come with a later poll."""
    renamed: str | None = None
    """The repository's new name."""


@dataclass(frozen=True, slots=True)
class CommentPage:
    comments: tuple[PostedComment, ...]
    """It can be empty though more follow."""
    cursor: str | None
    """Where to go on, now or after a restart. None at the end."""


@dataclass(frozen=True, slots=True)
class MissingPermission:
    name: str
    """In the forge's own words."""
    purpose: str
    required: bool = True
