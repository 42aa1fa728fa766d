"""Reading a file on Gitea, and proposing a change to it."""

from base64 import b64encode
from urllib.parse import quote

from bot.forges.api import text_at
from bot.forges.gitea.access import GiteaAccess, pull_path
from bot.forges.links import Link
from bot.forges.markdown import postable
from bot.forges.transport import ApiCall


class GiteaFiles(GiteaAccess):
    async def file_at(self, repo: str, ref: str, path: str) -> bytes | None:
        return await self.api.download(
            f"/repos/{repo}/raw/{quote(path)}?ref={quote(ref)}", f"{path} in {repo}"
        )

    async def start_branch(self, repo: str, branch: str, sha: str) -> None:
        branches, what = f"/repos/{repo}/branches", f"a branch in {repo}"
        if await self.api.find(f"{branches}/{quote(branch)}", what):
            await self.api.write(ApiCall(f"{branches}/{quote(branch)}", "DELETE"), what)
        await self.api.write(
            ApiCall(branches, "POST", {"new_branch_name": branch, "old_ref_name": sha}), what
        )

    async def commit_file(self, link: Link, branch: str, path: str, content: str, message: str) -> None:
        file, what = f"/repos/{link.repo}/contents/{quote(path)}", f"a commit in {link.repo}"
        blob = text_at(await self.api.find(f"{file}?ref={quote(branch)}", what), "sha")
        commit = {"branch": branch, "message": message, "content": b64encode(content.encode()).decode()}
        await self.api.write(ApiCall(file, "PUT" if blob else "POST", commit | {"sha": blob}), what)

    async def open_pull(self, link: Link, branch: str, base: str, title: str, body: str) -> Link:
        wanted = {"head": branch, "base": base, "title": title, "body": postable(body)}
        call = ApiCall(self._pulls_path(link.repo), "POST", wanted)
        return self._link_to(link.repo, await self.api.write(call, f"a pull request in {link.repo}"))

    async def edit_pull(self, link: Link, body: str, close: bool = False) -> None:
        changes = {"body": postable(body)} | ({"state": "closed"} if close else {})
        await self.api.write(ApiCall(pull_path(link), "PATCH", changes), f"an edit of {link.label}")
