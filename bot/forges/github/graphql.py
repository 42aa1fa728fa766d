"""GitHub's GraphQL API, whose failures arrive with status 200."""

import re

from bot.errors import Refused, Unavailable
from bot.forges.api import Api, Json, objects, text_at
from bot.forges.limits import RateLimited
from bot.forges.transport import ApiCall

_REASON = re.compile(r"resolutionReason(?:: \w+)?")


class QueryRefused(Refused):
    def __init__(self, message: str, errors: list[Json]) -> None:
        super().__init__(message)
        self.errors = errors


class GraphQL:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._has_reasons = True

    async def query(self, repo: str, query: str, variables: Json, *, partial: bool = False) -> Json:
        """With `partial`, what is not found is null and no failure."""
        if self._has_reasons:
            try:
                return await self._send(repo, query, variables, partial)
            except QueryRefused as refusal:
                # An older Enterprise Server does not know why a thread was resolved.
                if not any(_REASON.search(text_at(error, "message")) for error in refusal.errors):
                    raise
                self._has_reasons = False
        return await self._send(repo, _REASON.sub("", query), variables, partial)

    async def _send(self, repo: str, query: str, variables: Json, partial: bool) -> Json:
        url = f"{self._api.service.url.removesuffix('/v3')}/graphql"
        payload, writes = {"query": query, "variables": variables}, int(query.startswith("mutation"))
        reply = await self._api.send(
            ApiCall(url, "POST", payload, repeatable=True, writes=writes, scope=f"/repos/{repo}")
        )
        if reply.status == 401 and not await self._api.credentials.token_for(f"/repos/{repo}"):
            raise Refused("GitHub shows review threads only to a token. Set GITHUB_TOKEN.")
        answer = self._api.json(reply, repo, dict)
        errors = [e for e in objects(answer.get("errors")) if not (partial and e.get("type") == "NOT_FOUND")]
        kinds = {text_at(error, "type") for error in errors}
        if kinds & {"RATE_LIMITED", "RATE_LIMIT"}:
            reset = reply.headers.get("x-ratelimit-reset", "")
            now = self._api.clock.now()
            raise RateLimited(
                "GitHub", now, max(60, int(reset) - now.timestamp() if reset.isdecimal() else 0)
            )
        if kinds & {"FORBIDDEN", "NOT_FOUND", "INSUFFICIENT_SCOPES"} or (errors and "data" not in answer):
            setting = self._api.service.token_setting
            raise QueryRefused(
                f"GitHub would not show the threads of {repo}. Check that {setting} can read them.", errors
            )
        if errors or not isinstance(data := answer.get("data"), dict):
            raise Unavailable(f"GitHub failed on the threads of {repo}. Try again in a minute.")
        return data
