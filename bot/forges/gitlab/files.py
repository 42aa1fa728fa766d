"""Reading a file on GitLab, and proposing a change to it."""

from urllib.parse import quote

from bot.forges.gitlab.access import GitLabAccess, merge_request, project
from bot.forges.links import Link
from bot.forges.markdown import postable
from bot.forges.transport import ApiCall


class GitLabFiles(GitLabAccess):
    async def file_at(self, repo: str, ref: str, path: str) -> bytes | None:
        file = f"{project(repo)}/repository/files/{quote(path, safe='')}/raw?ref={quote(ref)}"
        return await self.api.download(file, f"{path} in {repo}")

    async def start_branch(self, repo: str, branch: str, sha: str) -> None:
        branches, what = f"{project(repo)}/repository/branches", f"a branch in {repo}"
        await self.api.write_unless((404,), ApiCall(f"{branches}/{quote(branch, safe='')}", "DELETE"), what)
        await self.api.write(ApiCall(branches, "POST", {"branch": branch, "ref": sha}), what)

    async def commit_file(self, link: Link, branch: str, path: str, content: str, message: str) -> None:
        verb = "create" if await self.file_at(link.repo, branch, path) is None else "update"
        action = {"action": verb, "file_path": path, "content": content}
        commit = {"branch": branch, "commit_message": message, "actions": [action]}
        call = ApiCall(f"{project(link.repo)}/repository/commits", "POST", commit)
        await self.api.write(call, f"a commit in {link.repo}")

    async def open_pull(self, link: Link, branch: str, base: str, title: str, body: str) -> Link:
        wanted = {"source_branch": branch, "target_branch": base, "title": title}
        call = ApiCall(self._pulls_path(link.repo), "POST", wanted | {"description": postable(body)})
        return self._link_to(link.repo, await self.api.write(call, f"a merge request in {link.repo}"))

    async def edit_pull(self, link: Link, body: str, close: bool = False) -> None:
        changes = {"description": postable(body)} | ({"state_event": "close"} if close else {})
        await self.api.write(ApiCall(merge_request(link), "PUT", changes), f"an edit of {link.label}")
