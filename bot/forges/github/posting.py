"""Writing on GitHub's pull requests."""

from collections.abc import Sequence
from dataclasses import replace

from bot.forges.api import Json, id_at, text_at
from bot.forges.common import pull_path
from bot.forges.github import payloads
from bot.forges.github.access import GitHubAccess
from bot.forges.github.payloads import ON_DIFF, ON_PULL, REVIEW
from bot.forges.links import Link
from bot.forges.markdown import marker, postable
from bot.forges.placement import PatchLines, inline_body, lines_above, review_body
from bot.forges.transport import ApiCall
from bot.forges.types import Comment, PostedComment, PostedReview

Placed = list[Comment | None]
"""Each comment as it goes on the diff, or None for one that goes into the body."""


class GitHubPosting(GitHubAccess):
    async def comments(self, link: Link) -> list[PostedComment]:
        found = []
        for kind, path in (
            (ON_DIFF, f"{pull_path(link)}/comments"),
            (REVIEW, f"{pull_path(link)}/reviews"),
            (ON_PULL, f"/repos/{link.repo}/issues/{link.ref}/comments"),
        ):
            found += [
                payloads.comment(link, entry, kind)
                for entry in await self.api.all(path, link.label)
                if entry.get("body") and entry.get("state") != "PENDING"
            ]
        return sorted(found, key=lambda comment: comment.created_at)

    async def submit_review(
        self, link: Link, sha: str | None, body: str, comments: Sequence[Comment]
    ) -> PostedReview:
        placed: Placed = [comment if comment.path and comment.line else None for comment in comments]
        if not (body or comments):
            return PostedReview(link.url, ())
        review = await self._review(link, sha, body, comments, placed)
        # One line outside the diff fails the whole review.
        if not review and any(placed) and (fitted := await self._fitted(link, comments)) != placed:
            placed = fitted
            review = await self._review(link, sha, body, comments, placed)
        if review:
            return PostedReview(
                text_at(review, "html_url") or link.url, await self._posted(link, review, placed)
            )
        # A force-push lost the commit, or the token's owner has a draft review, which is theirs to submit.
        return PostedReview(
            (await self.add_comment(link, review_body(body, comments))).url, (None,) * len(comments)
        )

    async def add_comment(self, link: Link, body: str) -> PostedComment:
        call = ApiCall(f"/repos/{link.repo}/issues/{link.ref}/comments", "POST", {"body": postable(body)})
        return payloads.comment(link, await self.api.write(call, f"a comment on {link.label}"), ON_PULL)

    async def edit_comment(self, link: Link, comment_id: str, body: str) -> bool:
        listing, kind = ("pulls", ON_DIFF) if comment_id.startswith(ON_DIFF) else ("issues", ON_PULL)
        path = f"/repos/{link.repo}/{listing}/comments/{int(comment_id.removeprefix(kind))}"
        return bool(await self._write(ApiCall(path, "PATCH", {"body": postable(body)}), link, unless=(404,)))

    async def reply(self, link: Link, thread: str | None, body: str) -> PostedComment:
        if thread:
            call = ApiCall(
                f"{pull_path(link)}/comments/{int(thread)}/replies", "POST", {"body": postable(body)}
            )
            # A draft review of the token's owner blocks replies too.
            if entry := await self._write(call, link, unless=(404, 422)):
                return payloads.comment(link, entry, ON_DIFF)
            body = f"On [this thread]({link.url}#{ON_DIFF}{thread}):\n\n{body}"
        return await self.add_comment(link, body)

    async def _write(self, call: ApiCall, link: Link, *, unless: tuple[int, ...]) -> Json | None:
        return await self.api.write_unless(unless, call, f"a comment on {link.label}")

    async def _review(
        self, link: Link, sha: str | None, body: str, comments: Sequence[Comment], placed: Placed
    ) -> Json | None:
        inline = [_inline(comment) for comment in placed if comment]
        text = review_body(
            body, (comment for comment, place in zip(comments, placed, strict=True) if not place)
        )
        review = {"event": "COMMENT", "body": text or marker("review"), "comments": inline}
        payload = review | ({"commit_id": sha} if sha else {})
        return await self._write(
            ApiCall(f"{pull_path(link)}/reviews", "POST", payload, writes=1 + len(inline)),
            link,
            unless=(422,),
        )

    async def _fitted(self, link: Link, comments: Sequence[Comment]) -> Placed:
        files = await self.api.all(f"{pull_path(link)}/files", link.label)
        patches = {text_at(file, "filename"): text_at(file, "patch") for file in files}
        return [PatchLines(patches.get(comment.path or "", "")).fit(comment) for comment in comments]

    async def _posted(self, link: Link, review: Json, placed: Placed) -> tuple[PostedComment | None, ...]:
        """The reply to a review does not name its comments."""
        path = f"{pull_path(link)}/reviews/{id_at(review, 'id')}/comments"
        entries = await self.api.all(path, link.label) if any(placed) else []

        def take(comment: Comment | None) -> PostedComment | None:
            if not (comment and entries):
                return None
            sent = _inline(comment)
            same = (e for e in entries if (e.get("path"), e.get("body")) == (sent["path"], sent["body"]))
            entries.remove(entry := next(same, entries[0]))
            return replace(payloads.comment(link, entry, ON_DIFF), line=comment.line, side=comment.side)

        return tuple(map(take, placed))


def _inline(comment: Comment) -> Json:
    side = "RIGHT" if comment.side == "new" else "LEFT"
    entry = {
        "path": comment.path,
        "line": comment.line,
        "side": side,
        "body": inline_body(comment, "suggestion"),
    }
    return entry | ({"start_line": comment.start_line, "start_side": side} if lines_above(comment) else {})
