"""Calls to Slack, with its failures sorted into those worth retrying and those to explain."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, cast

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_async_handlers import (
    AsyncConnectionErrorRetryHandler,
    AsyncRateLimitErrorRetryHandler,
)
from slack_sdk.web.async_client import AsyncWebClient

from bot.errors import Refused, Unavailable
from bot.settings import Settings, reveal
from bot.slack.blocks import Message

_log = logging.getLogger(__name__)

SCOPES = {"commands", "chat:write", "im:history"} | {
    f"{subject}:read" for subject in ("app_mentions", "channels", "files", "groups", "users")
}
OPTIONAL_SCOPES = {
    "channels:history": "replies in public channels need a mention, and their threads cannot be read",
    "groups:history": "replies in private channels need a mention, and their threads cannot be read",
    "reactions:read": "👍 and 👎 on a finding do nothing",
}
"""Each with what an install without it lacks."""
_PASSING = (
    "ratelimited",
    "rate_limited",
    "internal_error",
    "fatal_error",
    "service_unavailable",
    "request_timeout",
)
_NOT_HERE = "I am not in this conversation. Invite me with `/invite @precedent`, or send me a direct message."
_BAD_TOKEN = (
    "Slack does not accept the token. Copy SLACK_BOT_TOKEN and SLACK_APP_TOKEN from the app's settings again."
)
_ADVICE = {
    "not_in_channel": _NOT_HERE,
    "channel_not_found": _NOT_HERE,
    "is_archived": "This channel is archived. Try again in another one.",
    "expired_trigger_id": "Slack gave me too little time to open that form. Try again.",
    "missing_scope": (
        "The Slack app lacks a scope. Ask an admin to update it from manifest.yml and reinstall it."
    ),
    **dict.fromkeys(("invalid_auth", "not_authed", "token_revoked", "account_inactive"), _BAD_TOKEN),
    "not_allowed_token_type": (
        "SLACK_BOT_TOKEN starts with xoxb- and SLACK_APP_TOKEN with xapp-. Check that they are not swapped."
    ),
}


class SlackDown(Unavailable):
    """Slack could not be reached. The job that met this runs again."""


class SlackRefused(Refused):
    def __init__(self, code: str) -> None:
        super().__init__(
            _ADVICE.get(
                code, f"Slack refused that ({code}). Try again, or ask an admin to run `precedent doctor`."
            )
        )
        self.code = code


class Gateway:
    def __init__(self, settings: Settings, session: aiohttp.ClientSession) -> None:
        tokens = {
            "SLACK_BOT_TOKEN": reveal(settings.slack_bot_token),
            "SLACK_APP_TOKEN": reveal(settings.slack_app_token),
        }
        if missing := [name for name, token in tokens.items() if not token]:
            raise Refused(
                f"Slack needs {' and '.join(missing)}. "
                "Create the app from manifest.yml, as docs/slack.md shows, "
                "and put its tokens in .env."
            )
        self.session = session
        self.app_token = tokens["SLACK_APP_TOKEN"]
        self.client = AsyncWebClient(
            token=tokens["SLACK_BOT_TOKEN"],
            base_url=settings.slack_api_url.rstrip("/") + "/",
            session=session,
            retry_handlers=[
                AsyncConnectionErrorRetryHandler(),
                AsyncRateLimitErrorRetryHandler(max_retry_count=3),
            ],
        )
        self.team = self.bot_user = self.workspace = ""
        self.enterprise: str | None = None
        self.scopes: set[str] | None = None
        self.screen: Callable[[str, Message], Awaitable[Message]] | None = None
        """Gives a message as its channel may see it."""

    async def sign_in(self) -> None:
        identity = await self.call("auth_test")
        self.team, self.bot_user = identity["team_id"], identity["user_id"]
        self.workspace, self.enterprise = identity.get("team", ""), identity.get("enterprise_id")

    async def socket_address(self) -> str:
        return str((await self.call("apps_connections_open", app_token=self.app_token))["url"])

    async def call(self, method: str, **arguments: Any) -> dict[str, Any]:
        try:
            response = await getattr(self.client, method)(**arguments)
        except SlackApiError as error:
            data = getattr(error.response, "data", None)
            code = str(data.get("error")) if isinstance(data, dict) and data.get("error") else "fatal_error"
            if code in _PASSING:
                raise SlackDown(f"Slack answered {method} with {code}. Try again shortly.") from None
            _log.debug("Slack refused %s: %s", method, code)
            raise SlackRefused(code) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise SlackDown(
                f"Slack cannot be reached ({type(error).__name__}). Check the network and SLACK_API_URL."
            ) from None
        if granted := next(
            (value for name, value in response.headers.items() if name.lower() == "x-oauth-scopes"), None
        ):
            self.scopes = {scope.strip() for scope in granted.split(",")}
        return cast(dict[str, Any], response.data)

    async def send(self, method: str, message: Message, **arguments: Any) -> dict[str, Any]:
        if self.screen:
            message = await self.screen(arguments["channel"], message)
        if method == "chat_postMessage":
            arguments |= {"unfurl_links": False, "unfurl_media": False}
        try:
            return await self.call(method, **message.payload(), **arguments)
        except SlackRefused as error:
            if error.code not in ("msg_blocks_too_long", "msg_too_long"):
                raise
        return await self.call(method, **message.payload(cautious=True), **arguments)

    async def permalink(self, channel: str, ts: str) -> str | None:
        with suppress(SlackRefused, SlackDown):
            return (await self.call("chat_getPermalink", channel=channel, message_ts=ts)).get("permalink")
        return None

    async def respond(self, url: str, message: Message, *, replace: bool) -> None:
        body = message.payload() | {"response_type": "ephemeral", "replace_original": replace}
        try:
            async with self.session.post(url, json=body, allow_redirects=False) as response:
                if response.status >= 300:
                    raise SlackRefused("expired_url")
        except (aiohttp.ClientError, TimeoutError) as error:
            raise SlackRefused("expired_url") from error
