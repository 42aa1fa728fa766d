"""Running a request: check who is asking, find its handler, and explain any failure."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bot.caller import Job
from bot.errors import LedgerDown, PrecedentError, Refused
from bot.memory import config
from bot.slack.blocks import Message, plain, section
from bot.slack.connection.gateway import SlackDown, SlackRefused
from bot.slack.connection.interaction import Interaction, Workspace
from bot.slack.connection.payloads import Request, metadata
from bot.slack.markup import clip, escape

_log = logging.getLogger(__name__)
_RETRIES = 8
_UNCHECKED = "Slack would not tell me who you are or where this is, so I did nothing. Try again shortly."


@dataclass(frozen=True, slots=True)
class Dispatcher:
    workspace: Workspace

    async def run(self, job: Job) -> None:
        request = Request.model_validate(job.payload)
        handler = self.workspace.routes.handlers.get(request.handler or request.route, _outdated)
        await self._explaining(request, handler, may_retry=job.failures < _RETRIES)

    async def abandon(self, job: Job) -> None:
        problem = (
            "Something went wrong, and that may not have been done. "
            "Try again; if it fails again, ask an admin to check the log."
        )
        await self._explain(Request.model_validate(job.payload), problem)

    async def open_modal(self, request: Request, trigger: str) -> None:
        async def show(ctx: Interaction) -> None:
            view = await self.workspace.routes.openers[request.route](ctx) | {
                "private_metadata": metadata(request)
            }
            method = "views_push" if request.origin.modal else "views_open"
            await self.workspace.gateway.call(method, trigger_id=trigger, view=view)

        await self._explaining(request, show, may_retry=False)

    async def _explaining(
        self, request: Request, handler: Callable[[Interaction], Awaitable[None]], *, may_retry: bool
    ) -> None:
        try:
            ctx = await self._admit(request)
        except PrecedentError as error:
            if may_retry and isinstance(error, LedgerDown):
                raise
            # A guest who replies or reacts in a thread has asked the bot for nothing.
            if not request.overheard:
                await self._explain(request, _UNCHECKED if isinstance(error, SlackDown) else str(error))
            return
        try:
            await handler(ctx)
        except PrecedentError as error:
            # Part of the work may be saved by now, and only another try can give its receipt.
            if may_retry and isinstance(error, SlackDown | LedgerDown):
                raise
            await self._explain(request, str(error))

    async def _admit(self, request: Request) -> Interaction:
        access, channel = self.workspace.access, request.origin.channel
        member, private = await asyncio.gather(
            access.member(request.user), access.is_private(channel, known_shared=request.shared)
        )
        services = self.workspace.services
        caller = await config.admit(
            services, member.signature, member.is_admin, channel, private, request.key
        )
        return Interaction(self.workspace, request, caller)

    async def _explain(self, request: Request, problem: str) -> None:
        blocks = [section(escape(problem))]
        if typed := request.fields.get("text") or request.fields.get("note"):
            blocks.append(section(plain(f"You wrote: {clip(typed, 2500)}")))
        try:
            if request.route == "home":
                await self.workspace.gateway.call(
                    "views_publish", user_id=request.user, view={"type": "home", "blocks": blocks}
                )
            else:
                await self.workspace.tell(request, Message(problem, blocks))
        except SlackRefused as error:
            _log.warning("could not tell %s that %s failed: %s", request.user, request.route, error)


async def _outdated(_: Interaction) -> None:
    raise Refused("That button does nothing in this version. Try `/review help`.")
