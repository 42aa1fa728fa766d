"""A Slack thread as the place of a conversation."""

import asyncio
from contextlib import suppress
from typing import Any

from bot.errors import Refused
from bot.review import reviews
from bot.slack.connection.gateway import SlackDown, SlackRefused
from bot.slack.connection.interaction import Interaction
from bot.slack.connection.payloads import said_in
from bot.talk import threads
from bot.talk.threads import Said, Turn, Venue

_MOST_PAGES = 5
_HISTORY_SECONDS = 8
_STATUS_SECONDS = 2


class SlackThread(Venue):
    source = "Slack"

    def __init__(self, ctx: Interaction) -> None:
        self._ctx, self._gateway, self._thread = ctx, ctx.workspace.gateway, ctx.request.origin.thread
        self.is_shared = bool(self._thread) and not ctx.channel.startswith("D")
        self._has_status = False

    async def said(self) -> Said:
        ctx, request = self._ctx, self._ctx.request
        # Under a memory's card, "that" is the memory.
        keys = await threads.post_keys(ctx.services, ctx.channel, self._thread) if self._thread else []
        return Said(
            request.text,
            # In a direct message people seldom use threads, so all of it is one conversation.
            "direct" if ctx.channel.startswith("D") else self._thread or f"commands:{request.user}",
            request.origin.message or "",
            addressed=not request.overheard,
            review=await reviews.in_thread(ctx.caller, self._thread),
            cards=[key.removeprefix("card:") for key in keys if key.startswith("card:")],
        )

    async def history(self) -> list[Turn]:
        now = self._ctx.request.origin.message
        return [] if now == self._thread else [t for t in await self._lines() if t.key < (now or "")]

    async def discussion(self, request: str) -> list[Turn]:
        if links := [link for link in self._ctx.services.forges.find_links(request) if link.kind == "pull"]:
            self._ctx.actor.require_repo(links[0].repo)
            return await threads.on_pull(self._ctx.services, links[0])
        asking = self._ctx.request.origin.message if self._ctx.request.route == "message" else None
        lines = [line for line in await self._lines() if line.speaker and line.key != asking]
        if not lines:
            raise Refused(
                "There is no discussion here. Ask me in its thread, or say `remember:` and the rule."
            )
        return lines

    async def link(self, key: str) -> str | None:
        return await self._gateway.permalink(self._ctx.channel, key) if key else None

    async def working(self) -> None:
        if self._thread and not self._has_status:
            self._has_status = True
            await self._set_status("is thinking…")

    async def finish(self) -> None:
        """Slack clears the status at a reply, but not at a private one or at silence."""
        if self._has_status:
            await self._set_status("")

    async def _set_status(self, status: str) -> None:
        with suppress(SlackRefused, SlackDown, TimeoutError):
            async with asyncio.timeout(_STATUS_SECONDS):
                place = {"channel_id": self._ctx.channel, "thread_ts": self._thread}
                await self._gateway.call("assistant_threads_setStatus", status=status, **place)

    async def _lines(self) -> list[Turn]:
        try:
            async with asyncio.timeout(_HISTORY_SECONDS):
                posted = await self._replies() if self._thread else []
                users = {message.get("user") for message in posted if not message.get("bot_id")} - {None}
                names = await asyncio.gather(*(self._ctx.workspace.access.signature(str(u)) for u in users))
        except TimeoutError:
            raise SlackDown("Slack was too slow to give me this thread. Try again shortly.") from None
        except SlackRefused as error:
            if error.code != "missing_scope":
                raise
            scope = "groups:history" if self._ctx.actor.viewer.conversation else "channels:history"
            raise Refused(
                f"I cannot read this thread, since the Slack app lacks the `{scope}` scope. "
                "Ask an admin to add it and reinstall the app, or say `remember:` and the rule."
            ) from None
        people, bot_user = dict(zip(users, names, strict=True)), self._gateway.bot_user
        return [
            Turn(None, key=message["ts"])
            if message.get("user") == bot_user
            else Turn(
                people.get(message.get("user"), "an app"),
                said_in(message, bot_user, whole=bool(message.get("bot_id"))),
                key=message["ts"],
            )
            for message in posted
        ]

    async def _replies(self) -> list[dict[str, Any]]:
        posted, cursor = dict[str, dict[str, Any]](), None
        for _ in range(_MOST_PAGES):
            page = await self._gateway.call(
                "conversations_replies", channel=self._ctx.channel, ts=self._thread, limit=200, cursor=cursor
            )
            # Each page repeats the thread's first message.
            posted |= {message["ts"]: message for message in page["messages"]}
            if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
                return list(posted.values())
        raise Refused("This thread is too long for me to read. Say `remember:` and the rule.")
