"""Writing on Gitea's pull requests."""

from collections.abc import Sequence
from dataclasses import replace

from bot.forges.api import Json, id_at, text_at
from bot.forges.common import pull_path
from bot.forges.gitea.changes import DiffLines
from bot.forges.gitea.pulls import COMMENT, GiteaPulls, answering, comment, on_diff, summary
from bot.forges.links import Link
from bot.forges.markdown import escape, has_marker, postable
from bot.forges.placement import inline_body, review_body
from bot.forges.transport import ApiCall
from bot.forges.types import Comment, PostedComment, PostedReview


class GiteaPosting(GiteaPulls):
    async def submit_review(
        self, link: Link, sha: str | None, body: str, comments: Sequence[Comment]
    ) -> PostedReview:
        if not (body or comments):
            return PostedReview(link.url, ())
        reviews = await self._reviews(link)
        if not await self._clear_drafts(link, reviews):
            posted = await self.add_comment(link, review_body(body, comments))
            return PostedReview(posted.url, (None,) * len(comments))
        placed = await self._placed(link, sha, comments, reviews) if comments else []
        text = review_body(body, (each for each, place in zip(comments, placed, strict=True) if not place))
        return await self._review(link, text, placed)

    async def add_comment(self, link: Link, body: str) -> PostedComment:
        call = ApiCall(f"/repos/{link.repo}/issues/{link.ref}/comments", "POST", {"body": postable(body)})
        return comment(link, await self.api.write(call, f"a comment on {link.label}"))

    async def edit_comment(self, link: Link, comment_id: str, body: str) -> bool:
        path = f"/repos/{link.repo}/issues/comments/{int(comment_id.removeprefix(COMMENT))}"
        call = ApiCall(path, "PATCH", {"body": postable(body)})
        return await self.api.write_unless((404,), call, f"a comment on {link.label}") is not None

    async def reply(self, link: Link, thread: str | None, body: str) -> PostedComment:
        """On the thread's line. Once that has changed, a comment there would be shown under other code."""
        reviews = await self._reviews(link) if thread else []
        found = next((t for t in await self._threads(link, reviews) if t.first.thread == thread), None)
        if not (thread and found):
            return await self.add_comment(link, body)
        first, line = found.first, found.line_in(await self._lines(link))
        if line and await self._clear_drafts(link, reviews):
            answer = Comment(first.path, line, f"{body}\n\n{answering(thread)}", first.side)
            [posted] = (await self._review(link, "", [answer])).comments
            if posted:
                return replace(posted, thread=thread, reply_to=first.id)
        return await self.add_comment(
            link, f"On [{escape(f'{first.path}:{first.line}')}]({first.url}):\n\n{body}"
        )

    async def _clear_drafts(self, link: Link, reviews: list[Json]) -> bool:
        """A review is published with its author's draft. False if there is one that a person is writing.

        One of ours is what a failure halfway through a review has left.
        """
        for draft in (review for review in reviews if review.get("state") == "PENDING"):
            if id_at(draft, "user", "id") != (await self.identity(link.repo)).id:
                continue
            if not all(has_marker(text_at(entry, "body")) for entry in await self._entries_of(link, draft)):
                return False
            call = ApiCall(f"{pull_path(link)}/reviews/{id_at(draft, 'id')}", "DELETE")
            await self.api.write_unless((404,), call, f"a review on {link.label}")
        return True

    async def _placed(
        self, link: Link, sha: str | None, comments: Sequence[Comment], reviews: list[Json]
    ) -> list[Comment | None]:
        """Gitea takes any line of any file, and always means the latest commit's, so this is for us to check.

        It shows all comments on a line as one thread. A second one would get the answers meant for the first.
        """
        lines, head = await self._lines(link), (await self.pull_request(link)).sha
        taken = {
            (thread.first.path, thread.first.side, thread.first.line)
            for thread in await self._threads(link, reviews)
            if has_marker(thread.first.body) and thread.line_in(lines) == thread.first.line
        }
        placed: list[Comment | None] = []
        for each in comments:
            line = each.line if sha in (None, head) else await self._moved(link, sha or "", each, lines)
            is_free = lines.has(each.path, each.side, line) and (each.path, each.side, line) not in taken
            placed.append(replace(each, line=line, start_line=None) if is_free else None)
            taken.add((each.path, each.side, line))
        return placed

    async def _moved(self, link: Link, sha: str, comment: Comment, lines: DiffLines) -> int | None:
        """Where the pushes since `sha` have left its line."""
        if comment.side == "old" or not (comment.path and comment.line):
            return comment.line
        text = (await self.file_at(link.repo, sha, comment.path) or b"").decode(errors="replace").split("\n")
        was = text[comment.line - 1] if comment.line <= len(text) else ""
        return lines.find(comment.path, "new", was, comment.line) if was.strip() else None

    async def _review(self, link: Link, body: str, placed: Sequence[Comment | None]) -> PostedReview:
        inline = [{"path": c.path, f"{c.side}_position": c.line, "body": inline_body(c)} for c in placed if c]
        call = ApiCall(
            f"{pull_path(link)}/reviews", "POST", {"event": "COMMENT", "body": body, "comments": inline}
        )
        review = await self.api.write(call, f"a review on {link.label}")
        posted = (on_diff(link, entry, review) for entry in await self._entries_of(link, review))
        at = {(each.path, each.side, each.line): each for each in posted}
        return PostedReview(
            summary(link, review).url, tuple(at.get((c.path, c.side, c.line)) if c else None for c in placed)
        )
