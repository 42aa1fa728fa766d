"""Who we are on GitLab, and who may do what in a project."""

import re
from urllib.parse import quote

from bot.clock import Clock
from bot.errors import Unavailable
from bot.forges.api import Api, Credentials, Json, id_at, is_passing, number_at, text_at, value_at
from bot.forges.forge import Forge
from bot.forges.links import Link, is_loopback
from bot.forges.transport import ApiCall, Service
from bot.forges.types import Account, GitRemote, HostedRepo, MissingPermission
from bot.settings import Settings, reveal

_PUBLIC = "https://gitlab.com"
_REPORTER, _DEVELOPER = 20, 30
_DIFF_PAUSES = (1, 2, 4, 8)
# The names that GitLab gives to the accounts behind its own tokens.
_BOT_NAME = re.compile(r"(?:project|group)_\d+_bot|service_account_")


class GitLabAccess(Forge):
    name = "gitlab"

    def __init__(self, settings: Settings, clock: Clock) -> None:
        url = settings.gitlab_url.strip().rstrip("/").removesuffix("/api/v4")
        service = Service(
            name="GitLab",
            url=f"{url}/api/v4",
            sites=(url, _PUBLIC) if is_loopback(url) else (url,),
            is_default=url == _PUBLIC,
            url_setting="GITLAB_URL",
            token_setting="GITLAB_TOKEN",
            token_header="PRIVATE-TOKEN: {}",
            accept="application/json",
            needs="the read_api scope and the Reporter role",
            write_limits=((60, 60),),
        )
        self.api = Api(service, Credentials(reveal(settings.gitlab_token)), clock)
        self._site = url
        self._me: Account | None = None
        self._bots: dict[str, bool] = {}

    async def repository(self, repo: str) -> HostedRepo:
        facts = await self.api.get(project(repo), repo)
        name, branch = (
            (text_at(facts, "path_with_namespace") or repo).lower(),
            text_at(facts, "default_branch"),
        )
        tip = (
            await self._if_there(f"{project(name)}/repository/branches/{quote(branch, safe='')}")
            if branch
            else None
        )
        private = facts.get("visibility") in ("private", "internal")
        return HostedRepo(
            self.name, name, f"{self._site}/{name}", private, branch, text_at(tip, "commit", "id") or None
        )

    async def git_remote(self, repo: str) -> GitRemote:
        return GitRemote(f"{self._site}/{repo}.git", "oauth2", self.api.credentials.token)

    async def identity(self, repo: str) -> Account:
        self._me = self._me or await self._account(await self.api.get("/user", "the token's account"))
        return self._me

    async def can_write(self, repo: str, account: Account) -> bool:
        return await self._level(repo, account) >= _DEVELOPER

    async def missing_permissions(self, repo: str) -> list[MissingPermission]:
        if not self.api.credentials.token:
            return [MissingPermission("GITLAB_TOKEN", "post comments")]
        missing = []
        scopes = value_at(await self._if_there("/personal_access_tokens/self"), "scopes")
        if isinstance(scopes, list) and "api" not in scopes:
            missing.append(MissingPermission("the api scope", "post comments"))
        level = await self._level(repo, await self.identity(repo))
        if level < _REPORTER and (await self.repository(repo)).private:
            missing.append(MissingPermission("the Reporter role", "read the code"))
        if level < _DEVELOPER:
            missing.append(
                MissingPermission("the Developer role", "resolve threads and set a commit status", False)
            )
        return missing

    async def _level(self, repo: str, account: Account) -> int:
        if not account.id:
            return 0
        reply = await self.api.send(ApiCall(f"{project(repo)}/members/all/{quote(account.id, safe='')}"))
        member = {} if reply.status == 404 else self.api.json(reply, f"the members of {repo}", dict)
        return number_at(member, "access_level") or 0 if member.get("state") == "active" else 0

    async def _account(self, user: object) -> Account:
        """Only a user's own page says whether it is a bot, so each is looked up once."""
        key, login = id_at(user, "id"), text_at(user, "username") or "ghost"
        if key not in self._bots:
            is_bot = value_at(user, "bot")
            if is_bot is None and key and self.api.credentials.token:
                is_bot = value_at(await self._if_there(f"/users/{key}"), "bot")
            self._bots[key] = bool(is_bot or _BOT_NAME.match(login))
        return Account(key, login, self._bots[key])

    async def _if_there(self, path: str) -> Json | None:
        reply = await self.api.send(ApiCall(path))
        return self.api.json(reply, "a request", dict) if reply.status < 300 or is_passing(reply) else None

    async def _when_ready(self, link: Link) -> Json:
        """GitLab makes the diff some seconds after a push. Until then there is none, or the last one."""
        for pause in (0, *_DIFF_PAUSES):
            if pause:
                await self.api.clock.sleep(pause)
            request = await self.api.get(merge_request(link), link.label)
            sha, made_for = text_at(request, "sha"), text_at(request, "diff_refs", "head_sha")
            if not sha or made_for == sha or (not made_for and request.get("changes_count")):
                return request
        raise Unavailable(f"GitLab is still preparing the diff of {link.label}. Try again in a minute.")

    async def _version(self, link: Link, sha: str | None) -> Json:
        """The diff as it was at that commit, or the latest. Empty if GitLab has none."""
        path = f"{merge_request(link)}/versions"
        for version in await self.api.all(path, link.label):
            if sha in (None, version.get("head_commit_sha")):
                return await self.api.get(f"{path}/{id_at(version, 'id')}", link.label)
        return {}


def project(repo: str) -> str:
    return f"/projects/{quote(repo, safe='')}"


def merge_request(link: Link) -> str:
    return f"{project(link.repo)}/merge_requests/{link.ref}"
