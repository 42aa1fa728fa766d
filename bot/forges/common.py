"""The calls that Gitea took over from GitHub unchanged."""

from urllib.parse import quote

from bot.forges.forge import Forge
from bot.forges.links import Link
from bot.forges.markdown import postable
from bot.forges.transport import ApiCall
from bot.forges.types import StatusState


class CommonCalls(Forge):
    def _pulls_path(self, repo: str) -> str:
        return f"/repos/{repo}/pulls"

    async def set_status(self, link: Link, sha: str, state: StatusState, description: str) -> bool:
        # GitHub refuses emoji here.
        text = "".join(character for character in description if ord(character) <= 0xFFFF)[:140]
        status = {"state": "success" if state == "skipped" else state, "description": text}
        status |= {"context": "precedent", "target_url": link.url}
        call = ApiCall(f"/repos/{link.repo}/statuses/{quote(sha, safe='')}", "POST", status, repeatable=True)
        await self.api.write(call, f"a status on {link.label}")
        return True

    async def open_pull(self, link: Link, branch: str, base: str, title: str, body: str) -> Link:
        wanted = {"head": branch, "base": base, "title": title, "body": postable(body)}
        call = ApiCall(self._pulls_path(link.repo), "POST", wanted)
        return self._link_to(link.repo, await self.api.write(call, f"a pull request in {link.repo}"))

    async def edit_pull(self, link: Link, body: str, close: bool = False) -> None:
        changes = {"body": postable(body)} | ({"state": "closed"} if close else {})
        await self.api.write(ApiCall(pull_path(link), "PATCH", changes), f"an edit of {link.label}")


def pull_path(link: Link) -> str:
    return f"/repos/{link.repo}/pulls/{link.ref}"
