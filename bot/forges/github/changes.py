"""Pull requests, commits and comparisons on GitHub and GitHub Enterprise."""

import asyncio
import re
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from bot.diffs.draft import DraftFile
from bot.diffs.languages import language_of
from bot.diffs.read import read_diff
from bot.diffs.types import ChangeKind, Diff
from bot.errors import Unavailable
from bot.forges.api import objects, text_at
from bot.forges.github.access import GitHubAccess
from bot.forges.links import Link
from bot.forges.listing import Listing, commit_messages, commits_of, no_changes
from bot.forges.transport import ApiCall
from bot.forges.types import Change
from bot.redact import redact

_DIFF = "application/vnd.github.diff"
_MAX_FILES = 3000
_MAX_COMPARED_FILES = 300
_MAX_PAGES = 100
_EMPTY_BLOB = "e69de29"
_CHANGES: dict[str, ChangeKind] = {
    "added": "added",
    "removed": "deleted",
    "renamed": "renamed",
    "copied": "copied",
}
_REPO_IN_URL = re.compile(r"https?://[^/]+/([\w.-]+/[\w.-]+)/(?:pull|commit|compare)/")


class GitHubChanges(GitHubAccess):
    async def fetch(self, link: Link) -> Change:
        if link.kind == "pull":
            return await self._pull(link)
        return await (self._commit(link) if link.kind == "commit" else self._compare(link))

    async def list_paths(self, repo: str) -> list[str] | None:
        branch = await self._default_branch(repo)
        tree = await self.api.get(f"/repos/{repo}/git/trees/{quote(branch)}?recursive=1", repo)
        if tree.get("truncated") or not isinstance(tree.get("tree"), list):
            return None
        return [text_at(entry, "path") for entry in tree["tree"] if text_at(entry, "type") != "tree"]

    async def _default_branch(self, repo: str) -> str:
        return text_at(await self.api.get(f"/repos/{repo}", repo), "default_branch") or "HEAD"

    async def _pull(self, link: Link) -> Change:
        path = f"/repos/{link.repo}/pulls/{link.ref}"
        pull = await self.api.get(path, link.label)
        for _ in range(3):
            sha = text_at(pull, "head", "sha")
            diff = await self._whole_diff(path, link) or await self._paged_diff(
                f"{path}/files", link, total=pull.get("changed_files")
            )
            commits = await commits_of(self.api, path)
            # A push between the two requests would pair this diff with another commit's lines.
            pull = await self.api.get(path, link.label) if sha else pull
            if text_at(pull, "head", "sha") == sha:
                change = _change(link, pull, diff, sha, commits)
                return _described(change, text_at(pull, "title"), text_at(pull, "body"))
        raise Unavailable(f"{link.label} keeps changing. Try again when the pushes have stopped.")

    async def _commit(self, link: Link) -> Change:
        path = f"/repos/{link.repo}/commits/{link.ref}"
        commit = await self.api.get(f"{path}?per_page=1", link.label)
        diff = await self._whole_diff(path, link) or await self._paged_diff(path, link, key="files")
        title, _, description = text_at(commit, "commit", "message").partition("\n")
        return _described(
            _change(link, commit, diff, text_at(commit, "sha") or link.ref, [commit]), title, description
        )

    async def _compare(self, link: Link) -> Change:
        span = link.ref if "..." in link.ref else f"{await self._default_branch(link.repo)}...{link.ref}"
        path = f"/repos/{link.repo}/compare/{quote(span, safe='/:')}"
        comparison = await self.api.get(path, link.label)
        commits = objects(comparison.get("commits"))
        sha = text_at(commits[-1], "sha") if commits else ""
        # Asked for by its branch, the diff could be that of a later push.
        pinned = f"{path.rpartition('...')[0]}...{sha}" if sha else path
        diff = await self._whole_diff(pinned, link)
        if not diff:
            listing = Listing("GitHub", link.label)
            for entry in comparison.get("files") or ():
                _add(listing, entry)
            if len(listing.files) >= _MAX_COMPARED_FILES:
                listing.cut_short(None)
            diff = await asyncio.to_thread(listing.diff)
        return _change(link, comparison, diff, sha, commits)

    async def _whole_diff(self, path: str, link: Link) -> Diff | None:
        """None when it is too large to make, or the token lacks Contents. The list of files may work."""
        reply = await self.api.send(ApiCall(path, diff_type=_DIFF))
        if reply.status in (403, 406, 422) or reply.status >= 500:
            return None
        self.api.check(reply, link.label)
        if not reply.body.strip():
            raise no_changes(link.label)
        if reply.body.lstrip().startswith((b"{", b"<")):
            return None
        return await asyncio.to_thread(read_diff, reply.body, pasted=False)

    async def _paged_diff(self, path: str, link: Link, total: object = None, key: str | None = None) -> Diff:
        listing, unfinished = Listing("GitHub", link.label), False
        async for entries, more in self.api.pages(path, link.label, limit=_MAX_PAGES, key=key):
            unfinished = more
            for entry in entries:
                _add(listing, entry)
        if isinstance(total, int) and total > len(listing.files):
            listing.cut_short(total - len(listing.files))
        elif unfinished or (total is None and len(listing.files) >= _MAX_FILES):
            listing.cut_short(None)
        return await asyncio.to_thread(listing.diff)


def _add(listing: Listing, entry: dict[str, Any]) -> None:
    status, patch = text_at(entry, "status"), text_at(entry, "patch")
    file = DraftFile(
        path=text_at(entry, "filename") or None,
        old_path=text_at(entry, "previous_filename") or None,
        change=_CHANGES.get(status, "modified"),
    )
    listing.add(file, patch)
    if patch:
        return
    # GitHub counts no lines in a binary file, and none in a text file that it gave up on.
    if entry.get("changes") or entry.get("additions") or entry.get("deletions"):
        listing.left_out(file)
    elif status == "added" and text_at(entry, "sha").startswith(_EMPTY_BLOB):
        file.blobs = ("0000000", _EMPTY_BLOB)
    elif status in ("changed", "unchanged"):
        file.mode_changed = True
    elif status not in ("renamed", "copied"):
        file.binary = entry.get("changes") == 0 and language_of(file.path or "") is None
        listing.left_out(file)


def _change(link: Link, reply: dict[str, Any], diff: Diff, sha: str, commits: list[dict[str, Any]]) -> Change:
    named = _REPO_IN_URL.match(text_at(reply, "html_url"))
    repo = text_at(reply, "base", "repo", "full_name") or (named[1] if named else link.repo)
    messages = commit_messages(text_at(commit, "commit", "message") for commit in commits)
    return Change(diff, repo.lower(), "", "", sha or None, messages)


def _described(change: Change, title: str, description: str) -> Change:
    return replace(change, title=redact(title).strip(), description=redact(description).strip())
