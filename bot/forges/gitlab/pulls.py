"""What happens on GitLab's merge requests: their states, notes and threads."""

from dataclasses import replace

from bot.errors import Refused
from bot.forges.api import Json, id_at, objects, text_at, time_at
from bot.forges.gitlab.access import merge_request, project
from bot.forges.gitlab.notes import GitLabNotes
from bot.forges.links import Link
from bot.forges.placement import PatchLines
from bot.forges.polling import older_page
from bot.forges.types import CommentPage, PostedComment, PullRequest, PullState, ReviewThread
from bot.redact import redact

# A request is `locked` for the moment that it takes to merge it.
_STATES: dict[str, PullState] = {"opened": "open", "locked": "open", "merged": "merged"}
_REQUESTS_A_PAGE = 20


class GitLabPulls(GitLabNotes):
    _RECENT_PULLS = "state=all&order_by=updated_at&sort=desc"
    _OPEN_PULLS = "state=opened&sort=asc"
    _NUMBER = "iid"
    _GRAIN = 61
    _ACTIVITY = ("updated_at", "user_notes_count")

    def _pulls_path(self, repo: str) -> str:
        return f"{project(repo)}/merge_requests"

    async def _unlisted_comments(self, link: Link, entry: Json) -> list[PostedComment]:
        return await self.comments(link) if entry.get("user_notes_count") != 0 else []

    async def threads(self, link: Link) -> list[ReviewThread]:
        request = await self.api.get(merge_request(link), link.label)
        head = text_at(request, "diff_refs", "head_sha") or text_at(request, "sha")
        discussions = await self._discussions(link)
        return [
            await self._thread(link, entry, head)
            for entry in discussions
            if entry["notes"][0].get("resolvable")
        ]

    async def review_comments(self, repo: str, cursor: str | None) -> CommentPage:
        path = f"{project(repo)}/merge_requests?state=all&order_by=created_at&sort=desc"
        entries, following = await older_page(self.api, path, repo, cursor, _REQUESTS_A_PAGE)
        comments = []
        for entry in entries:
            if entry.get("user_notes_count") != 0:
                comments += await self._past_comments(self._link_to(repo, entry), text_at(entry, "sha"))
        return CommentPage(tuple(comments), following)

    async def _past_comments(self, link: Link, head: str) -> list[PostedComment]:
        comments: list[PostedComment] = []
        patches: dict[str, dict[str, str]] = {}
        for discussion in await self._discussions(link):
            if not (sha := text_at(discussion["notes"][0], "position", "head_sha")):
                continue
            if sha not in patches:
                patches[sha] = await self._patches(link, sha)
            thread = await self._thread(link, discussion, head)
            first = thread.comments[0]
            hunk = redact(
                PatchLines(patches[sha].get(first.path or "", "")).hunk_up_to(first.side, first.line)
            )
            comments += [replace(comment, hunk=hunk, acted_on=thread.acted_on) for comment in thread.comments]
        return sorted(comments, key=lambda comment: comment.created_at)[::-1]

    async def _patches(self, link: Link, sha: str) -> dict[str, str]:
        """A note carries no hunk. One diff that is too large or gone must not end the history."""
        try:
            files = objects((await self._version(link, sha)).get("diffs"))
        except Refused:
            return {}
        return {text_at(file, "new_path"): text_at(file, "diff") for file in files}

    async def _thread(self, link: Link, discussion: Json, head: str) -> ReviewThread:
        first = discussion["notes"][0]
        resolved = bool(first.get("resolved"))
        return ReviewThread(
            id=id_at(discussion, "id"),
            comments=tuple(await self._comments(link, discussion)),
            resolved=resolved,
            resolved_by=await self._account(first["resolved_by"])
            if resolved and first.get("resolved_by")
            else None,
            # After a push, GitLab moves a note to the new diff unless its line changed.
            outdated=text_at(first, "position", "head_sha") not in ("", head),
        )

    async def _pull_request(self, link: Link, entry: Json) -> PullRequest:
        return PullRequest(
            link=link,
            title=redact(text_at(entry, "title")).strip(),
            author=await self._account(entry.get("author")),
            state=_STATES.get(text_at(entry, "state"), "closed"),
            draft=bool(entry.get("draft") or entry.get("work_in_progress")),
            labels=tuple(label for label in entry.get("labels") or () if isinstance(label, str)),
            from_fork=entry.get("source_project_id") != entry.get("target_project_id"),
            sha=text_at(entry, "sha"),
            branch=text_at(entry, "source_branch"),
            base_branch=text_at(entry, "target_branch"),
            created_at=time_at(entry, "created_at"),
            updated_at=time_at(entry, "updated_at"),
        )
