"""One door to the configured forges."""

from collections.abc import Callable, Sequence
from importlib import import_module

from bot.clock import Clock
from bot.errors import PrecedentError, Refused, Unavailable
from bot.forges import FORGES
from bot.forges.forge import Forge
from bot.forges.links import Link, Sites, forges_for
from bot.forges.types import Change, HostedRepo
from bot.settings import Settings


class Forges:
    def __init__(
        self, settings: Settings, clock: Clock, screened: Callable[[Forge], Forge] = lambda forge: forge
    ) -> None:
        self._screened = screened
        self._forges: dict[str, Forge] = {
            name: import_module(f"bot.forges.{name}.client").Client(settings, clock) for name in FORGES
        }
        apis = {name: forge.api for name, forge in self._forges.items()}
        likeliest = sorted(
            apis, key=lambda name: (not apis[name].credentials.are_set, not apis[name].is_set_up)
        )
        self._sites = Sites(
            {name: apis[name].service.sites for name in likeliest},
            [api.service.url_setting for api in apis.values()],
        )
        self.have_credentials = any(api.credentials.are_set for api in apis.values())
        self.token_settings = " or ".join(api.service.token_setting for api in apis.values())
        """For advice."""

    def __getitem__(self, name: str) -> Forge:
        """By the name in `Link.forge` or `HostedRepo.forge`."""
        return self._screened(self._forges[name])

    def candidates(self, repo: str, known: str | None = None) -> list[Forge]:
        """Where to look for a repository: on its `known` forge, or else on those that the team has set up.

        A name does not say which forge it is on, and the same name elsewhere is a stranger's.
        """
        able = [self[name] for name in ([known] if known else forges_for(repo))]
        return [forge for forge in able if forge.api.is_set_up] or able[:1]

    def is_set_up_for(self, repo: str) -> bool:
        return any(forge.api.is_set_up for forge in self.candidates(repo))

    def of_remote(self, url: str) -> str | None:
        """The name of the forge that a clone's remote is on."""
        return self._sites.of_remote(url)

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
        repo, known = self._sites.repository(text)
        found, refusals, outage = [], [], None
        for forge in self.candidates(repo, known):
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
            addresses = " or ".join(each.url for each in found)
            raise Refused(f"More than one forge has {repo}. Give its address: {addresses}.")
        if not found:
            usage = (
                "That is no repository on a configured forge. Give a name such as acme/pay, or its address."
            )
            raise Refused(" ".join(refusals) or usage)
        return found[0]

    async def list_paths(self, repo: str) -> list[str] | None:
        """The files on the default branch, or None when that cannot be known for sure."""
        answers = []
        for forge in self.candidates(repo):
            try:
                answers.append(await forge.list_paths(repo))
            except Refused:
                continue
            except PrecedentError:
                return None
        return answers[0] if len(answers) == 1 else None

    async def probe(self, repos: Sequence[str] = ()) -> list[tuple[str, bool, str]]:
        """A name, a verdict and the details: for each forge, then for each repository's name or address."""
        offered = (forge for forge in self._forges.values() if forge.api.service.url or forge.api.is_set_up)
        forges = [await _probe(forge) for forge in offered]
        return forges + [await self._probe_repository(repo) for repo in repos]

    async def aclose(self) -> None:
        for forge in self._forges.values():
            await forge.api.aclose()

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
