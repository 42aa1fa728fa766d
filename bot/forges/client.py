"""One door to the configured forges."""

from collections.abc import Sequence

from bot.clock import Clock
from bot.errors import PrecedentError, Refused
from bot.forges.forge import Forge
from bot.forges.github import GitHub
from bot.forges.gitlab import GitLab
from bot.forges.links import Link, Sites, forges_for
from bot.forges.types import Change, Comment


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
        self._forges: dict[str, Forge] = {
            "github": GitHub(github_api_url, github_token, clock),
            "gitlab": GitLab(gitlab_url, gitlab_token, clock),
        }

    def __getitem__(self, name: str) -> Forge:
        """By the name in `Link.forge`."""
        return self._forges[name]

    def find_links(self, text: str) -> list[Link]:
        return self._sites.find(text)

    def parse_link(self, text: str) -> Link:
        return self._sites.parse(text)

    async def fetch(self, link: Link) -> Change:
        return await self._forges[link.forge].fetch(link)

    def line_url(self, link: Link, sha: str | None, path: str | None, line: int | None) -> str | None:
        return link.line_url(sha, path, line) if sha and path else None

    async def post_review(self, link: Link, sha: str | None, body: str, comments: Sequence[Comment]) -> str:
        """After `Unavailable` the review may exist all the same: ask `find_review` before trying again."""
        return await self._forges[link.forge].post_review(link, sha, body, comments)

    async def find_review(self, link: Link, marker: str) -> str | None:
        return await self._forges[link.forge].find_review(link, marker) if link.kind == "pull" else None

    async def list_paths(self, repo: str) -> list[str] | None:
        """The files on the default branch, or None when that cannot be known for sure."""
        # A name does not say which forge it is on, and the same name elsewhere is a stranger's.
        able = [self._forges[name] for name in forges_for(repo)]
        answers = []
        for forge in [forge for forge in able if forge.api.is_set_up] or able[:1]:
            try:
                answers.append(await forge.list_paths(repo))
            except Refused:
                continue
            except PrecedentError:
                return None
        return answers[0] if len(answers) == 1 else None

    async def probe(self) -> list[tuple[str, bool, str]]:
        return [await _probe(forge) for forge in self._forges.values()]

    async def aclose(self) -> None:
        for forge in self._forges.values():
            await forge.api.aclose()


async def _probe(forge: Forge) -> tuple[str, bool, str]:
    service, has_token = forge.api.service, forge.api.credentials.are_set
    try:
        if forge.api.is_set_up:
            await forge.check_token()
    except PrecedentError as error:
        # With no token, being turned away shows that the server is there.
        if has_token or not isinstance(error, Refused):
            return service.name, False, str(error)
    if has_token:
        return service.name, True, f"The token works. It needs {service.needs} on each private repository."
    return service.name, True, f"Public repositories only. Set {service.token_setting} for private ones."
