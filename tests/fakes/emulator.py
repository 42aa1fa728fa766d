"""Drives local-slack, a Slack emulator that someone else wrote, as a check on our own fake."""

import asyncio
import os
import socket
from contextlib import AsyncExitStack
from pathlib import Path

import aiohttp

from tests.fakes.slack_surfaces import Message, View, with_ids
from tests.fakes.waiting import contains, wait_for

USER, OTHER_USER, BOT_USER, CHANNEL = "U01ONE", "U02TWO", "U0BOT", "C01GEN"


class Emulator:
    """`script FOLDER PORT` must install the emulator in `folder` and become it, on loopback.

    Messages and views are copies: ask again to see an edit.
    """

    bot_token, app_token = "xoxb-test", "xapp-test"
    timeout = 30

    def __init__(self, script: Path, folder: Path):
        self._script, self._folder = script, folder
        self._seen, self._stack, self._homes = [], [], {}

    async def __aenter__(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.api_url = f"{self.url}/api/"
        self._folder.mkdir(parents=True, exist_ok=True)
        self._log = self._folder / "emulator.log"
        async with AsyncExitStack() as stack:
            with self._log.open("wb") as log:
                command = ("bash", self._script, self._folder, str(port))
                # It keeps uploads in a temporary folder that it never removes.
                env = os.environ | {"TMPDIR": str(self._folder.resolve())}
                self._process = await asyncio.create_subprocess_exec(
                    *command, env=env, stdout=log, stderr=log
                )
            stack.push_async_callback(self._stop)
            self._http = await stack.enter_async_context(
                aiohttp.ClientSession(self.url, raise_for_status=True)
            )
            await wait_for(self._is_up, 180, lambda: f"The emulator did not start:\n{self._log.read_text()}")
            self._ui = await stack.enter_async_context(self._http.ws_connect("/ui", max_msg_size=0))
            stack.callback(asyncio.create_task(self._watch_views()).cancel)
            self._cleanup = stack.pop_all()
        return self

    async def __aexit__(self, *error):
        await self._cleanup.aclose()

    @property
    def env(self):
        return {
            "SLACK_API_URL": self.api_url,
            "SLACK_BOT_TOKEN": self.bot_token,
            "SLACK_APP_TOKEN": self.app_token,
        }

    async def connected(self, *, timeout=120):
        async def has_socket():
            async with self._http.ws_connect("/ui", max_msg_size=0) as ui:
                return (await ui.receive_json())["state"]["apps"][0]["connected"]

        await self.until(has_socket, timeout=timeout, what="the bot to connect")

    async def command(self, line, *, user=USER, channel=CHANNEL):
        name, *rest = line.split(maxsplit=1)
        await self._control(
            "command", json={"channel": channel, "user": user, "command": name, "text": "".join(rest)}
        )

    async def post(self, text, *, user=USER, channel=CHANNEL, thread_ts=None):
        thread = {"thread_ts": getattr(thread_ts, "ts", thread_ts)} if thread_ts else {}
        reply = await self._control(
            "message", json={"channel": channel, "user": user, "text": text, **thread}
        )
        return _message(reply["message"])

    async def mention(self, text, **options):
        return await self.post(f"<@{BOT_USER}> {text}", **options)

    async def upload(self, name, content, text="", *, user=USER, channel=CHANNEL):
        """Attach a file to a mention."""
        form = aiohttp.FormData({"channel": channel, "user": user, "text": f"<@{BOT_USER}> {text}".strip()})
        form.add_field("file", content, filename=name)
        return _message((await self._control("upload", data=form))["message"])

    async def click(self, message, label, *, user=USER, nth=0):
        async def find():
            current = [other for other in await self.history(message.channel) if other.ts == message.ts]
            return current and current[0].action(label, nth)

        action = await self.until(find, what=f"a {label!r} button on {message}")
        self._stack = []
        body = {"channel": message.channel, "user": user, "messageTs": message.ts, "action": action}
        await self._control("interact", json=body)

    async def modal(self, text=""):
        """The emulator has one stack of modals for everyone."""
        await self.until(
            lambda: self._stack and contains(self._stack[-1], text), what=f"a modal with {text!r}"
        )
        return self._stack[-1]

    async def submit(self, values=None, *, user=USER):
        """Fill in the open modal, by block id, action id or label, and submit it."""
        view = await self.modal()
        for name, value in (values or {}).items():
            view.enter(*view.control(name), value)
        await self._ui.send_json({"t": "view_submit", "user": user, "values": view.state["values"]})

    async def open_home(self, user=USER):
        self._homes.pop(user, None)
        await self._control("open-home", json={"user": user})
        return await self.until(lambda: self._homes.get(user), what=f"a Home for {user}")

    async def history(self, channel=CHANNEL):
        async with self._http.get(f"/_control/messages/{channel}") as response:
            self._seen = [_message(message) for message in (await response.json())["messages"]]
        return self._seen

    async def message(self, text="", *, channel=CHANNEL, thread=None, after=None, button=None, timeout=None):
        """Wait for the bot's newest message that holds `text`."""

        async def matching():
            return [
                message
                for message in await self.history(channel)
                if message.user == BOT_USER
                and contains(message, text)
                and (thread is None or message.thread_ts == thread.ts)
                and (after is None or message.ts > after.ts)
                and (button is None or button in message.buttons)
            ]

        return (await self.until(matching, timeout=timeout, what=f"a message with {text!r}"))[-1]

    async def until(self, predicate, *, timeout=None, what="the condition"):
        def explain():
            return "\n".join(map(str, [f"Gave up waiting for {what}", *self._seen, *self._stack]))

        return await wait_for(predicate, timeout or self.timeout, explain)

    async def _control(self, name, **request):
        async with self._http.post(f"/_control/{name}", **request) as response:
            reply = await response.json()
        assert reply.get("ok"), reply
        return reply

    async def _is_up(self):
        assert self._process.returncode is None, f"The emulator exited:\n{self._log.read_text()}"
        try:
            async with self._http.get("/_control/log"):
                return True
        except aiohttp.ClientConnectionError:
            return False

    async def _watch_views(self):
        async for frame in self._ui:
            match frame.json():
                case {"t": "view", "stack": stack}:
                    self._stack = [_view(definition, USER) for definition in stack]
                case {"t": "home", "user": user, "view": definition}:
                    self._homes[user] = _view(definition, user)

    async def _stop(self):
        if self._process.returncode is None:
            self._process.terminate()
            try:
                await asyncio.wait_for(self._process.wait(), 5)
            except TimeoutError:
                self._process.kill()
                await self._process.wait()


def _message(raw):
    content = (raw.get("text") or "", with_ids(raw.get("blocks") or []))
    return Message(
        raw["channel"], raw["ts"], raw["user"], *content, raw.get("thread_ts"), raw.get("ephemeral_to")
    )


def _view(definition, user):
    view = View(definition["id"], user, {})
    view.rewrite(definition)
    return view
