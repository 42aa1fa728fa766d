"""What every forge can do.

Each method raises `Refused` when trying again will not help, and `Unavailable` when it may (`RateLimited`
says when). After `Unavailable` a new comment may exist all the same: look for its marker in `own_comments`.
"""

from collections.abc import Sequence
from typing import Protocol

from bot.forges.api import Api
from bot.forges.links import Link
from bot.forges.types import (
    Account,
    Change,
    Comment,
    CommentPage,
    GitRemote,
    HostedRepo,
    MissingPermission,
    Polled,
    PostedComment,
    PostedReview,
    PullRequest,
    ReviewThread,
    StatusState,
)


class Forge(Protocol):
    api: Api

    async def repository(self, repo: str) -> HostedRepo: ...

    async def git_remote(self, repo: str) -> GitRemote: ...

    async def list_paths(self, repo: str) -> list[str] | None:
        """The files on the default branch, or None if the forge cuts the list short."""

    async def identity(self, repo: str) -> Account:
        """Whose name our comments carry there. With a personal token, that is also a person's."""

    async def can_write(self, repo: str, account: Account) -> bool:
        """Whether they may push there now."""

    async def check_token(self) -> None: ...

    async def missing_permissions(self, repo: str) -> list[MissingPermission]:
        """Changes nothing on the forge."""

    def pull_link(self, repo: str, number: int) -> Link: ...

    async def fetch(self, link: Link) -> Change: ...

    async def pull_request(self, link: Link) -> PullRequest: ...

    async def poll_pulls(self, repo: str, cursor: str | None) -> Polled[PullRequest]:
        """Those that changed in any way since the cursor, as they are now. With none, all that are open."""

    async def poll_comments(self, repo: str, cursor: str | None) -> Polled[PostedComment]:
        """New comments on pull requests, ours included. With no cursor, none: it only marks the place.

        An edited comment can come again under its id. Resolving a thread shows only in `threads`.
        """

    async def threads(self, link: Link) -> list[ReviewThread]:
        """Those that can be resolved. It needs a token, and always costs quota."""

    async def review_comments(self, repo: str, cursor: str | None) -> CommentPage:
        """Past comments on diffs, newest first (on GitLab, by the age of the merge request)."""

    async def own_comments(self, link: Link) -> list[PostedComment]:
        """All that `identity` wrote there, the bodies of reviews included, oldest first."""

    async def submit_review(
        self, link: Link, sha: str | None, body: str, comments: Sequence[Comment]
    ) -> PostedReview:
        """Comments on the diff as it was at `sha`. Any that the forge will not place go into the body.

        The body is posted last or with them, so a marker in it shows that all are there. If it is not found
        after a failure, the same call finishes the job and repeats no comment.
        """

    async def add_comment(self, link: Link, body: str) -> PostedComment:
        """On the pull request as a whole."""

    async def edit_comment(self, link: Link, comment_id: str, body: str) -> bool:
        """One from `add_comment` or `reply`, or on the diff. False if someone has deleted it."""

    async def reply(self, link: Link, thread: str | None, body: str) -> PostedComment:
        """In that thread where possible, and otherwise on the pull request as a whole."""

    async def resolve(self, link: Link, thread: str, resolved: bool = True) -> bool:
        """Or open it again. False if the token may not, or the thread is gone."""

    async def set_status(self, link: Link, sha: str, state: StatusState, description: str) -> bool:
        """Replaces our earlier status of that commit. False if it has no safe place, at least for now."""
