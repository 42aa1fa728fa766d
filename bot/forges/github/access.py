"""Who we are on GitHub, and who may do what in a repository."""

from urllib.parse import quote, urlsplit

from bot.clock import Clock
from bot.errors import Refused
from bot.forges.api import Api, Credentials, id_at, is_passing, text_at, value_at
from bot.forges.common import CommonCalls
from bot.forges.github.app import AppCredentials
from bot.forges.github.graphql import GraphQL
from bot.forges.github.payloads import account
from bot.forges.links import is_loopback
from bot.forges.transport import ApiCall, Service
from bot.forges.types import Account, GitRemote, HostedRepo, MissingPermission
from bot.settings import Settings, reveal

_NO_COMMIT = "0" * 40
# Each permission, and a request that shows whether a token has it. The writes are empty, so none can succeed.
_PERMISSIONS = (
    ("contents", "read", "/git/ref/heads/HEAD", "read the code", True),
    ("pull_requests", "read", "/pulls?per_page=1", "see pull requests", True),
    ("pull_requests", "write", "/pulls", "post comments", True),
    ("statuses", "write", f"/statuses/{_NO_COMMIT}", "set a commit status", False),
    ("contents", "write", "/git/refs", "resolve threads", False),
)
_TITLES = {"contents": "Contents", "pull_requests": "Pull requests", "statuses": "Commit statuses"}


class GitHubAccess(CommonCalls):
    name = "github"

    def __init__(self, settings: Settings, clock: Clock) -> None:
        url, token = settings.github_api_url.strip().rstrip("/"), reveal(settings.github_token)
        app_id, app_key = settings.github_app_id, reveal(settings.github_app_key)
        self._app = AppCredentials(token, app_id or "", app_key or "", clock) if app_id or app_key else None
        service = Service(
            name="GitHub",
            url=url,
            sites=_sites(url),
            is_default=url == "https://api.github.com",
            url_setting="GITHUB_API_URL",
            token_setting="GITHUB_TOKEN (or the App)" if self._app else "GITHUB_TOKEN",
            token_header="Authorization: Bearer {}",
            accept="application/vnd.github+json",
            needs='"Contents: read" and "Pull requests: read"',
            write_limits=((1, 1), (80, 60), (500, 3600)),
        )
        self.api = Api(service, self._app or Credentials(token), clock)
        if self._app:
            self._app.api = self.api
        self._sites = service.sites
        self._identities: dict[bool, Account] = {}
        self._graphql = GraphQL(self.api)

    async def repository(self, repo: str) -> HostedRepo:
        facts = await self.api.get(f"/repos/{repo}", repo)
        name, branch = (text_at(facts, "full_name") or repo).lower(), text_at(facts, "default_branch")
        ref = await self.api.find(f"/repos/{repo}/git/ref/heads/{quote(branch)}", repo, (403, 404, 409))
        head, private = text_at(ref, "object", "sha") or None, bool(facts.get("private"))
        return HostedRepo(self.name, name, f"{self._sites[0]}/{name}", private, branch, head)

    async def git_remote(self, repo: str) -> GitRemote:
        # The last address is on the API's own host, which is the only one to see the token.
        token = await self.api.credentials.token_for(f"/repos/{repo}")
        return GitRemote(f"{self._sites[-1]}/{repo}.git", "x-access-token", token)

    async def identity(self, repo: str) -> Account:
        app = self._app if self._app and await self._app.installation_token(repo) else None
        if bool(app) not in self._identities:
            path = f"/users/{quote(await app.login())}" if app else "/user"
            reply = await self.api.send(ApiCall(path, scope=f"/repos/{repo}"))
            if reply.status == 403:
                # The token of a GitHub Actions job has no /user.
                user = (await self._graphql.query(repo, "{ viewer { login databaseId } }", {})).get("viewer")
            else:
                user = self.api.json(reply, "the token's account", dict)
            self._identities[bool(app)] = account(user)
        return self._identities[bool(app)]

    async def can_write(self, repo: str, account: Account) -> bool:
        if not account.id:
            return False
        reply = await self.api.send(ApiCall(_permission_path(repo, account)))
        if reply.status == 404:
            return False
        if reply.status in (401, 403):
            raise Refused(
                f"GitHub would not say who may write to {repo}. "
                "Install the App there, or set GITHUB_TOKEN to that of an account with write access."
            )
        answer = self.api.json(reply, repo, dict)
        # A name that was given up can be someone else's by now.
        is_theirs = id_at(answer, "user", "id") in ("", account.id)
        return is_theirs and answer.get("permission") in ("admin", "maintain", "write")

    async def check_token(self) -> None:
        if self._app:
            await self._app.login()
            if not self._app.token:
                return
        reply = await self.api.send(ApiCall("/rate_limit", patient=False))
        if reply.status == 404:
            # An Enterprise Server with rate limits off has no such page.
            await super().check_token()
        else:
            self.api.json(reply, "the token's account", dict)

    async def missing_permissions(self, repo: str) -> list[MissingPermission]:
        installation = await self._app.installation(repo) if self._app else None
        if not (installation or self.api.credentials.token):
            return [MissingPermission("the App installed" if self._app else "GITHUB_TOKEN", "post comments")]
        missing = []
        for name, level, path, purpose, required in _PERMISSIONS:
            if installation:
                has_it = value_at(installation, "permissions", name) in (level, "write")
            else:
                has_it = await self._is_allowed(f"/repos/{repo}{path}", level)
            if not has_it:
                missing.append(MissingPermission(f'"{_TITLES[name]}: {level}"', purpose, required))
        if not installation:
            reply = await self.api.send(ApiCall(_permission_path(repo, await self.identity(repo))))
            if reply.status == 403:
                missing.append(
                    MissingPermission("write access for the token's account", "check who may teach")
                )
        return missing

    async def _is_allowed(self, path: str, level: str) -> bool:
        """GitHub does not tell a token its permissions, but checks them before it looks at a request."""
        is_write = level == "write"
        reply = await self.api.send(ApiCall(path, "POST", {}, repeatable=True) if is_write else ApiCall(path))
        if reply.status == 401 or is_passing(reply):
            self.api.check(reply, "a check of permissions")
        return reply.status != 403 and not (is_write and reply.status == 404)


def _sites(api_url: str) -> tuple[str, ...]:
    api = urlsplit(api_url)
    host = api.netloc.rpartition("@")[2].lower()
    if host == "api.github.com" or (host.startswith("api.") and host.endswith(".ghe.com")):
        return (f"https://{host.removeprefix('api.')}",)
    own = f"{api.scheme}://{host}"
    # An Enterprise Server has repositories of its own: github.com's acme/pay is not its acme/pay.
    return (own,) if api.path == "/api/v3" and not is_loopback(api_url) else ("https://github.com", own)


def _permission_path(repo: str, account: Account) -> str:
    return f"/repos/{repo}/collaborators/{quote(account.login, safe='')}/permission"
