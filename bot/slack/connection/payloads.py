"""Slack's payloads as one typed request, with credentials redacted before anything is stored."""

import hashlib
import json
import re
import secrets
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import unquote

from pydantic import BaseModel

from bot.diffs.slack_text import message_text, shared_text
from bot.redact import redact

_Body = dict[str, Any]
_PEOPLES_MESSAGES = (None, "file_share", "thread_broadcast")
_CORRECTION_SECONDS = 3600
_TO_REVIEW = re.compile(r"```.*?```|\w+://\S+|--\w+[ =]\S+", re.DOTALL)
_THUMBS = {"+1": "accept", "thumbsup": "accept", "-1": "reject", "thumbsdown": "reject"}


class Origin(BaseModel):
    """Where a request was made. A modal carries it, so that its result can go back there."""

    channel: str | None = None
    thread: str | None = None
    message: str | None = None
    ephemeral: bool = False
    response_url: str | None = None
    modal: str | None = None
    home: str | None = None
    """The state of the App Home that it came from."""


class Attachment(BaseModel):
    id: str
    name: str = ""
    size: int = 0
    url: str | None = None


class Request(BaseModel):
    key: str
    """The same for every delivery of one action."""
    route: str
    user: str
    origin: Origin
    shared: bool = False
    overheard: bool = False
    """A reply or a reaction that does not name the bot."""
    has_replies: bool = False
    """The message that a shortcut was used on began a thread."""
    handler: str = ""
    """Takes the route's place once the request has moved to the `talk` queue."""
    text: str = ""
    value: str = ""
    fields: dict[str, str] = {}
    files: list[Attachment] = []

    def part(self, index: int) -> str:
        """Buttons hold their arguments as `a|b|c`."""
        return [*self.value.split("|"), *[""] * index][index]


class _Metadata(BaseModel):
    origin: Origin = Origin()
    value: str = ""


def metadata(request: Request) -> str:
    return _Metadata(origin=request.origin, value=request.value).model_dump_json(exclude_defaults=True)


def attachment(file: _Body) -> Attachment:
    """An address repeats the file's name, so one that could hold a credential is left to be asked for."""
    given, url = file.get("name") or "", download_url(file) or ""
    name, last = _file_name(given), unquote(url.rpartition("/")[2])
    is_clean = name == given and "?" not in url and _file_name(last) == last and redact(url) == url
    return Attachment(id=file["id"], name=name, size=file.get("size") or 0, url=url if is_clean else None)


def download_url(file: _Body) -> str | None:
    return file.get("url_private_download") or file.get("url_private")


def _file_name(name: str) -> str:
    """In a name, `_` and `-` part words as spaces do, so a credential may start after any of them."""
    name = _text(name[:300])
    for start in reversed([joint.end() for joint in re.finditer(r"[_-]", name)]):
        name = name[:start] + redact(name[start:])
    return name


def _text(text: str) -> str:
    return redact(re.sub("[\x00\ud800-\udfff]", "", text))


def _once(body: _Body) -> str:
    return str(body.get("trigger_id") or secrets.token_hex(12))


def from_command(body: _Body) -> Request:
    text = _text(body.get("text") or "")
    word = text.strip().lower()
    return Request(
        key=f"command:{_once(body)}",
        route=f"/{word}" if word in ("", "teach", "config") else "command",
        user=body["user_id"],
        origin=Origin(channel=body["channel_id"], response_url=body.get("response_url")),
        text=text,
    )


def said_in(message: _Body, bot_user: str, *, whole: bool = False) -> str:
    """`whole` adds what an app put in attachments and sections, and previews of links."""
    text = shared_text(message) if whole else message_text(message.get("text") or "", message.get("blocks"))
    return _text(re.sub(rf"<@{re.escape(bot_user)}(\|[^>]*)?>[:,]? ?", "", text))


def from_message(body: _Body, bot_user: str) -> Request | None:
    """None for anything but a person speaking to the bot or in a thread, or correcting what they told it."""
    event = body["event"]
    addressed = event["type"] == "app_mention" or event.get("channel_type") == "im"
    if event.get("subtype") == "message_changed" and (changed := event.get("message") or {}).get("edited"):
        event = changed | {"channel": event["channel"]}
        addressed = addressed or f"<@{bot_user}" in (event.get("text") or "")
    edited = event.get("edited")
    if edited and not (addressed and float(edited["ts"]) - float(event["ts"]) <= _CORRECTION_SECONDS):
        return None
    # A mention arrives twice where the app hears every message.
    overheard = not addressed and event.get("thread_ts") and f"<@{bot_user}" not in (event.get("text") or "")
    from_person = event.get("user") not in (None, bot_user) and not event.get("bot_id")
    if not ((addressed or overheard) and from_person and event.get("subtype") in _PEOPLES_MESSAGES):
        return None
    text = said_in(event, bot_user)
    # An edit is a new request, unless it only rewords the sentence around something to review.
    substance = str([file["id"] for file in event.get("files") or ()] or _TO_REVIEW.findall(text) or text)
    version = hashlib.sha256(substance.encode()).hexdigest()[:8]
    return Request(
        key=f"{'message' if addressed else 'overheard'}:{event['channel']}:{event['ts']}:{version}",
        route="message",
        handler="" if addressed else "talk",
        user=event["user"],
        origin=Origin(
            channel=event["channel"], thread=event.get("thread_ts") or event["ts"], message=event["ts"]
        ),
        shared=bool(body.get("is_ext_shared_channel")),
        overheard=not addressed,
        text=text,
        files=[attachment(file) for file in event.get("files") or ()] if addressed else [],
    )


def from_reaction(body: _Body, bot_user: str) -> Request | None:
    """None for anything but a thumb on one of the bot's messages."""
    event = body["event"]
    item, verdict = event.get("item") or {}, _THUMBS.get(event.get("reaction", "").partition("::")[0])
    if not verdict or item.get("type") != "message" or (event.get("item_user") or bot_user) != bot_user:
        return None
    return Request(
        key=f"reaction:{body.get('event_id') or secrets.token_hex(12)}",
        route="reaction",
        user=event["user"],
        origin=Origin(channel=item["channel"], message=item["ts"]),
        shared=bool(body.get("is_ext_shared_channel")),
        overheard=True,
        value=f"{verdict}|{event['type'].removeprefix('reaction_')}",
    )


def from_home(body: _Body) -> Request | None:
    event = body["event"]
    if event.get("tab", "home") != "home":
        return None
    key = f"home:{body.get('event_id') or secrets.token_hex(12)}"
    return Request(key=key, route="home", user=event["user"], origin=Origin(home=""))


def _to_review(message: _Body, bot_user: str, find_links: Callable[[str], Sequence[object]]) -> str:
    """A notification means the change that it links to first, not the code or links in its description."""
    typed, whole = said_in(message, bot_user), said_in(message, bot_user, whole=True)
    if whole == typed or find_links(typed) or (not message.get("bot_id") and "\n" in typed):
        return typed
    return next((url for url in re.findall(r"https?://[^\s()<>]+", whole) if find_links(url)), whole)


def from_shortcut(body: _Body, bot_user: str, find_links: Callable[[str], Sequence[object]]) -> Request:
    message = body["message"]
    thread = message.get("thread_ts") or message["ts"]
    is_rule = body.get("callback_id") == "remember_message"
    return Request(
        key=f"shortcut:{_once(body)}",
        route="remember_shortcut" if is_rule else "shortcut",
        user=body["user"]["id"],
        origin=Origin(
            channel=body["channel"]["id"],
            thread=thread,
            message=message["ts"],
            response_url=body.get("response_url"),
        ),
        text=(said_in(message, bot_user) or said_in(message, bot_user, whole=True))
        if is_rule
        else _to_review(message, bot_user, find_links),
        has_replies=bool(message.get("reply_count")),
        value="" if message.get("bot_id") else message.get("user") or "",
        files=[attachment(file) for file in message.get("files") or ()],
    )


def _entered(control: _Body) -> str:
    chosen = control.get("selected_option") or {}
    picked = " ".join(control.get("selected_users") or ()) or control.get("selected_date")
    files = " ".join(file.get("id") or "" for file in control.get("files") or ())
    return _text(picked or files or chosen.get("value") or control.get("value") or "")


def from_action(body: _Body) -> Request:
    action, view, container = body["actions"][0], body.get("view"), body.get("container") or {}
    if view and view.get("type") == "home":
        origin = Origin(home=view.get("private_metadata") or "")
    elif view:
        origin = _Metadata.model_validate_json(view.get("private_metadata") or "{}").origin
        origin.modal = view["id"]
    elif channel := container.get("channel_id") or (body.get("channel") or {}).get("id"):
        message = body.get("message") or {}
        origin = Origin(
            channel=channel,
            thread=container.get("thread_ts") or message.get("thread_ts"),
            message=container.get("message_ts") or message.get("ts"),
            ephemeral=bool(container.get("is_ephemeral")),
            response_url=body.get("response_url"),
        )
    else:
        origin = Origin(home="")
    return Request(
        key=f"click:{_once(body)}",
        route=action["action_id"].partition("#")[0],
        user=body["user"]["id"],
        origin=origin,
        value=_entered(action),
        fields={"block": action.get("block_id") or ""},
    )


def from_submission(body: _Body) -> Request:
    view = body["view"]
    carried = _Metadata.model_validate_json(view.get("private_metadata") or "{}")
    controls: dict[str, _Body] = {
        name: next(iter(block.values()), {}) for name, block in view["state"]["values"].items()
    }
    fields = {name: _entered(control) for name, control in controls.items()}
    content = hashlib.sha256(json.dumps([fields, view.get("private_metadata")]).encode()).hexdigest()[:16]
    return Request(
        key=f"form:{view['id']}:{content}",
        route=view["callback_id"],
        user=body["user"]["id"],
        origin=carried.origin,
        value=carried.value,
        fields=fields,
        files=[attachment(file) for control in controls.values() for file in control.get("files") or ()],
    )
