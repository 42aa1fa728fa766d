"""What every forge can do.

Each method raises `Refused` when trying again will not help, and `Unavailable` when it may (`RateLimited`
says when). After `Unavailable` a new comment may exist all the same: look for its marker in `own_comments`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from bot.errors import PrecedentError
from bot.forges.api import Api, Json, id_at
from bot.forges.links import Link, pull_link
from bot.forges.polling import Recent, Watermark, dump_marks, load_marks, recent
from bot.forges.transport import ApiCall
from bot.forges.types import (
    Account,
    Change,
    Comment,
    CommentPage,
    GitRemote,
    HostedRepo,
    MissingPermission,
    News,
    PostedComment,
    PostedReview,
    PullRequest,
    ReviewThread,
    StatusState,
)


class Forge(ABC):
    name: ClassVar[str]
    """Its package's."""
    api: Api

    _RECENT_PULLS: ClassVar[str]
    """The query that lists all of a repository's pull requests, the last to change first."""
    _OPEN_PULLS: ClassVar[str]
    _NUMBER: ClassVar[str] = "number"
    """The field of a listed pull request that holds it."""
    _ACTIVITY: ClassVar[tuple[str, ...]]
    """The fields of which one changes when somebody comments."""
    _GRAIN: ClassVar[int] = 1
    """Seconds. A comment this soon after another update may not move `updated_at`."""
    _COMMENT_LISTS: ClassVar[int] = 0
    """How many marks `_listed_comments` needs."""

    def pull_link(self, repo: str, number: int) -> Link:
        return pull_link(self.name, next(iter(self.api.service.sites), ""), repo, number)

    async def poll(self, repo: str, pulls_cursor: str | None, comments_cursor: str | None) -> News:
        """The pull requests that changed in any way, as they are now, and their new comments, ours included.

        With no cursors it gives all that are open, and no comments. A comment can come again under its id,
        edited or not. Resolving a thread shows only in `threads`.
        """
        [pulls_mark] = load_marks(pulls_cursor, 1)
        *lists, activity, comments_mark = marks = load_marks(comments_cursor, self._COMMENT_LISTS + 2)
        # To see a pull request again does no harm.
        pulls_mark.since = activity.since = 0
        is_first, path = activity.newest is None, self._pulls_path(repo)
        latest = await recent(
            self.api, f"{path}?{self._RECENT_PULLS}", repo, pulls_mark, activity, grain=self._GRAIN
        )
        typed = {id_at(e, "id"): await self._listed_pull(repo, e) for e in latest.entries}
        pulls = [typed[id_at(e, "id")] for e in latest.new_to(pulls_mark, lambda e: typed[id_at(e, "id")])]
        if not pulls_cursor:
            pulls = await self.open_pulls(repo)
        name = (await self.repository(repo)).name if latest.was_redirected else repo
        news = News(
            tuple(pulls),
            (),
            dump_marks(pulls_mark),
            comments_cursor or "",
            renamed=name if name != repo else None,
        )
        try:
            listed = await self._listed_comments(repo, lists)
            unlisted = await self._new_comments(repo, latest, activity, comments_mark)
        except PrecedentError as error:
            if not comments_cursor:
                raise
            return replace(news, fault=str(error))
        comments = [*(listed if comments_cursor else ()), *(() if is_first else unlisted)]
        comments.sort(key=lambda comment: comment.created_at)
        return replace(news, comments=tuple(comments), comments_cursor=dump_marks(*marks))

    async def open_pulls(self, repo: str) -> list[PullRequest]:
        entries = await self.api.all(f"{self._pulls_path(repo)}?{self._OPEN_PULLS}", repo)
        return [await self._listed_pull(repo, entry) for entry in entries]

    async def _new_comments(
        self, repo: str, latest: Recent, activity: Watermark, mark: Watermark
    ) -> list[PostedComment]:
        """Those that no list of the whole repository has, from each pull request that has changed."""
        found = []
        mark.newest = activity.newest if mark.newest is None else mark.newest
        changed = latest.new_to(activity, lambda e: [latest.is_settled(e), *map(e.get, self._ACTIVITY)])
        unsettled = [
            entry for entry in latest.entries if not latest.is_settled(entry) and entry not in changed
        ]
        for entry in [*changed, *unsettled]:
            for comment in await self._unlisted_comments(self._link_to(repo, entry), entry):
                if mark.is_new(comment.id, comment.updated_at.timestamp(), comment.body):
                    found.append(comment)
        mark.advance()
        return found

    def _link_to(self, repo: str, entry: Json) -> Link:
        return self.pull_link(repo, int(id_at(entry, self._NUMBER) or 0))

    async def _listed_pull(self, repo: str, entry: Json) -> PullRequest:
        return await self._pull_request(self._link_to(repo, entry), entry)

    async def pull_request(self, link: Link) -> PullRequest:
        entry = await self.api.get(f"{self._pulls_path(link.repo)}/{link.ref}", link.label)
        return await self._pull_request(link, entry)

    async def _listed_comments(self, repo: str, marks: Sequence[Watermark]) -> list[PostedComment]:
        """What is new in the lists that cover the whole repository, where there are any."""
        return []

    @abstractmethod
    async def _unlisted_comments(self, link: Link, entry: Json) -> list[PostedComment]: ...

    @abstractmethod
    def _pulls_path(self, repo: str) -> str: ...

    @abstractmethod
    async def _pull_request(self, link: Link, entry: Json) -> PullRequest: ...

    @abstractmethod
    async def repository(self, repo: str) -> HostedRepo: ...

    @abstractmethod
    async def git_remote(self, repo: str) -> GitRemote: ...

    @abstractmethod
    async def list_paths(self, repo: str) -> list[str] | None:
        """The files on the default branch, or None if the forge cuts the list short."""

    @abstractmethod
    async def identity(self, repo: str) -> Account:
        """Whose name our comments carry there. With a personal token, that is also a person's."""

    @abstractmethod
    async def can_write(self, repo: str, account: Account) -> bool:
        """Whether they may push there now."""

    async def check_token(self) -> None:
        reply = await self.api.send(ApiCall("/user", patient=False))
        if reply.status == 404:
            raise self.api.not_an_api()
        self.api.json(reply, "the token's account", dict)

    @abstractmethod
    async def missing_permissions(self, repo: str) -> list[MissingPermission]:
        """Changes nothing on the forge."""

    @abstractmethod
    async def fetch(self, link: Link) -> Change: ...

    @abstractmethod
    async def threads(self, link: Link) -> list[ReviewThread]:
        """Those that can be resolved. It needs a token, and always costs quota."""

    @abstractmethod
    async def review_comments(self, repo: str, cursor: str | None) -> CommentPage:
        """Past comments on diffs, newest first (or by the age of their pull request)."""

    @abstractmethod
    async def comments(self, link: Link) -> list[PostedComment]:
        """Everyone's, the bodies of reviews included, oldest first."""

    async def own_comments(self, link: Link) -> list[PostedComment]:
        me = await self.identity(link.repo)
        return [comment for comment in await self.comments(link) if comment.author.id == me.id]

    @abstractmethod
    async def submit_review(
        self, link: Link, sha: str | None, body: str, comments: Sequence[Comment]
    ) -> PostedReview:
        """Comments on the diff as it was at `sha`. Any that the forge will not place go into the body.

        The body is posted last or with them, so a marker in it shows that all are there. If it is not found
        after a failure, the same call finishes the job and repeats no comment.
        """

    @abstractmethod
    async def add_comment(self, link: Link, body: str) -> PostedComment:
        """On the pull request as a whole."""

    @abstractmethod
    async def edit_comment(self, link: Link, comment_id: str, body: str) -> bool:
        """One from `add_comment` or `reply`, or on the diff. False if someone has deleted it."""

    @abstractmethod
    async def reply(self, link: Link, thread: str | None, body: str) -> PostedComment:
        """In that thread where possible, and otherwise on the pull request as a whole."""

    @abstractmethod
    async def resolve(self, link: Link, thread: str, resolved: bool = True) -> bool:
        """Or open it again. False if the forge or the token does not allow it, or the thread is gone."""

    @abstractmethod
    async def set_status(self, link: Link, sha: str, state: StatusState, description: str) -> bool:
        """Replaces our earlier status of that commit. False if it has no safe place, at least for now."""

    # Proposing a change. Until its pull request exists, any link to the repository says who will read it.

    @abstractmethod
    async def file_at(self, repo: str, ref: str, path: str) -> bytes | None: ...

    @abstractmethod
    async def start_branch(self, repo: str, branch: str, sha: str) -> None:
        """In place of any that has the name."""

    @abstractmethod
    async def commit_file(self, link: Link, branch: str, path: str, content: str, message: str) -> None: ...

    @abstractmethod
    async def open_pull(self, link: Link, branch: str, base: str, title: str, body: str) -> Link: ...

    @abstractmethod
    async def edit_pull(self, link: Link, body: str, close: bool = False) -> None: ...
