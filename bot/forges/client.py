"""One door to the configured forges."""

from collections.abc import Sequence
from urllib.parse import quote

from bot.clock import Clock
from bot.errors import PrecedentError, Refused
from bot.forges.github import GitHub
from bot.forges.gitlab import GitLab
from bot.forges.links import Link, Sites, is_repo_name
from bot.forges.types import Change, Comment

_PUBLIC_APIS = ("https://api.github.com", "https://gitlab.com/api/v4")
_RENDERED = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".csv", ".tsv", ".ipynb", ".svg")


class Forges:
    def __init__(
        self,
        *,
        github_api_url: str,
        github_token: str | None,
        gitlab_url: str,
        gitlab_token: str | None,
        clock: Clock,
    ) -> None:
        github_api_url = github_api_url.strip().rstrip("/")
        gitlab_url = gitlab_url.strip().rstrip("/").removesuffix("/api/v4")
        self._sites = Sites(github_api_url, gitlab_url)
        self._github = GitHub(github_api_url, (github_token or "").strip() or None, clock)
        self._gitlab = GitLab(gitlab_url, (gitlab_token or "").strip() or None, clock)
        self._both: tuple[GitHub | GitLab, ...] = (self._github, self._gitlab)

    def find_links(self, text: str) -> list[Link]:
        return self._sites.find(text)

    def parse_link(self, text: str) -> Link:
        return self._sites.parse(text)

    async def fetch(self, link: Link) -> Change:
        return await (self._github if link.forge == "github" else self._gitlab).fetch(link)

    def line_url(self, link: Link, sha: str | None, path: str | None, line: int | None) -> str | None:
        if not sha or not path:
            return None
        blob = "blob" if link.forge == "github" else "-/blob"
        url = f"{link.repo_url}/{blob}/{quote(sha, safe='')}/{quote(path)}"
        # A rendered page has no line anchors.
        plain = "?plain=1" if path.lower().endswith(_RENDERED) else ""
        return f"{url}{plain}#L{line}" if line else url

    async def post_review(self, link: Link, sha: str | None, body: str, comments: Sequence[Comment]) -> str:
        """After `Unavailable` the review may exist all the same: ask `find_review` before trying again."""
        if not _takes_reviews(link):
            raise Refused("Only a GitHub pull request can take a review. Copy the findings over by hand.")
        return await self._github.post_review(link, sha, body, comments)

    async def find_review(self, link: Link, marker: str) -> str | None:
        return await self._github.find_review(link, marker) if _takes_reviews(link) else None

    async def list_paths(self, repo: str) -> list[str] | None:
        """The files on the default branch, or None when that cannot be known for sure."""
        if not is_repo_name(repo):
            return None
        # A name does not say which forge it is on, and the same name elsewhere is a stranger's.
        in_use = [forge for forge in self._both if _is_set_up(forge)] or [self._github]
        answers = []
        for forge in [self._gitlab] if repo.count("/") > 1 else in_use:
            try:
                answers.append(await forge.list_paths(repo))
            except Refused:
                continue
            except PrecedentError:
                return None
        return answers[0] if len(answers) == 1 else None

    async def probe(self) -> list[tuple[str, bool, str]]:
        return [await _probe(forge) for forge in self._both]

    async def aclose(self) -> None:
        for forge in self._both:
            await forge.api.aclose()


def _takes_reviews(link: Link) -> bool:
    return link.forge == "github" and link.kind == "pull"


def _is_set_up(forge: GitHub | GitLab) -> bool:
    return bool(forge.api.service.token) or forge.api.service.url not in _PUBLIC_APIS


async def _probe(forge: GitHub | GitLab) -> tuple[str, bool, str]:
    service = forge.api.service
    try:
        if _is_set_up(forge):
            await forge.probe()
    except PrecedentError as error:
        # With no token, being turned away shows that the server is there.
        if service.token or not isinstance(error, Refused):
            return service.name, False, str(error)
    if service.token:
        return service.name, True, "The token works."
    return service.name, True, f"Public repositories only. Set {service.token_setting} for private ones."
