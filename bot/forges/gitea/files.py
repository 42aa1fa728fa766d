"""Reading a file on Gitea, and proposing a change to it."""

from base64 import b64encode
from urllib.parse import quote

from bot.forges.api import text_at
from bot.forges.gitea.access import GiteaAccess
from bot.forges.links import Link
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
