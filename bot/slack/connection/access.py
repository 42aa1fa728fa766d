"""Who is asking, and where. Whatever cannot be established is refused."""

import asyncio
import time
from dataclasses import dataclass
from typing import Any

from bot.errors import NotAllowed
from bot.settings import Settings
from bot.slack.connection.gateway import Gateway, SlackRefused

_FRESH_SECONDS = 10
"""How long a change of role or of sharing can go unnoticed. It keeps a burst inside Slack's rate limits."""
_OUTSIDE_USER = ("is_restricted", "is_ultra_restricted", "is_stranger", "deleted")
_OUTSIDE_CHANNEL = ("is_ext_shared", "is_pending_ext_shared")


@dataclass(frozen=True, slots=True)
class Member:
    signature: str
    is_admin: bool


def _signature(user_id: str, user: dict[str, Any]) -> str:
    profile = user.get("profile") or {}
    name = (
        profile.get("display_name") or user.get("real_name") or profile.get("real_name") or user.get("name")
    )
    return f"{(name or user_id)[:80]} <{user_id}>"


class Access:
    def __init__(self, gateway: Gateway, settings: Settings) -> None:
        self._gateway = gateway
        self._admins = settings.admins.replace(",", " ").split()
        self._open_door = settings.allow_outsiders
        self._known: dict[str, tuple[float, asyncio.Task[dict[str, Any]]]] = {}

    async def member(self, user_id: str) -> Member:
        try:
            user = (await self._lookup("users_info", user=user_id))["user"]
        except SlackRefused as error:
            raise NotAllowed(f"I could not check who you are, so I did nothing. {error}") from error
        grid = (user.get("enterprise_user") or {}).get("enterprise_id")
        ours = user.get("team_id", self._gateway.team) == self._gateway.team or (
            grid and grid == self._gateway.enterprise
        )
        if not self._open_door and (not ours or any(user.get(flag) for flag in _OUTSIDE_USER)):
            raise NotAllowed(
                "Precedent works only for full members of this workspace. Ask one of them to do this."
            )
        is_admin = user_id in self._admins or bool(ours and (user.get("is_admin") or user.get("is_owner")))
        return Member(_signature(user_id, user), is_admin)

    async def signature(self, user_id: str) -> str:
        """For giving credit. It vouches for nobody."""
        try:
            return _signature(user_id, (await self._lookup("users_info", user=user_id))["user"])
        except SlackRefused:
            return _signature(user_id, {})

    async def is_private(self, channel_id: str | None, *, known_shared: bool = False) -> bool:
        """Raises for a conversation that the bot must not speak in."""
        # The bot can post in no DM but its own, where the one other member has been checked.
        if channel_id is None or channel_id.startswith("D"):
            return channel_id is not None
        try:
            channel = (await self._lookup("conversations_info", channel=channel_id))["channel"]
        except SlackRefused as error:
            if error.code != "missing_scope":
                raise
            raise NotAllowed(
                "I cannot check who is in this conversation. "
                "In a group DM, use a channel or message me directly; "
                "otherwise ask an admin to run `precedent doctor`."
            ) from error
        if not self._open_door and (known_shared or any(channel.get(flag) for flag in _OUTSIDE_CHANNEL)):
            raise NotAllowed(
                "This channel is shared outside the workspace, so Precedent does not work in it. "
                "Use an internal channel or a direct message."
            )
        return any(channel.get(flag) for flag in ("is_private", "is_im", "is_mpim", "is_group"))

    async def _lookup(self, method: str, **subject: str) -> dict[str, Any]:
        now, key = time.monotonic(), "".join(subject.values())
        self._known = {
            name: (since, task)
            for name, (since, task) in self._known.items()
            if now - since < _FRESH_SECONDS and not (task.done() and task.exception())
        }
        if key not in self._known:
            self._known[key] = now, asyncio.create_task(self._gateway.call(method, **subject))
        return await asyncio.shield(self._known[key][1])
