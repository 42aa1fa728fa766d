"""Merge requests, commits and comparisons on GitLab."""

import asyncio
import re
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from bot.diffs.draft import DraftFile
from bot.diffs.read import read_diff
from bot.diffs.types import Diff
from bot.errors import PrecedentError, Unavailable
from bot.forges.api import objects, text_at
from bot.forges.gitlab.access import GitLabAccess, project
from bot.forges.links import Link
from bot.forges.listing import Listing, commit_messages, commits_of
from bot.forges.transport import ApiCall
from bot.forges.types import Change
from bot.redact import redact

_MAX_PAGES = 150
_DEFAULT_FILE_CAP = 1000
# Older servers, such as 17.9, fail on a larger page of a merge request's diffs.
_DIFFS_A_PAGE = 30
_COUNT = re.compile(r"([0-9]{1,9})(\+?)")


class GitLabChanges(GitLabAccess):
    async def fetch(self, link: Link) -> Change:
        if link.kind == "pull":
            return await self._merge_request(link)
        return await (self._commit(link) if link.kind == "commit" else self._compare(link))

    async def list_paths(self, repo: str) -> list[str] | None:
        paths: list[str] = []
        tree = f"{project(repo)}/repository/tree?recursive=true"
        async for entries, more in self.api.pages(tree, repo, limit=_MAX_PAGES):
            paths += [text_at(entry, "path") for entry in entries if text_at(entry, "type") != "tree"]
            if not more:
                return paths
        return None

    async def _merge_request(self, link: Link) -> Change:
        path = f"{project(link.repo)}/merge_requests/{link.ref}"
        request = await self._when_ready(link)
        for _ in range(3):
            sha, count = _head(request), str(request.get("changes_count") or "")
            diff = await self._paged_diff(f"{path}/diffs", link, count, _DIFFS_A_PAGE)
            if any(file.unreadable and file.path for file in diff.files):
                diff = await self._with_collapsed(path, diff)
            commits = await commits_of(self.api, path)
            # A push between the requests would pair this diff with another commit's lines.
            request = await self._when_ready(link) if sha else request
            if _head(request) == sha:
                change = _change(link, request, diff, text_at(request, "description"), sha)
                return _with_messages(change, commits[::-1])
        raise Unavailable(f"{link.label} keeps changing. Try again when the pushes have stopped.")

    async def _commit(self, link: Link) -> Change:
        path = f"{project(link.repo)}/repository/commits/{link.ref}"
        commit = await self.api.get(path, link.label)
        diff = await self._paged_diff(f"{path}/diff", link, "")
        description = text_at(commit, "message").partition("\n")[2]
        return _with_messages(
            _change(link, commit, diff, description, text_at(commit, "id") or link.ref), [commit]
        )

    async def _compare(self, link: Link) -> Change:
        base, _, head = link.ref.rpartition("...")
        query = urlencode({"from": base or "HEAD", "to": head})
        comparison = await self.api.get(f"{project(link.repo)}/repository/compare?{query}", link.label)
        listing = Listing("GitLab", link.label)
        for entry in comparison.get("diffs") or ():
            _add(listing, entry)
        if comparison.get("compare_timeout"):
            listing.cut_short(None)
        diff = await asyncio.to_thread(listing.diff)
        change = _change(link, comparison, diff, "", text_at(comparison, "commit", "id"))
        return _with_messages(change, objects(comparison.get("commits")))

    async def _paged_diff(self, path: str, link: Link, announced: str, size: int = 100) -> Diff:
        listing, unfinished = Listing("GitLab", link.label), False
        async for entries, more in self.api.pages(path, link.label, limit=_MAX_PAGES, size=size):
            unfinished = more
            for entry in entries:
                _add(listing, entry)
        count, listed = _COUNT.fullmatch(announced), len(listing.files)
        if unfinished or (count[2] if count else listed == _DEFAULT_FILE_CAP):
            listing.cut_short(None)
        elif count and int(count[1]) > listed:
            listing.cut_short(int(count[1]) - listed)
        return await asyncio.to_thread(listing.diff)

    async def _with_collapsed(self, path: str, diff: Diff) -> Diff:
        """Newer servers give collapsed files in the raw diff. Without it they stay named as unread."""
        try:
            reply = await self.api.send(ApiCall(f"{path}/raw_diffs", diff_type="text/plain"))
            self.api.check(reply, "the raw diff")
            raw = await asyncio.to_thread(read_diff, reply.body, pasted=False)
        except PrecedentError:
            return diff
        found = {
            file.path: file for file in raw.files if file.path and (file.hunks or file.skipped == "binary")
        }
        return replace(
            diff, files=tuple(found.get(f.path or "", f) if f.unreadable else f for f in diff.files)
        )


def _head(request: dict[str, Any]) -> str:
    return text_at(request, "diff_refs", "head_sha") or text_at(request, "sha")


def _add(listing: Listing, entry: dict[str, Any]) -> None:
    file = DraftFile(text_at(entry, "new_path") or text_at(entry, "old_path") or None)
    file.mode, patch = text_at(entry, "b_mode"), text_at(entry, "diff")
    if entry.get("deleted_file"):
        file.change = "deleted"
    elif entry.get("new_file"):
        file.change = "added"
    elif entry.get("renamed_file"):
        file.change, file.old_path = "renamed", text_at(entry, "old_path") or None
    listing.add(file, patch)
    if patch:
        return
    file.mode_changed = file.change == "modified" and text_at(entry, "a_mode") != file.mode
    # Before 18.4 there are no flags, and a new file that was left out looks like an empty one.
    flagged = "too_large" in entry or "collapsed" in entry
    usually_empty = (file.path or "").endswith(("__init__.py", "keep", "py.typed"))
    if entry.get("too_large") or entry.get("collapsed"):
        listing.left_out(file)
    elif file.change == "added" and (flagged or usually_empty):
        file.blobs = ("", "")
    elif file.change != "renamed" and not file.mode_changed:
        listing.left_out(file)


def _with_messages(change: Change, commits: list[dict[str, Any]]) -> Change:
    return replace(change, messages=commit_messages(text_at(commit, "message") for commit in commits))


def _change(link: Link, reply: dict[str, Any], diff: Diff, description: str, sha: str) -> Change:
    site = link.repo_url.removesuffix(link.repo)
    page, found, _ = text_at(reply, "web_url").partition("/-/")
    from_page = page.removeprefix(site) if found and page.startswith(site) else ""
    repo = text_at(reply, "references", "full").partition("!")[0] or from_page or link.repo
    title = redact(text_at(reply, "title")).strip()
    return Change(diff, repo.lower(), title, redact(description).strip(), sha or None)
