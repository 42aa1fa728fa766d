"""Writing on GitLab's merge requests."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote

from bot.errors import Unavailable
from bot.forges.api import Json, WriteRefused, id_at, number_at, objects, text_at, value_at
from bot.forges.gitlab.access import merge_request, project
from bot.forges.gitlab.notes import NOTE, GitLabNotes
from bot.forges.links import Link
from bot.forges.markdown import has_marker, postable, redacted
from bot.forges.placement import PatchLine, PatchLines, inline_body, lines_above, review_body
from bot.forges.transport import ApiCall
from bot.forges.types import Comment, PostedComment, PostedReview, StatusState

_STATES = {
    "pending": "running",
    "success": "success",
    "skipped": "success",
    "failure": "failed",
    "error": "failed",
}
_STATUS_PAUSES = (1, 2, 4)


class GitLabPosting(GitLabNotes):
    async def submit_review(
        self, link: Link, sha: str | None, body: str, comments: Sequence[Comment]
    ) -> PostedReview:
        """One note at a time: publishing drafts in bulk would also publish those of the token's owner."""
        posted: list[PostedComment | None] = [None] * len(comments)
        if comments and self.api.credentials.token:
            if not (version := await self._version(link, sha)):
                await self._when_ready(link)
                version = await self._version(link, sha)
            earlier = await self.own_comments(link)
            posted = [await self._place(link, version, comment, earlier) for comment in comments]
        text = review_body(
            body, (comment for comment, note in zip(comments, posted, strict=True) if not note)
        )
        last = await self.add_comment(link, text) if text else next(filter(None, posted), None)
        return PostedReview(last.url if last else link.url, tuple(posted))

    async def add_comment(self, link: Link, body: str) -> PostedComment:
        note = await self._write(link, ApiCall("/notes", "POST", {"body": postable(body)}))
        # Only the list of discussions names a note's thread, which people's replies will carry.
        threads = (
            d for d in await self._discussions(link) if d["notes"][0].get("id") == value_at(note, "id")
        )
        return await self._comment(link, note or {}, id_at(next(threads, None), "id") or None, None)

    async def edit_comment(self, link: Link, comment_id: str, body: str) -> bool:
        call = ApiCall(f"/notes/{int(comment_id.removeprefix(NOTE))}", "PUT", {"body": postable(body)})
        return bool(await self._write(link, call, unless=(404,)))

    async def reply(self, link: Link, thread: str | None, body: str) -> PostedComment:
        call = ApiCall(f"/discussions/{quote(thread or '', safe='')}/notes", "POST", {"body": postable(body)})
        if thread and (note := await self._write(link, call, unless=(400, 404))):
            return await self._comment(link, note, thread, None)
        return await self.add_comment(link, body)

    async def resolve(self, link: Link, thread: str, resolved: bool = True) -> bool:
        # GitLab keeps the name of whoever resolved it first.
        call = ApiCall(f"/discussions/{quote(thread, safe='')}", "PUT", {"resolved": resolved})
        return bool(await self._write(link, call, unless=(400, 403, 404)))

    async def set_status(self, link: Link, sha: str, state: StatusState, description: str) -> bool:
        """A status is a job in a pipeline. A new pipeline would replace the request's own as the gate."""
        request = await self.api.get(merge_request(link), link.label)
        pipeline, home = request.get("head_pipeline"), request.get("target_project_id")
        status: Json = {"state": _STATES[state], "name": "precedent", "description": description[:255]}
        if text_at(pipeline, "sha") == sha and value_at(pipeline, "project_id") in (None, home):
            status |= {"pipeline_id": number_at(pipeline, "id"), "ref": text_at(pipeline, "ref")}
        elif request.get("source_project_id") != home or (pipeline and pipeline.get("source") != "external"):
            return False
        payload = status | {"target_url": link.url}
        call = ApiCall(f"/statuses/{quote(sha, safe='')}", "POST", payload, repeatable=True)
        for pause in _STATUS_PAUSES:
            try:
                await self._write_in(link.repo, call, f"a status on {link.label}")
            except WriteRefused as refusal:
                if refusal.status == 409:
                    await self.api.clock.sleep(pause)
                    continue
                # It refuses a move from running to running.
                if (state, refusal.status) != ("pending", 400):
                    raise
            return True
        raise Unavailable(f"GitLab is busy with another status of {link.label}. Try again in a minute.")

    async def _place(
        self, link: Link, version: Json, comment: Comment, earlier: list[PostedComment]
    ) -> PostedComment | None:
        file = next(
            (file for file in objects(version.get("diffs")) if file.get("new_path") == comment.path), {}
        )
        lines = PatchLines(text_at(file, "diff"))
        if not (fitted := lines.fit(comment)):
            return None
        body = inline_body(fitted, f"suggestion:-{lines_above(fitted)}+0")
        # A try that failed part of the way has left these, and a push since may have moved them.
        same = [note for note in earlier if (note.path, note.body) == (comment.path, redacted(body))]
        if same := [note for note in same if note.line == comment.line or has_marker(body)]:
            earlier.remove(same[0])
            return same[0]
        payload = {"body": body, "position": _position(version, file, lines, fitted)}
        discussion = await self._write(link, ApiCall("/discussions", "POST", payload), unless=(400, 422))
        return next(iter(await self._comments(link, discussion or {})), None)

    async def _write(self, link: Link, call: ApiCall, *, unless: tuple[int, ...] = ()) -> Json | None:
        call = replace(call, path=f"/merge_requests/{link.ref}{call.path}")
        try:
            return await self._write_in(link.repo, call, f"a comment on {link.label}")
        except WriteRefused as refusal:
            if refusal.status not in unless:
                raise
            return None

    async def _write_in(self, repo: str, call: ApiCall, what: str) -> Json:
        try:
            return await self.api.write(replace(call, path=project(repo) + call.path), what)
        except WriteRefused as refusal:
            if refusal.status != 405:
                raise
        # A project that has moved redirects reads only.
        moved = project((await self.repository(repo)).name)
        return await self.api.write(replace(call, path=moved + call.path), what)


def _position(version: Json, file: Json, lines: PatchLines, comment: Comment) -> Json:
    position = {f"{name}_sha": version.get(f"{name}_commit_sha") for name in ("base", "start", "head")}
    position |= {"position_type": "text", "old_path": file.get("old_path"), "new_path": file.get("new_path")}
    first, last = (lines.at(comment.side, number) for number in (comment.start_line, comment.line))
    assert last
    if first and first is not last:
        path = text_at(file, "new_path")
        position["line_range"] = {"start": _range_end(path, first), "end": _range_end(path, last)}
    return position | _numbers(last)


def _numbers(line: PatchLine) -> Json:
    """An unchanged line needs both."""
    return ({} if line.mark == "+" else {"old_line": line.old}) | (
        {} if line.mark == "-" else {"new_line": line.new}
    )


def _range_end(path: str, line: PatchLine) -> Json:
    code = f"{hashlib.sha1(path.encode(), usedforsecurity=False).hexdigest()}_{line.old}_{line.new}"
    return {"line_code": code, "type": "new" if line.mark == "+" else "old", **_numbers(line)}
