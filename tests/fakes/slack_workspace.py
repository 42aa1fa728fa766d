"""The fake workspace: its people, conversations, messages, views and files."""

import itertools
import time
from dataclasses import dataclass, field
from urllib.parse import quote

from tests.fakes.slack_blocks import block_problems, size_problems, view_problems
from tests.fakes.slack_surfaces import BOT_USER, TEAM, Message, View, with_ids
from tests.fakes.slack_text import pings_in, walk


class SlackError(Exception):
    def __init__(self, error, **more):
        super().__init__(error)
        self.body = {"ok": False, "error": error, **more}


@dataclass
class Channel:
    id: str
    name: str
    members: set = field(default_factory=set)
    private: bool = False
    shared: bool = False
    archived: bool = False

    @property
    def is_im(self):
        return self.id.startswith("D")

    @property
    def is_public(self):
        return not (self.private or self.is_im)

    @property
    def person(self):
        return min(self.members - {BOT_USER})


@dataclass
class ResponseUrl:
    channel: str
    user: str
    message: Message | None
    replaces_by_default: bool
    uses: int = 0
    issued: float = field(default_factory=time.monotonic)


class Workspace:
    def __init__(self, scopes):
        self.scopes = set(scopes)
        self.url = None
        self.users, self.channels, self.files = {}, {}, {}
        self.history, self.violations, self.pings = [], [], []
        self.views, self.stacks, self.homes = {}, {}, {}
        self.triggers, self.response_urls = {}, {}
        self._serial = itertools.count(1)
        self._epoch = int(time.time())
        self.add_user("U1", "Ada Lovelace")
        self.add_user("U2", "Grace Hopper")
        self.add_user("UADMIN", "Alan Turing", is_admin=True)
        self.add_user("UGUEST", "Gus Guest", is_restricted=True)
        self.add_user("UEXT", "Eve External", is_stranger=True, team_id="TOTHER")
        self.add_user(BOT_USER, "Precedent", is_bot=True)
        team = {"U1", "U2", "UADMIN"}
        self.add_channel("C1", "reviews", {*team, "UGUEST", BOT_USER})
        self.add_channel("C2", "payments", {*team, BOT_USER})
        self.add_channel("G1", "incidents", {"U1", "UADMIN", BOT_USER}, private=True)
        self.add_channel("CEXT", "partners", {*team, "UEXT", BOT_USER}, shared=True)
        self.add_channel("CNOBOT", "random", team)
        self.add_channel("GNOBOT", "leads", team, private=True)
        self.add_channel("DNOBOT", "directmessage", {"U1", "U2"})

    def add_user(self, user, real_name, **flags):
        name = real_name.split()[0].lower()
        unset = ("deleted", "is_admin", "is_owner", "is_bot", "is_restricted", "is_ultra_restricted")
        self.users[user] = {
            "id": user,
            "team_id": TEAM,
            "name": name,
            "real_name": real_name,
            "tz": "Europe/London",
            "profile": {"real_name": real_name, "display_name": name},
            **dict.fromkeys(unset, False),
            **flags,
        }
        if user != BOT_USER:
            self.add_channel(self.dm_of(user), "directmessage", {user, BOT_USER})

    def add_channel(self, channel, name, members, **flags):
        self.channels[channel] = Channel(channel, name, set(members), **flags)

    def dm_of(self, user):
        return f"D{user[1:]}"

    def next_id(self, prefix):
        return f"{prefix}{next(self._serial):06}"

    def mark(self):
        """A timestamp later than every message so far."""
        return self.next_id(f"{self._epoch}.")

    def need(self, scope):
        if scope not in self.scopes:
            raise SlackError("missing_scope", needed=scope, provided=",".join(sorted(self.scopes)))

    def reject(self, error, problems):
        if problems := list(problems):
            self.violations.extend(f"{error}: {problem}" for problem in problems)
            raise SlackError(error, response_metadata={"messages": problems})

    def find(self, channel, ts):
        found = (m for m in reversed(self.history) if (m.channel, m.ts) == (channel, ts))
        return next((message for message in found if not message.deleted and not message.ephemeral), None)

    def add_message(self, channel, user, text, blocks, **more):
        self.history.append(Message(channel, self.mark(), user, text, with_ids(blocks), **more))
        return self.history[-1]

    def content(self, arguments):
        """The text and blocks of something that the bot says, once Slack has accepted them."""
        text, blocks = arguments.get("text") or "", arguments.get("blocks") or []
        self.reject("no_text", [] if text or blocks else ["a message needs text or blocks"])
        self.reject("invalid_blocks", block_problems(blocks))
        self.reject("msg_blocks_too_long", size_problems(blocks))
        link_names = arguments.get("link_names") in (True, "1", "true") or arguments.get("parse") == "full"
        self.pings.extend(pings_in(text, [blocks, arguments.get("attachments")], link_names=link_names))
        return text[:40_000], blocks

    def say(self, channel, arguments, *, only_to=None):
        thread_ts = arguments.get("thread_ts")
        if thread_ts:
            parent = self.find(channel, thread_ts)
            if parent is None:
                raise SlackError("thread_not_found")
            self.reject("invalid_thread_ts", ["thread_ts must be the parent's"] if parent.thread_ts else [])
        more = {
            "thread_ts": thread_ts or None,
            "ephemeral_to": only_to,
            "metadata": arguments.get("metadata"),
        }
        return self.add_message(channel, BOT_USER, *self.content(arguments), **more)

    def check_view(self, definition, kind):
        self.reject("invalid_arguments", view_problems(definition, kind))
        if any(node.get("type") == "file_input" for node in walk(definition)):
            self.need("files:read")
        # A name in a view notifies nobody, but a broadcast there is still someone's text left unescaped.
        self.pings.extend(ping for ping in pings_in("", definition["blocks"]) if not ping.startswith("<@"))

    def new_view(self, user, definition, kind):
        self.check_view(definition, kind)
        view = View(self.next_id("V"), user, {})
        view.rewrite(definition)
        self.views[view.id] = view
        return view

    def update_view(self, view, definition):
        self.check_view(definition, view.definition["type"])
        view.rewrite(definition)

    def push_view(self, user, definition):
        stack = self.stacks.get(user)
        if not stack:
            raise SlackError("not_found")
        self.reject("push_limit_reached", ["at most 3 views in a stack"] if len(stack) >= 3 else [])
        view = self.new_view(user, definition, "modal")
        view.root_id, view.previous_id = stack[0].id, stack[-1].id
        stack.append(view)
        return view

    def close_views(self, views):
        for view in list(views):
            view.closed = True
            self.stacks[view.user] = [other for other in self.stacks.get(view.user, []) if other is not view]

    def new_trigger(self, user):
        trigger = self.next_id("trigger.")
        self.triggers[trigger] = (user, time.monotonic())
        return trigger

    def use_trigger(self, trigger):
        if trigger not in self.triggers:
            raise SlackError("invalid_trigger_id")
        if self.triggers[trigger] is None:
            raise SlackError("exchanged_trigger_id")
        user, issued = self.triggers[trigger]
        if time.monotonic() - issued > 3:
            raise SlackError("expired_trigger_id")
        self.triggers[trigger] = None
        return user

    def new_response_url(self, channel, user, clicked=None):
        key = self.next_id("R")
        self.response_urls[key] = ResponseUrl(channel, user, clicked, replaces_by_default=clicked is not None)
        return f"{self.url}/respond/{key}"

    def add_file(self, name, content, user):
        content = content.encode() if isinstance(content, str) else content
        file = self.next_id("F")
        is_binary = b"\0" in content
        info = {
            "id": file,
            "name": name,
            "title": name,
            "user": user,
            "size": len(content),
            "mimetype": "application/octet-stream" if is_binary else "text/plain",
            "filetype": "binary" if is_binary else "diff" if name.endswith((".diff", ".patch")) else "text",
            "mode": "hosted" if is_binary else "snippet",
            "file_access": "visible",
            "url_private": f"{self.url}/files-pri/{file}/{quote(name, safe='')}",
            "url_private_download": f"{self.url}/files-pri/{file}/download/{quote(name, safe='')}",
        }
        self.files[file] = (info, content)
        return info
