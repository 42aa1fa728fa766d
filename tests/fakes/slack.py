"""The project's fake Slack, driven as its people would drive it.

async with FakeSlack() as slack:
    ...  # start the bot with slack.env
    await slack.connected()
    await slack.command("/review " + diff)
    finding = await slack.message("print()")
    await slack.click(finding, "Reject")
    await slack.submit(await slack.modal(), {"note": "Fine in scripts."})
    assert not slack.violations and not slack.pings
"""

from contextlib import suppress

from tests.fakes.slack_server import SlackServer
from tests.fakes.slack_surfaces import APP, BOT_USER, TEAM, Message, View
from tests.fakes.slack_text import typed_blocks, typed_text
from tests.fakes.slack_workspace import SlackError
from tests.fakes.waiting import contains, wait_for


class FakeSlack(SlackServer):
    """Whoever acts in a channel is taken to have joined it. Waits return the newest match."""

    timeout = 30

    async def command(self, line, *, user="U1", channel="C1", escape=None):
        name, *rest = line.split(maxsplit=1)
        text = "".join(rest).strip()
        place = self._enter(channel, user)
        self.stacks.pop(user, None)
        payload = {
            "command": name,
            "text": typed_text(text) if (self.escapes_commands if escape is None else escape) else text,
            "team_id": TEAM,
            "team_domain": "acme",
            "api_app_id": APP,
            "is_enterprise_install": "false",
            "channel_id": channel,
            "channel_name": place["name"],
            "user_id": user,
            "user_name": self.users[user]["name"],
            "response_url": self.new_response_url(channel, user),
            "trigger_id": self.new_trigger(user),
        }
        ack = await self.sockets.deliver("slash_commands", payload)
        is_public = ack.payload.get("response_type") == "in_channel"
        if is_public:
            self.add_message(channel, user, typed_text(line), [])
        if ack.payload.get("text") or ack.payload.get("blocks"):
            # As in Slack, a reply that breaks a rule is dropped. `violations` says why.
            with suppress(SlackError):
                ack.message = self.say(channel, ack.payload, only_to=None if is_public else user)
        return ack

    async def post(
        self, text, *, user="U1", channel="C1", thread_ts=None, files=None, rich=True, twice=False
    ):
        """Say something. With `twice`, a mention arrives both as `app_mention` and as `message`."""
        self._enter(channel, user)
        attached = [self.add_file(name, content, user) for name, content in (files or {}).items()]
        if self.channels[channel].shared:
            attached = [{"id": file["id"], "file_access": "check_file_info"} for file in attached]
        blocks = typed_blocks(text) if rich else []
        message = self.add_message(
            channel, user, typed_text(text), blocks, thread_ts=_ts(thread_ts), files=attached
        )
        await self._announce(message, twice=twice)
        return message

    async def mention(self, text="", thread_ts=None, files=None, **options):
        if isinstance(thread_ts, Message):
            options.setdefault("channel", thread_ts.channel)
        text = text if f"<@{BOT_USER}>" in text else f"<@{BOT_USER}> {text}"
        return await self.post(text, thread_ts=thread_ts, files=files, **options)

    async def dm(self, text="", *, user="U1", **options):
        return await self.post(text, user=user, channel=self.dm_of(user), **options)

    def notify(self, *, attachments=(), blocks=(), channel="C1"):
        """Another app's post. GitHub's has no text, and its link is in an attachment's title."""
        return self.add_message(channel, "UAPP", "", list(blocks), attachments=list(attachments), bot_id="B2")

    async def edit(self, message, text):
        """A mention stays one, whether or not `text` repeats it."""
        if f"<@{BOT_USER}>" in message.raw_text and f"<@{BOT_USER}>" not in text:
            text = f"<@{BOT_USER}> {text}"
        before = message.payload()
        message.rewrite(typed_text(text), typed_blocks(text))
        await self._announce(message, before)
        return message

    async def react(self, message, name, *, user="U1", removed=False):
        """The event has no text and no thread. Returns its ack, or None if the app does not hear it."""
        kind = "reaction_removed" if removed else "reaction_added"
        if kind not in self.events or "reactions:read" not in self.scopes:
            return None
        item = {"type": "message", "channel": message.channel, "ts": message.ts}
        event = {"type": kind, "user": user, "reaction": name, "item": item, "item_user": message.user}
        return await self.send_event(event | {"event_ts": self.mark()})

    def delete(self, message):
        message.deleted = True

    async def shortcut(self, callback_id, message, *, user="U1"):
        self.stacks.pop(user, None)
        replies = len(self.thread(message))
        payload = {
            "callback_id": callback_id,
            "channel": self._enter(message.channel, user),
            "message": message.payload()
            | ({"thread_ts": message.ts, "reply_count": replies} if replies else {}),
            "message_ts": message.ts,
            "action_ts": self.mark(),
            "response_url": self.new_response_url(message.channel, user),
        }
        return await self._interact("message_action", user, payload)

    async def open_home(self, user="U1", *, tab="home"):
        """Forgets the Home that was shown, so that `home()` waits for a fresh one."""
        assert "app_home_opened" in self.events, "The app does not subscribe to app_home_opened."
        event = {"type": "app_home_opened", "user": user, "channel": self.dm_of(user), "tab": tab}
        if tab == "home" and user in self.homes:
            event["view"] = self.homes.pop(user).payload()
        return await self.send_event(event | {"event_ts": self.mark()})

    async def click(self, surface, label, *, user=None, nth=0):
        """Press a button or an overflow entry, waiting for it to appear. A confirmation is confirmed."""
        action = await self.until(lambda: surface.action(label, nth), what=f"a {label!r} button on {surface}")
        return await self._act(surface, action, user)

    async def click_without_view(self, home, label):
        """Some clients send a click on Home with no view, and a channel whose id is empty."""
        payload = {"actions": [home.action(label)], "container": {"type": "view"}, "channel": {"id": ""}}
        return await self._interact("block_actions", home.user, payload)

    async def choose(self, surface, action_id, value, *, user=None, nth=0):
        """Pick from a menu, or type and press Enter. Returns None for an input that dispatches nothing."""
        block, element = surface.control(action_id, nth)
        action = surface.enter(block, element, value)
        if block["type"] == "input" and not block.get("dispatch_action"):
            return None
        return await self._act(surface, action, user)

    async def submit(self, view, values=None):
        """Fill in inputs, by block id, action id or label, and submit. Returns the ack's payload."""
        assert not view.closed, f"This modal is closed: {view}"
        assert view.definition.get("submit"), f"This modal has no submit button: {view}"
        for name, value in (values or {}).items():
            block, element = view.control(name)
            view.enter(
                block,
                element,
                self._upload(view, element, value) if element["type"] == "file_input" else value,
            )
        inputs = [(block, element) for block, element in view.controls if block["type"] == "input"]
        for block, element in inputs:
            assert block.get("optional") or view.value_of(block, element)[1], (
                f"{block['block_id']} is required"
            )
        ack = await self._interact(
            "view_submission", view.user, {"view": view.payload(), "response_urls": []}
        )
        if ack.acked:
            with suppress(SlackError):
                self._answer_submission(view, ack.payload, {block["block_id"] for block, _ in inputs})
        return ack.payload

    async def cancel(self, view):
        self.close_views([view])
        if view.definition.get("notify_on_close"):
            await self._interact("view_closed", view.user, {"view": view.payload(), "is_cleared": False})

    def messages(
        self, text="", *, channel=None, thread=None, to=None, ephemeral=None, button=None, after=None
    ):
        """The bot's messages that match, oldest first.

        `thread` is a parent, or False for messages outside threads. `to` leaves out what is ephemeral
        to someone else. `after` is a message or a `mark()`.
        """
        return [
            message
            for message in self.history
            if message.user == BOT_USER
            and not message.deleted
            and channel in (None, message.channel)
            and (thread is None or message.thread_ts == _ts(thread))
            and (to is None or message.ephemeral_to in (None, to))
            and ephemeral in (None, message.ephemeral)
            and (after is None or message.ts > getattr(after, "ts", after))
            and (button is None or button in message.buttons)
            and contains(message, text)
        ]

    async def message(self, text="", *, timeout=None, **filters):
        what = f"a message with {text!r} {filters or ''}"
        return (await self.until(lambda: self.messages(text, **filters), timeout=timeout, what=what))[-1]

    def thread(self, parent):
        """The replies under a parent, from people and the bot, without ephemeral ones."""
        return [m for m in self.history if m.thread_ts == _ts(parent) and not m.deleted and not m.ephemeral]

    async def modal(self, user="U1", text="", *, timeout=None):
        def on_top():
            return next((view for view in self.stacks.get(user, [])[-1:] if contains(view, text)), None)

        return await self.until(on_top, timeout=timeout, what=f"a modal for {user} with {text!r}")

    async def home(self, user="U1", text="", *, timeout=None):
        def published():
            return user in self.homes and contains(self.homes[user], text) and self.homes[user]

        return await self.until(published, timeout=timeout, what=f"a Home for {user} with {text!r}")

    async def connected(self, count=1, *, timeout=120):
        await self.until(lambda: len(self.sockets.open) >= count, timeout=timeout, what=f"{count} socket(s)")

    async def until(self, predicate, *, timeout=None, what="the condition"):
        def explain():
            return f"Gave up waiting for {what}\n{self.transcript()}"

        return await wait_for(predicate, self.timeout if timeout is None else timeout, explain)

    def transcript(self):
        views = [*self.homes.values(), *(view for stack in self.stacks.values() for view in stack)]
        failures = [f"{call.method} failed: {call.error}" for call in self.calls if call.error]
        return "\n".join(map(str, [*self.history[-60:], *views, *failures[-20:], *self.violations[-20:]]))

    def _enter(self, channel_id, user):
        channel = self.channels[channel_id]
        if not channel.is_im:
            channel.members.add(user)
        return {"id": channel.id, "name": "privategroup" if channel.private else channel.name}

    async def _announce(self, message, before=None, *, twice=False):
        channel = self.channels[message.channel]
        team = self.users[message.user]["team_id"]
        origin = (
            {"team": team, "user_team": team, "source_team": team} if channel.shared or team != TEAM else {}
        )
        is_mention = f"<@{BOT_USER}>" in message.raw_text and BOT_USER in channel.members
        events = []
        if is_mention and "app_mention" in self.events and (twice or not channel.is_im):
            edited = {"edited": {"user": message.user, "ts": self.mark()}} if before else {}
            place = {"type": "app_mention", "channel": channel.id, "event_ts": message.ts}
            events.append(message.payload() | place | edited)
        if twice or self.hears(channel.id):
            events.append(self.message_event(message, before))
        for event in events:
            message.acks.append(await self.send_event(event | origin))

    async def _interact(self, kind, user, payload):
        person = self.users[user]
        common = {
            "type": kind,
            "api_app_id": APP,
            "team": {"id": TEAM, "domain": "acme"},
            "user": {
                "id": user,
                "username": person["name"],
                "name": person["name"],
                "team_id": person["team_id"],
            },
            "is_enterprise_install": False,
            "trigger_id": self.new_trigger(user),
        }
        return await self.sockets.deliver("interactive", common | payload)

    async def _act(self, surface, action, user):
        payload = {"actions": [action | {"action_ts": self.mark()}]}
        if isinstance(surface, View):
            owner = surface.user
            assert not surface.closed, f"This modal is closed: {surface}"
            payload |= {"container": {"type": "view", "view_id": surface.id}, "view": surface.payload()}
        else:
            channel = self.channels[surface.channel]
            owner = surface.ephemeral_to or (channel.person if channel.is_im else None)
            assert not surface.deleted, f"This message is deleted: {surface}"
            payload |= self._message_context(surface, user or owner or "U1")
        user = user or owner or "U1"
        assert owner in (None, user), f"Only {owner} can see {surface}"
        if not (isinstance(surface, View) and surface.definition["type"] == "modal"):
            # Nobody can click behind a modal, so they have left it.
            self.stacks.pop(user, None)
        return await self._interact("block_actions", user, payload)

    def _message_context(self, message, user):
        live = next(other for other in reversed(self.history) if other.ts == message.ts)
        container = {"type": "message", "message_ts": message.ts, "channel_id": message.channel}
        context = {
            "container": container | {"is_ephemeral": message.ephemeral},
            "channel": self._enter(message.channel, user),
            "state": message.state,
            "response_url": self.new_response_url(message.channel, user, live),
        }
        # Slack keeps no ephemeral message, so it cannot send one back.
        if not message.ephemeral:
            context["message"] = message.payload()
            if message.thread_ts:
                context["container"]["thread_ts"] = message.thread_ts
        return context

    def _upload(self, view, element, files):
        files = files or {}
        assert len(files) <= element.get("max_files", 10), "Too many files for this input."
        endings = tuple(f".{ending}" for ending in element.get("filetypes", ())) or ""
        assert all(name.endswith(endings) for name in files), f"This input takes only {endings}."
        return [self.add_file(name, content, view.user) for name, content in files.items()]

    def _answer_submission(self, view, answer, inputs):
        view.errors = {}
        match answer.get("response_action"):
            case "errors":
                self.reject(
                    "invalid_errors", (f"no input {name}" for name in answer["errors"] if name not in inputs)
                )
                view.errors = answer["errors"]
            case "update":
                self.update_view(view, answer.get("view"))
            case "push":
                self.push_view(view.user, answer.get("view"))
            case "clear":
                self.close_views([view, *self.stacks.get(view.user, [])])
            case _:
                self.reject(
                    "invalid_response", [f"a submission was answered with {answer}"] if answer else []
                )
                self.close_views([view])


def _ts(parent):
    """A thread's id, from its parent, any reply in it, or the id itself."""
    return (parent.thread_ts or parent.ts) if isinstance(parent, Message) else parent or None
