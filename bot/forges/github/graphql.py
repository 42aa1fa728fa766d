"""GitHub's GraphQL API, whose failures arrive with status 200."""

from bot.errors import Refused, Unavailable
from bot.forges.api import Api, Json, objects, text_at
from bot.forges.limits import RateLimited
from bot.forges.transport import ApiCall


class QueryRefused(Refused):
    pass


class GraphQL:
    def __init__(self, api: Api) -> None:
        self._api = api

    async def query(self, repo: str, query: str, variables: Json, *, partial: bool = False) -> Json:
        """With `partial`, what is not found is null and no failure."""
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
                f"GitHub would not show the threads of {repo}. Check that {setting} can read them."
            )
        if errors or not isinstance(data := answer.get("data"), dict):
            raise Unavailable(f"GitHub failed on the threads of {repo}. Try again in a minute.")
        return data
