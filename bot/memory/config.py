"""Channel and team settings, and the rights that they give."""

from typing import Any

from bot.caller import Caller
from bot.memory import policy
from bot.memory.policy import ChannelPolicy, TeamPolicy
from bot.memory.records import Viewer
from bot.services import Services


async def admit(
    services: Services, signature: str, is_admin: bool, channel: str | None, private: bool, job: str
) -> Caller:
    """For a member whom Slack has vouched for."""
    actor = await services.ledger.read(policy.actor_in, signature, is_admin, channel, private)
    return Caller(services, actor, channel, job)


async def audience(services: Services, channel: str | None, private: bool) -> Viewer:
    return await services.ledger.read(policy.viewer_in, channel, private)


async def of_channel(caller: Caller) -> ChannelPolicy:
    return await caller.services.ledger.read(policy.channel, caller.channel)


async def of_team(services: Services) -> TeamPolicy:
    return await services.ledger.read(policy.team)


async def configure(caller: Caller, changes: dict[str, Any]) -> None:
    await caller.write("config", lambda db: policy.configure(db, caller.channel or "", changes, caller.actor))
