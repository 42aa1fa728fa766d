"""What happens on Gitea's pull requests: their states, comments and threads.

Gitea has no threads. It has conversations: the comments of one review on one line. An answer that is typed
there joins it, but the API can only start a new one. So our answers name their thread in a marker, and a
thread is a conversation with those that continue it.
"""

import re
from dataclasses import dataclass, replace

from bot.forges.api import Json, id_at, number_at, objects, text_at, time_at
from bot.forges.common import pull_path
from bot.forges.gitea.access import account
from bot.forges.gitea.changes import DiffLines, GiteaChanges
from bot.forges.links import Link
from bot.forges.markdown import has_marker, marker, redacted
from bot.forges.polling import older_page
from bot.forges.types import Account, CommentPage, PostedComment, PullRequest, ReviewThread
from bot.redact import redact

COMMENT = "issuecomment-"
_ANSWERS = re.compile(r"\s*<!-- precedent:answers:(\d+) -->")
_PULLS_A_PAGE = 20


@dataclass(slots=True)
class Thread:
    comments: list[PostedComment]
    code: str
    """The text of its line, when it began."""
    sha: str
    """The head at that time."""
    resolved_by: Account | None = None

    @property
    def first(self) -> PostedComment:
        return self.comments[0]

    def line_in(self, lines: DiffLines) -> int | None:
        """Where its line is now. None if it has changed."""
        return lines.find(self.first.path, self.first.side, self.code, self.first.line or 0)


def answering(thread: str) -> str:
    return marker(f"answers:{thread}")


class GiteaPulls(GiteaChanges):
    _RECENT_PULLS = "state=all&sort=recentupdate"
    _OPEN_PULLS = "state=open&sort=oldest"
    _ACTIVITY = ("updated_at", "comments", "review_comments")

    async def threads(self, link: Link) -> list[ReviewThread]:
        threads = await self._threads(link, await self._reviews(link))
        head = await self._diffed_commit(link) if threads else ""
        lines = await self._lines(link) if any(thread.sha != head for thread in threads) else None
        return [
            ReviewThread(
                id=thread.first.thread or "",
                comments=tuple(thread.comments),
                resolved=bool(thread.resolved_by),
                resolved_by=thread.resolved_by,
                outdated=bool(lines and thread.sha != head and not thread.line_in(lines)),
            )
            for thread in threads
        ]

    async def resolve(self, link: Link, thread: str, resolved: bool = True) -> bool:
        """Only its web page can."""
        return False

    async def review_comments(self, repo: str, cursor: str | None) -> CommentPage:
        path = f"{self._pulls_path(repo)}?state=all"
        entries, following = await older_page(self.api, path, repo, cursor, _PULLS_A_PAGE)
        comments: list[PostedComment] = []
        for entry in entries:
            threads = await self.threads(self._link_to(repo, entry))
            judged = (replace(c, acted_on=thread.acted_on) for thread in threads for c in thread.comments)
            comments += sorted(judged, key=_order, reverse=True)
        return CommentPage(tuple(comments), following)

    async def _pull_request(self, link: Link, entry: Json) -> PullRequest:
        # With AGit, anyone who can read the repository opens a pull request that has no branch.
        has_no_branch = text_at(entry, "head", "ref").startswith("refs/pull/")
        return PullRequest(
            link=link,
            title=redact(text_at(entry, "title")).strip(),
            author=account(entry.get("user")),
            state="merged" if entry.get("merged") else "open" if entry.get("state") == "open" else "closed",
            draft=bool(entry.get("draft")),
            labels=tuple(text_at(label, "name") for label in objects(entry.get("labels"))),
            from_fork=has_no_branch or id_at(entry, "head", "repo_id") != id_at(entry, "base", "repo_id"),
            sha=text_at(entry, "head", "sha"),
            branch=text_at(entry, "head", "ref"),
            base_branch=text_at(entry, "base", "ref"),
            created_at=time_at(entry, "created_at"),
            updated_at=time_at(entry, "updated_at"),
        )

    async def _unlisted_comments(self, link: Link, entry: Json) -> list[PostedComment]:
        return await self.comments(link)

    async def comments(self, link: Link) -> list[PostedComment]:
        reviews = await self._reviews(link)
        on_the_whole = await self.api.first_page(f"/repos/{link.repo}/issues/{link.ref}/comments", link.label)
        found = [comment(link, each) for each in on_the_whole]
        found += [summary(link, review) for review in _submitted(reviews) if review.get("body")]
        found += [each for thread in await self._threads(link, reviews) for each in thread.comments]
        return sorted(found, key=_order)

    async def _reviews(self, link: Link) -> list[Json]:
        return await self.api.all(f"{pull_path(link)}/reviews", link.label)

    async def _entries_of(self, link: Link, review: Json) -> list[Json]:
        path = f"{pull_path(link)}/reviews/{id_at(review, 'id')}/comments"
        return await self.api.first_page(path, link.label) if review.get("comments_count") else []

    async def _threads(self, link: Link, reviews: list[Json]) -> list[Thread]:
        said = [(e, review) for review in _submitted(reviews) for e in await self._entries_of(link, review)]
        threads: dict[str, Thread] = {}
        homes: dict[tuple[object, ...], Thread] = {}
        for entry, review in sorted(said, key=lambda pair: number_at(pair[0], "id") or 0):
            each, code = on_diff(link, entry, review), text_at(entry, "diff_hunk").rpartition("\n")[2][1:]
            place, named = (each.path, each.side, each.line), _ANSWERS.search(text_at(entry, "body"))
            conversation, line = (id_at(review, "id"), *place), (*place, code)
            # The page of changed files shows all that is on a line as one, so a person there is answering.
            continued = threads.get(named[1]) if named else None if has_marker(each.body) else homes.get(line)
            if thread := homes.get(conversation) or continued:
                thread.comments.append(replace(each, thread=thread.first.thread, reply_to=thread.first.id))
            else:
                thread = threads[each.thread or ""] = Thread([each], code, text_at(review, "commit_id"))
            if entry.get("resolver"):
                thread.resolved_by = thread.resolved_by or account(entry["resolver"])
            homes[conversation] = thread
            homes.setdefault(line, thread)
        return list(threads.values())


def comment(link: Link, entry: Json) -> PostedComment:
    """Its id is the fragment of its address."""
    name = text_at(entry, "html_url").partition("#")[2] or COMMENT + id_at(entry, "id")
    body = redacted(_ANSWERS.sub("", text_at(entry, "body")))
    times = time_at(entry, "created_at"), time_at(entry, "updated_at")
    return PostedComment(name, link, account(entry.get("user")), body, f"{link.url}#{name}", *times)


def summary(link: Link, review: Json) -> PostedComment:
    """A review's `submitted_at` is when its draft was begun."""
    return comment(link, review | {"created_at": review.get("updated_at")})


def on_diff(link: Link, entry: Json, review: Json) -> PostedComment:
    # A draft's comments are older than their publication, and a push moves `updated_at` as an edit would.
    shown = max(time_at(entry, "created_at"), time_at(review, "updated_at"))
    new, old = number_at(entry, "position"), number_at(entry, "original_position")
    return replace(
        comment(link, entry),
        created_at=shown,
        updated_at=shown,
        thread=id_at(entry, "id"),
        path=text_at(entry, "path") or None,
        line=new or old or None,
        side="old" if old and not new else "new",
        hunk=redact(text_at(entry, "diff_hunk")),
    )


def _submitted(reviews: list[Json]) -> list[Json]:
    return [review for review in reviews if review.get("state") != "PENDING"]


def _order(comment: PostedComment) -> tuple[object, ...]:
    return comment.created_at, len(comment.id), comment.id
