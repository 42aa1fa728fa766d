"""The fake Slack's Web API, response URLs and file host."""

import asyncio
import json
import math
import time
from collections import defaultdict, deque
from dataclasses import dataclass

from aiohttp import web

from tests.fakes.slack_surfaces import APP, BOT, BOT_USER, TEAM
from tests.fakes.slack_workspace import SlackError

_LOGIN_PAGE = (
    "<!DOCTYPE html><html><head><title>Slack</title></head><body>Sign in to your workspace</body></html>"
)
# Calls allowed in so many seconds. Posting is one a second for each channel, with a short burst.
_RATES = {
    "chat.postMessage": (5, 5),
    "chat.update": (50, 60),
    "chat.delete": (50, 60),
    "conversations.info": (50, 60),
    "conversations.open": (50, 60),
    "apps.connections.open": (10, 60),
}


@dataclass
class Call:
    method: str
    arguments: dict
    error: str | None = None


class WebApi:
    def __init__(self, slack):
        self._slack = slack
        self._recent = defaultdict(deque)
        self.faults = defaultdict(deque)
        self._methods = {
            "auth.test": self._auth_test,
            "apps.connections.open": lambda _: {"url": slack.sockets.new_address(slack.url)},
            "chat.postMessage": self._post,
            "chat.postEphemeral": self._post_ephemeral,
            "chat.update": self._update,
            "chat.delete": self._delete,
            "chat.getPermalink": self._permalink,
            "views.open": self._open_view,
            "views.push": self._push_view,
            "views.update": self._update_view,
            "views.publish": self._publish_view,
            "users.info": self._user_info,
            "conversations.info": self._conversation_info,
            "conversations.open": self._open_conversation,
            "conversations.replies": self._replies,
            "assistant.threads.setStatus": self._set_status,
            "files.info": self._file_info,
        }

    async def call(self, request):
        call = self._record(request.match_info["method"], await _arguments(request))
        if (refusal := await self._interfere(call)) is not None:
            return refusal
        try:
            self._authorise(call.method, _token(request) or call.arguments.get("token"))
            self._slack.reject("unknown_method", [] if call.method in self._methods else [call.method])
            body = {"ok": True, **self._methods[call.method](call.arguments)}
        except SlackError as error:
            body, call.error = error.body, error.body["error"]
        return web.json_response(body, headers={"x-oauth-scopes": ",".join(sorted(self._slack.scopes))})

    async def respond(self, request):
        call = self._record("response_url", await request.json())
        if (refusal := await self._interfere(call)) is not None:
            return refusal
        try:
            self._respond(self._slack.response_urls[request.match_info["key"]], call.arguments)
        except SlackError as error:
            call.error = error.body["error"]
            return web.Response(status=404 if call.error.endswith("_url") else 400, text=call.error)
        return web.Response(text="ok")

    async def download(self, request):
        slack = self._slack
        call = self._record("download", {"file": request.match_info["file"]})
        if (refusal := await self._interfere(call)) is not None:
            return refusal
        if elsewhere := slack.file_redirects.get(call.arguments["file"]):
            raise web.HTTPFound(elsewhere)
        if _token(request) != slack.bot_token or "files:read" not in slack.scopes:
            return web.Response(text=_LOGIN_PAGE, content_type="text/html")
        if call.arguments["file"] not in slack.files:
            raise web.HTTPNotFound
        info, content = slack.files[call.arguments["file"]]
        return web.Response(body=content, content_type=info["mimetype"])

    async def stored_file(self, request):
        """As slack-files.com, which serves a signed address to anyone."""
        self._record("stored_file", {"token": _token(request)})
        return web.Response(body=self._slack.files[request.match_info["file"]][1])

    def _record(self, method, arguments):
        self._slack.calls.append(Call(method, arguments))
        return self._slack.calls[-1]

    async def _interfere(self, call):
        fault = self.faults[call.method].popleft() if self.faults[call.method] else {}
        if fault.get("delay"):
            await asyncio.sleep(fault["delay"])
        if not fault and self._slack.rate_limits and (wait := self._rate_wait(call)):
            fault = {"status": 429, "retry_after": wait}
        status = fault.get("status") or 200
        if status == 200 and not fault.get("error"):
            return None
        call.error = fault.get("error") or ("ratelimited" if status == 429 else "internal_error")
        if status == 200 and "." not in call.method:
            status = 404
        headers = {"Retry-After": str(fault["retry_after"])} if status == 429 else {}
        return web.json_response({"ok": False, "error": call.error}, status=status, headers=headers)

    def _rate_wait(self, call):
        if "." not in call.method:
            return 0
        most, seconds = _RATES.get(call.method, (100, 60))
        channel = call.arguments.get("channel") if call.method == "chat.postMessage" else None
        recent, now = self._recent[call.method, channel], time.monotonic()
        while recent and recent[0] <= now - seconds:
            recent.popleft()
        if len(recent) >= most:
            return math.ceil(recent[0] + seconds - now)
        recent.append(now)
        return 0

    def _authorise(self, method, token):
        slack = self._slack
        if not token:
            raise SlackError("not_authed")
        if token not in (slack.bot_token, slack.app_token):
            raise SlackError("invalid_auth")
        if (token == slack.app_token) != (method == "apps.connections.open"):
            raise SlackError("not_allowed_token_type")
        if method.startswith("chat.") and method != "chat.getPermalink":
            slack.need("chat:write")

    def _auth_test(self, arguments):
        who = {"user": "precedent", "user_id": BOT_USER, "bot_id": BOT, "app_id": APP}
        return {"url": f"{self._slack.url}/", "team": "Acme", "team_id": TEAM, **who}

    def _visible(self, name):
        channel = self._slack.channels.get(name)
        if channel is None or not (channel.is_public or BOT_USER in channel.members):
            raise SlackError("channel_not_found")
        return channel

    def _writable(self, name):
        channel = self._visible(self._slack.dm_of(name) if name in self._slack.users else name)
        if BOT_USER not in channel.members and "chat:write.public" not in self._slack.scopes:
            raise SlackError("not_in_channel")
        if channel.archived:
            raise SlackError("is_archived")
        return channel

    def _existing(self, channel, ts):
        message = self._slack.find(self._visible(channel).id, ts)
        if message is None:
            raise SlackError("message_not_found")
        return message

    def _post(self, arguments):
        message = self._slack.say(self._writable(arguments.get("channel")).id, arguments)
        self._slack.echo(message)
        return {"channel": message.channel, "ts": message.ts, "message": message.payload()}

    def _post_ephemeral(self, arguments):
        channel = self._writable(arguments.get("channel"))
        if arguments.get("user") not in channel.members:
            raise SlackError("user_not_in_channel")
        return {"message_ts": self._slack.say(channel.id, arguments, only_to=arguments["user"]).ts}

    def _update(self, arguments):
        message = self._existing(arguments.get("channel"), arguments.get("ts"))
        if message.user != BOT_USER:
            raise SlackError("cant_update_message")
        length = len(arguments.get("text") or "")
        self._slack.reject("msg_too_long", [f"{length} characters of text"] if length > 4000 else [])
        before = message.payload()
        message.rewrite(*self._slack.content(arguments))
        self._slack.echo(message, before)
        return {"channel": message.channel, "ts": message.ts, "message": message.payload()}

    def _delete(self, arguments):
        message = self._existing(arguments.get("channel"), arguments.get("ts"))
        if message.user != BOT_USER:
            raise SlackError("cant_delete_message")
        message.deleted = True
        return {"channel": message.channel, "ts": message.ts}

    def _permalink(self, arguments):
        message = self._existing(arguments.get("channel"), arguments.get("message_ts"))
        link = f"{self._slack.url}/archives/{message.channel}/p{message.ts.replace('.', '')}"
        query = f"?thread_ts={message.thread_ts}&cid={message.channel}" if message.thread_ts else ""
        return {"channel": message.channel, "permalink": link + query}

    def _respond(self, target, arguments):
        if time.monotonic() - target.issued > 1800:
            raise SlackError("expired_url")
        if target.uses >= 5:
            raise SlackError("used_url")
        target.uses += 1
        original = target.message
        if original and arguments.get("delete_original") in (True, "true"):
            original.deleted = True
            if not (arguments.get("text") or arguments.get("blocks")):
                return
        elif original and arguments.get("replace_original", target.replaces_by_default) in (True, "true"):
            if original.deleted:
                raise SlackError("message_not_found")
            original.rewrite(*self._slack.content(arguments))
            return
        only_to = None if arguments.get("response_type") == "in_channel" else target.user
        message = self._slack.say(target.channel, arguments, only_to=only_to)
        if not target.replaces_by_default:
            target.message = message

    def _open_view(self, arguments):
        user = self._slack.use_trigger(arguments.get("trigger_id"))
        view = self._slack.new_view(user, arguments.get("view"), "modal")
        self._slack.stacks[user] = [view]
        return {"view": view.payload()}

    def _push_view(self, arguments):
        user = self._slack.use_trigger(arguments.get("trigger_id"))
        return {"view": self._slack.push_view(user, arguments.get("view")).payload()}

    def _update_view(self, arguments):
        view = self._slack.views.get(arguments.get("view_id"))
        if view is None or view.closed:
            raise SlackError("not_found")
        return self._replace_view(view, arguments)

    def _publish_view(self, arguments):
        user = self._user(arguments.get("user_id"))["id"]
        if user in self._slack.homes:
            return self._replace_view(self._slack.homes[user], arguments)
        self._slack.homes[user] = self._slack.new_view(user, arguments.get("view"), "home")
        return {"view": self._slack.homes[user].payload()}

    def _replace_view(self, view, arguments):
        if arguments.get("hash") not in (None, view.payload()["hash"]):
            raise SlackError("hash_conflict")
        self._slack.update_view(view, arguments.get("view"))
        return {"view": view.payload()}

    def _user(self, user):
        if user not in self._slack.users:
            raise SlackError("user_not_found")
        return self._slack.users[user]

    def _user_info(self, arguments):
        self._slack.need("users:read")
        return {"user": self._user(arguments.get("user"))}

    def _conversation_info(self, arguments):
        channel = self._visible(arguments.get("channel"))
        self._slack.need(
            "im:read" if channel.is_im else "groups:read" if channel.private else "channels:read"
        )
        info = {"id": channel.id, "is_im": channel.is_im, "is_archived": channel.archived}
        if channel.is_im:
            return {"channel": info | {"user": channel.person}}
        sharing = {
            "is_shared": channel.shared,
            "is_ext_shared": channel.shared,
            "is_pending_ext_shared": False,
        }
        kind = {"is_channel": True, "is_group": False, "is_mpim": False, "is_private": channel.private}
        return {
            "channel": info
            | sharing
            | kind
            | {"name": channel.name, "is_member": BOT_USER in channel.members}
        }

    def _replies(self, arguments):
        channel = self._visible(arguments.get("channel"))
        self._slack.need(
            "im:history" if channel.is_im else "groups:history" if channel.private else "channels:history"
        )
        if BOT_USER not in channel.members:
            raise SlackError("not_in_channel")
        if (parent := self._slack.find(channel.id, arguments.get("ts"))) is None:
            raise SlackError("thread_not_found")
        replies, start = self._slack.thread(parent), int(arguments.get("cursor") or 0)
        stop = start + int(arguments.get("limit") or 1000)
        more = {"response_metadata": {"next_cursor": str(stop)}} if replies[stop:] else {}
        messages = [message.payload() for message in (parent, *replies[start:stop])]
        return {"messages": messages, "has_more": bool(more), **more}

    def _set_status(self, arguments):
        self._slack.need("chat:write")
        if (
            self._slack.find(self._writable(arguments.get("channel_id")).id, arguments.get("thread_ts"))
            is None
        ):
            raise SlackError("invalid_thread_ts")
        return {}

    def _open_conversation(self, arguments):
        self._slack.need("im:write")
        return {"channel": {"id": self._slack.dm_of(self._user(arguments.get("users"))["id"])}}

    def _file_info(self, arguments):
        self._slack.need("files:read")
        if arguments.get("file") not in self._slack.files:
            raise SlackError("file_not_found")
        return {"file": self._slack.files[arguments["file"]][0]}


def _token(request):
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


async def _arguments(request):
    if request.content_type == "application/json" and request.can_read_body:
        return {**request.query, **await request.json()}
    form = {**request.query, **await request.post()}
    nested = ("blocks", "view", "metadata", "attachments")
    return {key: json.loads(value) if key in nested else value for key, value in form.items()}
