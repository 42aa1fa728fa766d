"""Who we are on Gitea, and who may do what in a repository."""

from urllib.parse import quote

from bot.clock import Clock
from bot.errors import Refused
from bot.forges.api import Api, Credentials, id_at, is_passing, number_at, text_at, value_at
from bot.forges.common import CommonCalls
from bot.forges.transport import ApiCall, Service
from bot.forges.types import Account, GitRemote, HostedRepo, MissingPermission
from bot.settings import Settings, reveal

_DELETED_USER = -1
# Each scope, and where an empty write shows whether a token has it. None can succeed.
_SCOPES = (
    ("write:repository", "/pulls", "post reviews and set a commit status"),
    ("write:issue", "/issues/0/comments", "post comments"),
)


class GiteaAccess(CommonCalls):
    name = "gitea"

    def __init__(self, settings: Settings, clock: Clock) -> None:
        self._site = (settings.gitea_url or "").strip().rstrip("/").removesuffix("/api/v1")
        service = Service(
            name="Gitea",
            url=self._site and f"{self._site}/api/v1",
            sites=(self._site,) if self._site else (),
            is_default=not self._site,
            url_setting="GITEA_URL",
            token_setting="GITEA_TOKEN",
            token_header="Authorization: token {}",
            accept="application/json",
            needs="the read:repository, read:issue and read:user scopes",
            # It has no limit of its own. This one keeps a fault of ours from flooding a small server.
            write_limits=((300, 60),),
            page_size="limit",
        )
        self.api = Api(service, Credentials(reveal(settings.gitea_token)), clock)
        self._me: Account | None = None

    async def repository(self, repo: str) -> HostedRepo:
        facts = await self.api.get(f"/repos/{repo}", repo)
        name, branch = (text_at(facts, "full_name") or repo).lower(), text_at(facts, "default_branch")
        tip = await self.api.find(f"/repos/{name}/branches/{quote(branch)}", repo, (403, 404))
        # `internal` is a repository of a private organisation.
        private, head = bool(facts.get("private") or facts.get("internal")), text_at(tip, "commit", "id")
        return HostedRepo(self.name, name, f"{self._site}/{name}", private, branch, head or None)

    async def git_remote(self, repo: str) -> GitRemote:
        return GitRemote(f"{self._site}/{repo}.git", "x-access-token", self.api.credentials.token)

    async def identity(self, repo: str) -> Account:
        self._me = self._me or account(await self.api.get("/user", "the token's account"))
        return self._me

    async def can_write(self, repo: str, account: Account) -> bool:
        if not account.id:
            return False
        path = f"/repos/{repo}/collaborators/{quote(account.login, safe='')}/permission"
        reply = await self.api.send(ApiCall(path))
        if reply.status == 403:
            raise Refused(
                f"Gitea tells only an administrator of {repo} who may write to it, so nobody is heard there. "
                "Make GITEA_TOKEN's account an administrator of that repository."
            )
        answer = {} if reply.status == 404 else self.api.json(reply, repo, dict)
        # A name that was given up can be someone else's by now.
        is_theirs = id_at(answer, "user", "id") == account.id
        return is_theirs and answer.get("permission") in ("owner", "admin", "write")

    async def missing_permissions(self, repo: str) -> list[MissingPermission]:
        if not self.api.credentials.token:
            return [MissingPermission("GITEA_TOKEN", "post comments")]
        missing = []
        for scope, path, purpose in _SCOPES:
            reply = await self.api.send(ApiCall(f"/repos/{repo}{path}", "POST", {}, repeatable=True))
            if reply.status == 401 or is_passing(reply):
                self.api.check(reply, "a check of permissions")
            if reply.status == 403:
                missing.append(MissingPermission(f"the {scope} scope", purpose))
        if not value_at(await self.api.get(f"/repos/{repo}", repo), "permissions", "admin"):
            purpose = "learn who may write there. Until then it hears nobody"
            missing.append(MissingPermission("its account to be an administrator of the repository", purpose))
        return missing


def account(user: object) -> Account:
    """Accounts have no flag for a bot. Gitea's own, such as that of Actions, have negative ids."""
    number = number_at(user, "id") or _DELETED_USER
    key = "" if number == _DELETED_USER else str(number)
    return Account(key, text_at(user, "login") or "ghost", number < _DELETED_USER)
