"""Reading a file on GitHub, and proposing a change to it."""

import hashlib
from base64 import b64encode
from urllib.parse import quote

from bot.forges.github.access import GitHubAccess
from bot.forges.links import Link
from bot.forges.transport import ApiCall


class GitHubFiles(GitHubAccess):
    async def file_at(self, repo: str, ref: str, path: str) -> bytes | None:
        file = f"/repos/{repo}/contents/{quote(path)}?ref={quote(ref)}"
        return await self.api.download(file, f"{path} in {repo}", "application/vnd.github.raw+json")

    async def start_branch(self, repo: str, branch: str, sha: str) -> None:
        refs, what = f"/repos/{repo}/git/refs", f"a branch in {repo}"
        await self.api.write_unless((404, 422), ApiCall(f"{refs}/heads/{quote(branch)}", "DELETE"), what)
        await self.api.write(ApiCall(refs, "POST", {"ref": f"refs/heads/{branch}", "sha": sha}), what)

    async def commit_file(self, link: Link, branch: str, path: str, content: str, message: str) -> None:
        commit = {"branch": branch, "message": message, "content": b64encode(content.encode()).decode()}
        if (old := await self.file_at(link.repo, branch, path)) is not None:
            # The id of the blob that it replaces. GitHub's JSON would not give it for a file over 1 MB.
            commit["sha"] = hashlib.sha1(b"blob %d\0%b" % (len(old), old), usedforsecurity=False).hexdigest()
        call = ApiCall(f"/repos/{link.repo}/contents/{quote(path)}", "PUT", commit)
        await self.api.write(call, f"a commit in {link.repo}")
