"""A GitHub App's tokens: one for each installation, renewed before its hour is up."""

import asyncio
import re
from datetime import datetime, timedelta

from bot.clock import Clock
from bot.errors import Refused
from bot.forges.api import Api, Credentials, Json, id_at, text_at, time_at
from bot.forges.transport import ApiCall

_REPO = re.compile(r"/repos/([^/]+/[^/?]+)")
_MARGIN = timedelta(minutes=5)


class AppCredentials(Credentials):
    """Where the App is not installed, the plain token serves, if there is one."""

    api: Api

    def __init__(self, token: str | None, app_id: str, key: str, clock: Clock) -> None:
        super().__init__(token)
        self.are_set = True
        self._app_id = app_id.strip()
        # A .env file or a CI secret often holds the key on one line.
        self._key = key.strip().replace("\\n", "\n")
        self._clock = clock
        self._turn = asyncio.Lock()
        self._jwt: tuple[str, datetime] | None = None
        self._by_repo: dict[str, tuple[str | None, datetime]] = {}
        self._by_installation: dict[str, tuple[str, datetime]] = {}

    async def token_for(self, path: str) -> str | None:
        named = _REPO.match(path)
        return (named and await self.installation_token(named[1])) or self.token

    def discard(self, token: str) -> bool:
        was_ours = token.startswith("ghs_") and token != self.token
        self._by_repo = {key: held for key, held in self._by_repo.items() if held[0] != token}
        self._by_installation = {key: held for key, held in self._by_installation.items() if held[0] != token}
        return was_ours

    async def installation_token(self, repo: str) -> str | None:
        if (held := self._by_repo.get(repo)) and held[1] > self._clock.now():
            return held[0]
        async with self._turn:
            installation = id_at(await self.installation(repo), "id")
            held = await self._issue(installation) if installation else (None, self._clock.now() + _MARGIN)
            self._by_repo[repo] = held
            return held[0]

    async def installation(self, repo: str) -> Json | None:
        return await self._ask(f"/repos/{repo}/installation")

    async def login(self) -> str:
        if not (slug := text_at(await self._ask("/app"), "slug")):
            raise self._rejected()
        return f"{slug}[bot]"

    async def _issue(self, installation: str) -> tuple[str, datetime]:
        if not (held := self._by_installation.get(installation)) or held[1] <= self._clock.now():
            issued = await self._ask(f"/app/installations/{installation}/access_tokens", "POST")
            if not (token := text_at(issued, "token")):
                raise Refused("GitHub gave the App no token. Check that it is still installed.")
            held = self._by_installation[installation] = (token, time_at(issued, "expires_at") - _MARGIN)
        return held

    async def _ask(self, path: str, method: str = "GET") -> Json | None:
        reply = await self.api.send(ApiCall(path, method, token=self._signed(), repeatable=True, writes=0))
        if reply.status == 401:
            raise self._rejected()
        if reply.status == 403:
            raise Refused("GitHub turned the App away. Check that its installation is not suspended.")
        return None if reply.status == 404 else self.api.json(reply, "the App", dict)

    def _signed(self) -> str:
        import jwt

        if not (self._app_id and self._key):
            raise Refused("A GitHub App needs both GITHUB_APP_ID and GITHUB_APP_KEY. Set the other one too.")
        now = self._clock.now()
        if not self._jwt or self._jwt[1] <= now:
            # A minute to spare at each end allows for clocks that differ.
            claims = {
                "iss": self._app_id,
                "iat": int(now.timestamp()) - 60,
                "exp": int(now.timestamp()) + 540,
            }
            try:
                self._jwt = (jwt.encode(claims, self._key, "RS256"), now + _MARGIN)
            except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
                raise Refused(
                    "GITHUB_APP_KEY is not a private key. Set it to the whole text of the App's .pem file."
                ) from None
        return self._jwt[0]

    def _rejected(self) -> Refused:
        return Refused(
            "GitHub rejected the App. Check GITHUB_APP_ID, GITHUB_APP_KEY and this machine's clock."
        )
