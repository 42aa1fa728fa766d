"""A Slack message as it was typed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

_LINK = re.compile(r"<((?:[a-z][a-z0-9+.-]{0,20}://|mailto:|tel:)[^\s<>|]++)(?:\|([^<>\n]*+))?>")
_MENTION = re.compile(r"<([@#][UWBCGD][A-Z0-9]++|![a-z]++(?:\^[^\s<>|]++)?)(?:\|([^<>\n]*+))?>")
_ADDED_SCHEME = re.compile(r"^(?:https?://|mailto:)")
_ENTITY = re.compile(r"&(?:amp|lt|gt);")
_SURE_SIGN = re.compile(r"&(?:amp|lt|gt);|<[@#!][A-Za-z]|<[a-z]{3,6}:[^\s<>|]++\||[\"']<https?://|^```", re.M)
_LINK_IN_HEADER = re.compile(r"^[ >]*+(?:diff --git|\+\+\+) [^\n<]*+<https?://[^\s<>|]++\|", re.M)
_QUOTE_MARKS = re.compile(r"^(?: *>)++", re.M)
_RAW = re.compile(r"[<>&]")
_RAW_IN_DIFF = re.compile(r"^[-+ \t\xa0][^\n<>&]*+[<>&]", re.M)


def message_text(text: str, blocks: list[dict[str, Any]] | None) -> str:
    """Blocks are preferred: `text` is escaped, and may be only a summary."""
    parts = [
        _block(element)
        for block in blocks or ()
        if block.get("type") == "rich_text"
        for element in block.get("elements") or ()
    ]
    typed = "".join(part if part.endswith("\n") else part + "\n" for part in parts if part)
    return typed.removesuffix("\n") if typed.strip() else unwrap(text)


def shared_text(message: dict[str, Any]) -> str:
    """All that a message shows, whoever sent it. Apps put their links in attachments and sections."""
    return "\n".join(dict.fromkeys(part for part in _shown(message) if part.strip()))


def _shown(message: dict[str, Any]) -> Iterator[str]:
    blocks = message.get("blocks") or []
    yield message_text(message.get("text") or "", blocks)
    for block in blocks:
        if block.get("type") != "rich_text":
            yield from _block_texts(block)
    for attachment in message.get("attachments") or ():
        yield from (unwrap(attachment.get(key) or "") for key in ("pretext", "title", "title_link"))
        yield from _shown({"text": attachment.get("text"), "blocks": attachment.get("blocks")})
        yield from (unwrap(field.get("value") or "") for field in attachment.get("fields") or ())
        yield unwrap(attachment.get("fallback") or "")


def _block_texts(block: dict[str, Any]) -> Iterator[str]:
    """The words of a section, header or context block, and the addresses behind its buttons."""
    for part in (
        block.get("text"),
        *(block.get("fields") or ()),
        *(block.get("elements") or ()),
        block.get("accessory"),
    ):
        if isinstance(part, dict):
            yield unwrap(part["text"]) if isinstance(part.get("text"), str) else part.get("url") or ""
        elif isinstance(part, str):
            yield part


def unwrap(text: str) -> str:
    text = _MENTION.sub(_typed_mention, _unlink(text))
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def unwrap_if_escaped(text: str) -> str:
    """Slack escapes every <, > and &, so a raw one shows that the entities are the author's own."""
    # Words around a diff may have been added after it left Slack.
    raw = _RAW_IN_DIFF if "@@ -" in text else _RAW
    lines = (line for line in text.split("\n") if "<" in line or ">" in line or "&" in line)
    rests = (_ENTITY.sub("", _MENTION.sub("", _LINK.sub("", _QUOTE_MARKS.sub("", line)))) for line in lines)
    if any(map(raw.search, rests)):
        return _unlink(text) if "<http" in text and _LINK_IN_HEADER.search(text) else text
    return unwrap(text) if _SURE_SIGN.search(text) else text


def _unlink(text: str) -> str:
    return _LINK.sub(lambda link: _typed_link(link[1], link[2]), text)


def _typed_link(url: str, label: str | None) -> str:
    address = url.removeprefix("mailto:")
    if not label:
        return address
    if url.startswith("tel:") or _plain(url) == _plain(label):
        return label
    # The address is what was meant when a label hides or shortens it.
    return address if "…" in label else f"{label} ({address})"


def _plain(address: str) -> str:
    """Without what Slack does to an address that it links: a scheme, a last slash and encodings."""
    host, _, path = _ADDED_SCHEME.sub("", unquote(address).lower()).partition("/")
    if not host.isascii():
        with suppress(UnicodeError):
            host = "@".join(part.encode("idna").decode() for part in host[:300].split("@"))
    return f"{host}/{path}".rstrip("/")


def _typed_mention(mention: re.Match[str]) -> str:
    target, label = mention[1], mention[2]
    if target.startswith("@"):
        return f"<{target}>"
    if target.startswith("#"):
        return f"#{label}" if label else f"<{target}>"
    return label if label and "^" in target else "@" + target[1:].partition("^")[0]


def _block(block: dict[str, Any]) -> str:
    kind, elements = block.get("type"), block.get("elements") or ()
    if kind == "rich_text_list":
        indent = "    " * int(block.get("indent") or 0)
        first = int(block.get("offset") or 0) + 1
        ordered = block.get("style") == "ordered"
        return "\n".join(
            f"{indent}{f'{number}.' if ordered else '-'} {_block(item)}"
            for number, item in enumerate(elements, first)
        )
    if kind == "rich_text_preformatted":
        code = "".join(map(_code, elements)).removesuffix("\n")
        fence = "````" if "```" in code else "```"
        return f"{fence}{block.get('language') or ''}\n{code}\n{fence}"
    return "".join(_styled(element) for element in elements)


def _code(element: dict[str, Any]) -> str:
    is_link = element.get("type") == "link"
    return str(element.get("text") or element.get("url", "")) if is_link else _inline(element)


def _styled(element: dict[str, Any]) -> str:
    text, style = _inline(element), element.get("style") or {}
    if element.get("type") != "text":
        return text
    if style.get("code"):
        return f"`{text}`"
    # Outside a fence Slack takes the underscores of __init__ for italics.
    return f"_{text}_" if style.get("italic") and text[:1] == text[-1:] == "_" else text


def _inline(element: dict[str, Any]) -> str:
    match element.get("type"):
        case "user":
            return f"<@{element.get('user_id', '')}>"
        case "channel":
            return f"<#{element.get('channel_id', '')}>"
        case "usergroup":
            return f"@{element.get('usergroup_id', '')}"
        case "broadcast":
            return f"@{element.get('range', '')}"
        case "emoji":
            return _emoji(element)
        case _ if url := element.get("url"):
            # Links, and the chips that Slack shows in place of some.
            return _typed_link(url, element.get("text"))
        case _:
            return str(element.get("text") or element.get("value") or "")


def _emoji(element: dict[str, Any]) -> str:
    try:
        return "".join(chr(int(point, 16)) for point in element["unicode"].split("-"))
    except (KeyError, ValueError, AttributeError):
        return f":{element.get('name', '')}:"
