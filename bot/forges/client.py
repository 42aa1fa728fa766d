"""One door to the configured forges."""

from collections.abc import Callable, Sequence

from bot.clock import Clock
from bot.errors import PrecedentError, Refused, Unavailable
from bot.forges.forge import Forge
from bot.forges.github.client import GitHub
from bot.forges.gitlab.client import GitLab
from bot.forges.links import Link, Sites, forges_for
from bot.forges.types import Change, HostedRepo


class Forges:
    def __init__(
        self,
        *,
        github_api_url: str,
        github_token: str | None,
        gitlab_url: str,
        gitlab_token: str | None,
        clock: Clock,
        github_app_id: str | None = None,
        github_app_key: str | None = None,
        screened: Callable[[Forge], Forge] = lambda forge: forge,
    ) -> None:
        self._screened = screened
        github_api_url = github_api_url.strip().rstrip("/")
        gitlab_url = gitlab_url.strip().rstrip("/").removesuffix("/api/v4")
        self._sites = Sites(github_api_url, gitlab_url)
        self._forges: dict[str, Forge] = {
            "github": GitHub(github_api_url, github_token, clock, github_app_id, github_app_key),
            "gitlab": GitLab(gitlab_url, gitlab_token, clock),
        }

    def __getitem__(self, name: str) -> Forge:
        """By the name in `Link.forge` or `HostedRepo.forge`."""
        return self._screened(self._forges[name])

    def find_links(self, text: str) -> list[Link]:
        return self._sites.find(text)

    def parse_link(self, text: str) -> Link:
        return self._sites.parse(text)

    async def fetch(self, link: Link) -> Change:
        return await self[link.forge].fetch(link)

    def line_url(self, link: Link, sha: str | None, path: str | None, line: int | None) -> str | None:
        return link.line_url(sha, path, line) if sha and path else None

    async def locate(self, text: str) -> HostedRepo:
        """The repository with this name or web address."""
        repo, names = self._sites.repository(text)
        found, refusals, outage = [], [], None
        for forge in self._in_use(names):
            try:
                found.append(await forge.repository(repo))
            except Refused as error:
                refusals.append(str(error))
            except Unavailable as error:
                # A forge that the team has no credentials for must not stand in the way of one that it uses.
                if forge.api.credentials.are_set:
                    raise
                outage = error
        if outage and not found:
            raise outage
        if len(found) > 1:
            raise Refused(f"Both forges have {repo}. Give its address: {found[0].url} or {found[1].url}.")
        if not found:
            usage = (
                "That is no repository on a configured forge. Give a name such as acme/pay, or its address."
            )
            raise Refused(" ".join(refusals) or usage)
        return found[0]

    async def list_paths(self, repo: str) -> list[str] | None:
        """The files on the default branch, or None when that cannot be known for sure."""
        answers = []
        for forge in self._in_use(forges_for(repo)):
            try:
                answers.append(await forge.list_paths(repo))
            except Refused:
                continue
            except PrecedentError:
                return None
        return answers[0] if len(answers) == 1 else None

    async def probe(self, repos: Sequence[str] = ()) -> list[tuple[str, bool, str]]:
        """A name, a verdict and the details: for each forge, then for each repository's name or address."""
        forges = [await _probe(forge) for forge in self._forges.values()]
        return forges + [await self._probe_repository(repo) for repo in repos]

    async def aclose(self) -> None:
        for forge in self._forges.values():
            await forge.api.aclose()

    def _in_use(self, names: Sequence[str]) -> list[Forge]:
        """A name does not say which forge it is on, and the same name elsewhere is a stranger's."""
        able = [self[name] for name in names]
        return [forge for forge in able if forge.api.is_set_up] or able[:1]

    async def _probe_repository(self, text: str) -> tuple[str, bool, str]:
        try:
            repo = await self.locate(text)
            missing = await self[repo.forge].missing_permissions(repo.name)
        except PrecedentError as error:
            return text, False, str(error)
        needs = [f"{'Needs' if p.required else 'Optional:'} {p.name}, to {p.purpose}." for p in missing]
        return repo.name, not any(p.required for p in missing), " ".join(needs) or "Has every permission."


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
