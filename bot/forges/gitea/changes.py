"""Pull requests and commits on Gitea."""

import asyncio
import re
from collections.abc import Sequence

from bot.diffs.read import read_diff
from bot.diffs.types import Diff
from bot.errors import Refused, Unavailable
from bot.forges.api import Json, objects, text_at
from bot.forges.common import pull_path
from bot.forges.gitea.access import GiteaAccess
from bot.forges.links import Link
from bot.forges.listing import commit_messages, commits_of, no_changes
from bot.forges.transport import ApiCall
from bot.forges.types import Change, Side
from bot.redact import redact

_PAUSES = (0, 1, 2, 4, 8)
_MAX_PAGES = 100
# A commit's diff comes after its message. If that quotes a diff, git indents it.
_FIRST_FILE = re.compile(rb"^diff --git ", re.MULTILINE)


def _fork_point(commits: Sequence[Json]) -> str:
    """The latest parent that is not among these commits, which come newest first."""
    own = {text_at(commit, "sha") for commit in commits}
    parents = (text_at(parent, "sha") for commit in commits for parent in objects(commit.get("parents")))
    return next((sha for sha in parents if sha not in own), "")


class GiteaChanges(GiteaAccess):
    async def fetch(self, link: Link) -> Change:
        if link.kind == "compare":
            raise Refused(
                "Gitea's API has no diff for a comparison. Open a pull request, which may be a draft, "
                "or send the diff as a file."
            )
        return await (self._pull(link) if link.kind == "pull" else self._commit(link))

    async def list_paths(self, repo: str) -> list[str] | None:
        if not (head := (await self.repository(repo)).head):
            return None
        paths: list[str] = []
        tree = f"/repos/{repo}/git/trees/{head}?recursive=true"
        async for entries, more in self.api.pages(tree, repo, limit=_MAX_PAGES, key="tree"):
            paths += [text_at(entry, "path") for entry in entries if text_at(entry, "type") != "tree"]
            if not more:
                return paths
        return None

    async def _pull(self, link: Link) -> Change:
        for pause in _PAUSES:
            if pause:
                await self.api.clock.sleep(pause)
            # The diff is made from this ref, which follows the branch a moment after a push.
            sha = await self._diffed_commit(link)
            commits = await commits_of(self.api, pull_path(link), "?files=false&verification=false")
            pull = await self.api.get(pull_path(link), link.label)
            # The branch of a closed one may go on without it.
            is_open = pull.get("state") == "open"
            if is_open and text_at(pull, "head", "sha") != sha:
                continue
            # After a rebase the merge base is updated later still. Until then the diff has the base's code.
            if is_open and pause != _PAUSES[-1] and _fork_point(commits) not in ("", pull.get("merge_base")):
                continue
            diff = await self._diff(pull_path(link), link)
            if await self._diffed_commit(link) == sha:
                return Change(
                    diff,
                    (text_at(pull, "base", "repo", "full_name") or link.repo).lower(),
                    redact(text_at(pull, "title")).strip(),
                    redact(text_at(pull, "body")).strip(),
                    sha or None,
                    commit_messages(text_at(commit, "commit", "message") for commit in commits[::-1]),
                )
        raise Unavailable(f"Gitea is still taking in a push to {link.label}. Try again in a minute.")

    async def _diffed_commit(self, link: Link) -> str:
        reply = await self.api.send(ApiCall(f"/repos/{link.repo}/git/{link.head_ref}"))
        return text_at(next(iter(self.api.json(reply, link.label, list)), None), "object", "sha")

    async def _commit(self, link: Link) -> Change:
        path = f"/repos/{link.repo}/git/commits/{link.ref}"
        commit = await self.api.get(f"{path}?stat=false&files=false&verification=false", link.label)
        diff, message = await self._diff(path, link), text_at(commit, "commit", "message")
        title, _, description = redact(message).partition("\n")
        repo = "/".join(text_at(commit, "html_url").split("/")[-4:-2]).lower() or link.repo
        sha = text_at(commit, "sha") or link.ref
        return Change(diff, repo, title.strip(), description.strip(), sha, commit_messages([message]))

    async def _diff(self, path: str, link: Link) -> Diff:
        reply = await self.api.send(ApiCall(f"{path}.diff", diff_type="text/plain"))
        self.api.check(reply, link.label)
        if "html" in reply.headers.get("content-type", ""):
            raise self.api.not_an_api()
        if not (start := _FIRST_FILE.search(reply.body)):
            raise no_changes(link.label)
        return await asyncio.to_thread(read_diff, reply.body[start.start() :], pasted=False)

    async def _lines(self, link: Link) -> "DiffLines":
        """As the pull request is now. Empty if its diff is too large, or there is none."""
        try:
            return DiffLines(await self._diff(pull_path(link), link))
        except Refused:
            return DiffLines(Diff(()))


class DiffLines:
    def __init__(self, diff: Diff) -> None:
        self._texts: dict[tuple[str | None, Side], dict[int, str]] = {}
        for file in diff.files:
            self._texts[file.path, "new"] = {line.number: line.text for line in file.lines() if line.number}
            self._texts[file.path, "old"] = {line.old: line.text for line in file.lines() if line.old}

    def has(self, path: str | None, side: Side, line: int | None) -> bool:
        return line in self._texts.get((path, side), {})

    def find(self, path: str | None, side: Side, text: str, near: int) -> int | None:
        """The number of the nearest line that has this text."""
        wanted = redact(text).rstrip()
        same = (n for n, its in self._texts.get((path, side), {}).items() if its.rstrip() == wanted)
        return min(same, key=lambda number: abs(number - near), default=None)
