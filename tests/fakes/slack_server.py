"""The fake Slack as the bot meets it: one loopback server, its settings and its faults."""

import time
from pathlib import Path

import yaml
from aiohttp import web

from tests.fakes.slack_api import WebApi
from tests.fakes.slack_socket import SocketMode
from tests.fakes.slack_surfaces import APP, BOT_USER, TEAM
from tests.fakes.slack_workspace import Workspace

_MANIFEST = Path(__file__).parents[2] / "manifest.yml"
_SCOPES = (
    *("commands", "chat:write", "app_mentions:read", "im:history"),
    *("files:read", "users:read", "channels:read", "groups:read"),
)
_EVENTS = ("app_mention", "message.im", "app_home_opened")


class SlackServer(Workspace):
    """Scopes, event subscriptions and the escaping of commands default to those in the app's manifest."""

    def __init__(self, scopes=None, *, events=None, rate_limits=False):
        if _MANIFEST.exists():
            manifest = yaml.safe_load(_MANIFEST.read_text())
            granted = manifest["oauth_config"]["scopes"]["bot"]
            subscribed = manifest["settings"]["event_subscriptions"]["bot_events"]
            commands = manifest["features"].get("slash_commands", [])
        else:
            granted, subscribed, commands = _SCOPES, _EVENTS, []
        super().__init__(granted if scopes is None else scopes)
        self.events = set(subscribed if events is None else events)
        self.escapes_commands = any(command.get("should_escape") for command in commands)
        self.rate_limits = rate_limits
        self.bot_token, self.app_token = "xoxb-fake", "xapp-fake"
        self.calls = []
        self.file_redirects = {}
        self.sockets = SocketMode(self.violations)
        self.acks = self.sockets.acks
        self._api = WebApi(self)

    async def __aenter__(self):
        app = web.Application(client_max_size=2**24)
        app.router.add_route("*", "/api/{method}", self._api.call)
        app.router.add_post("/respond/{key}", self._api.respond)
        app.router.add_get("/files-pri/{file}/{name:.*}", self._api.download)
        app.router.add_get("/files-signed/{file}", self._api.stored_file)
        app.router.add_get("/socket", self.sockets.serve)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=512).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.api_url = f"{self.url}/api/"
        return self

    async def __aexit__(self, *error):
        await self.sockets.stop()
        await self._runner.cleanup()

    @property
    def env(self):
        return {
            "SLACK_API_URL": self.api_url,
            "SLACK_BOT_TOKEN": self.bot_token,
            "SLACK_APP_TOKEN": self.app_token,
        }

    def fail_next(self, method, *, status=None, error=None, retry_after=1, delay=0, times=1):
        """Spoil calls to a Web API method, "response_url" or "download". A `delay` alone only slows them."""
        fault = {"status": status, "error": error, "retry_after": retry_after, "delay": delay}
        self._api.faults[method].extend([fault] * times)

    def clear_faults(self):
        self._api.faults.clear()

    def calls_to(self, method):
        return [call for call in self.calls if call.method == method]

    async def drop_sockets(self, how="close"):
        """After "close" or "refresh" the SDK reconnects at once. It notices an "abort" at its next ping."""
        await self.sockets.drop(how)

    async def redeliver(self, earlier):
        """Send the same payload again, given its ack or the message that caused it."""
        ack = earlier.acks[-1] if hasattr(earlier, "acks") else earlier
        return await self.sockets.deliver(ack.type, ack.sent, ack.attempt + 1)

    async def send_event(self, event):
        return await self.sockets.deliver("events_api", self._callback(event))

    def hears(self, channel):
        """Whether the app gets a `message` event for what is said here."""
        channel = self.channels[channel]
        subscription = "im" if channel.is_im else "groups" if channel.private else "channels"
        may_read = channel.is_im or f"{subscription}:history" in self.scopes
        return BOT_USER in channel.members and may_read and f"message.{subscription}" in self.events

    def message_event(self, message, before=None):
        channel = self.channels[message.channel]
        kind = "im" if channel.is_im else "group" if channel.private else "channel"
        place = {"type": "message", "channel": channel.id, "channel_type": kind}
        if before is None:
            subtype = {"subtype": "file_share"} if message.files else {}
            return message.payload() | place | subtype | {"event_ts": message.ts}
        now = self.mark()
        edited = message.payload() | {"edited": {"user": message.user, "ts": now}}
        change = {"subtype": "message_changed", "hidden": True, "message": edited, "previous_message": before}
        return place | change | {"ts": now, "event_ts": now}

    def echo(self, message, before=None):
        """The bot hears its own posts and edits too."""
        if self.hears(message.channel):
            self.sockets.deliver_later("events_api", self._callback(self.message_event(message, before)))

    def _callback(self, event):
        channel = self.channels.get(event.get("channel"))
        install = {"enterprise_id": None, "team_id": TEAM, "user_id": BOT_USER, "is_bot": True}
        return {
            "type": "event_callback",
            "team_id": TEAM,
            "api_app_id": APP,
            "event": event,
            "event_id": self.next_id(f"Ev{self._epoch}"),
            "event_time": int(time.time()),
            "authorizations": [install | {"is_enterprise_install": False}],
            "is_ext_shared_channel": bool(channel and channel.shared),
        }
