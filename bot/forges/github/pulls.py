"""What happens on GitHub's pull requests: their states, comments and threads."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from bot.errors import Unavailable
from bot.forges.api import Json, id_at, objects, text_at, value_at
from bot.forges.github import payloads
from bot.forges.github.access import GitHubAccess
from bot.forges.github.graphql import QueryRefused
from bot.forges.github.payloads import ON_DIFF, ON_PULL, REVIEW
from bot.forges.limits import RateLimited
from bot.forges.links import Link
from bot.forges.polling import Watermark, older_page, recent
from bot.forges.types import CommentPage, PostedComment, PullRequest, ReviewThread

_NEWEST_FIRST = "sort=updated&direction=desc"
_PULL_NUMBER = re.compile(r"/pull/(\d+)#")
_MAX_PAGES = 100
# GitHub gives up on a query that could return many thousands of threads.
_PULLS_A_QUERY = 10
_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 50, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes {
        id isResolved isOutdated resolvedBy { login databaseId }
        path line originalLine diffSide
        comments(first: 100) { nodes {
          fullDatabaseId state body url createdAt updatedAt diffHunk
          author { __typename login ... on User { databaseId } ... on Bot { databaseId } }
        } }
      }
    }
  } }
}"""
_OUTCOMES = """
query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { %s } }
fragment outcomes on PullRequest { reviewThreads(first: 100) { nodes {
  isResolved isOutdated comments(first: 1) { nodes { fullDatabaseId } }
} } }"""
_RESOLVE = """mutation($id: ID!) {
  resolveReviewThread(input: { threadId: $id }) { thread { isResolved } }
}"""
_UNRESOLVE = "mutation($id: ID!) { unresolveReviewThread(input: { threadId: $id }) { thread { id } } }"


class GitHubPulls(GitHubAccess):
    _RECENT_PULLS = f"state=all&{_NEWEST_FIRST}"
    _OPEN_PULLS = "state=open&direction=asc"
    _ACTIVITY = ("updated_at",)
    _COMMENT_LISTS = 2

    async def _pull_request(self, link: Link, entry: Json) -> PullRequest:
        return payloads.pull_request(link, entry)

    async def _listed_comments(self, repo: str, marks: Sequence[Watermark]) -> list[PostedComment]:
        found = []
        for mark, listing, kind in zip(marks, ("issues", "pulls"), (ON_PULL, ON_DIFF), strict=True):
            latest = await recent(self.api, f"/repos/{repo}/{listing}/comments?{_NEWEST_FIRST}", repo, mark)
            found += self._comments(repo, latest.new_to(mark, lambda entry: entry.get("body")), kind)
        return found

    async def _unlisted_comments(self, link: Link, entry: Json) -> list[PostedComment]:
        """What people type when they submit a review."""
        reviews = await self.api.all(f"/repos/{link.repo}/pulls/{link.ref}/reviews", link.label)
        said = (review for review in reviews if review.get("body") and review.get("state") != "PENDING")
        return [payloads.comment(link, review, REVIEW) for review in said]

    async def threads(self, link: Link) -> list[ReviewThread]:
        threads = (payloads.review_thread(link, node) for node in await self._thread_nodes(link))
        return [thread for thread in threads if thread]

    async def resolve(self, link: Link, thread: str, resolved: bool = True) -> bool:
        try:
            for node in await self._thread_nodes(link):
                if (found := payloads.review_thread(link, node)) and found.id == thread:
                    # Resolving it again would replace a person's name with ours.
                    if found.resolved != resolved:
                        mutation = _RESOLVE if resolved else _UNRESOLVE
                        await self._graphql.query(link.repo, mutation, {"id": node.get("id")})
                    return True
        except QueryRefused:
            pass
        return False

    async def review_comments(self, repo: str, cursor: str | None) -> CommentPage:
        path = f"/repos/{repo}/pulls/comments?sort=created&direction=desc"
        entries, following = await older_page(self.api, path, repo, cursor, 100)
        comments = self._comments(repo, entries, ON_DIFF)
        # Without a token, all that is known is that a comment has lost its line.
        outdated = {id_at(e, "id") for e in entries if not e.get("line") and e.get("subject_type") != "file"}
        links = list(dict.fromkeys(comment.link for comment in comments))
        outcomes: dict[str, bool] = {}
        for start in range(0, len(links), _PULLS_A_QUERY):
            outcomes |= await self._outcomes(repo, links[start : start + _PULLS_A_QUERY])
        judged = (
            replace(c, acted_on=outcomes.get(c.thread or "", c.id.removeprefix(ON_DIFF) in outdated))
            for c in comments
        )
        return CommentPage(tuple(judged), following)

    def _comments(self, repo: str, entries: Iterable[Json], kind: str) -> list[PostedComment]:
        """Comments on issues are in the same list, and are left out."""
        numbered = ((_PULL_NUMBER.search(text_at(entry, "html_url")), entry) for entry in entries)
        return [payloads.comment(self.pull_link(repo, int(n[1])), entry, kind) for n, entry in numbered if n]

    async def _thread_nodes(self, link: Link) -> list[Json]:
        nodes, variables = [], _owner_and_name(link.repo) | {"number": int(link.ref)}
        for _ in range(_MAX_PAGES):
            data = await self._graphql.query(link.repo, _THREADS, variables)
            page = value_at(data, "repository", "pullRequest", "reviewThreads")
            nodes += objects(value_at(page, "nodes"))
            if not value_at(page, "pageInfo", "hasNextPage"):
                break
            variables["after"] = text_at(page, "pageInfo", "endCursor")
        return nodes

    async def _outcomes(self, repo: str, links: Sequence[Link]) -> dict[str, bool]:
        """Whether each thread of these pull requests was acted on. The history can do without that."""
        if not await self.api.credentials.token_for(f"/repos/{repo}"):
            return {}
        pulls = " ".join(f"p{link.ref}: pullRequest(number: {link.ref}) {{ ...outcomes }}" for link in links)
        try:
            data = await self._graphql.query(repo, _OUTCOMES % pulls, _owner_and_name(repo), partial=True)
        except RateLimited:
            raise
        except (QueryRefused, Unavailable):
            return {}
        threads = (
            payloads.review_thread(link, node)
            for link in links
            for node in objects(value_at(data, "repository", f"p{link.ref}", "reviewThreads", "nodes"))
        )
        return {thread.id: thread.acted_on for thread in threads if thread}


def _owner_and_name(repo: str) -> Json:
    owner, _, name = repo.partition("/")
    return {"owner": owner, "name": name}
