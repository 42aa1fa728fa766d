"""What Slack does to typed text, what a reader sees of a message, and whom it notifies."""

import re

_TYPED = re.compile(
    r"<@(?P<user>[A-Z0-9]+)>|<#(?P<channel>[A-Z0-9]+)>"
    r"|(?P<url>https?://[^\s<>|`\"']*[^\s<>|`\"'.,;:!?)])"
    r"|(?<![\w.+-])(?P<mail>\w[\w.+-]*@[\w-]+(?:\.[\w-]+)+)"
    r"|(?<![\w./@-])(?P<host>\w[\w-]*(?:\.[\w-]+)*\.(?:com|org|net|io|py|sh|rs|md|id|info))(?![\w(.])"
)
_EMOJI = {"🎉": ":tada:", "🚀": ":rocket:", "👍": ":+1:", "✅": ":white_check_mark:", "🔥": ":fire:"}
_BROADCAST = re.compile(r"<!(?:channel|here|everyone|group|subteam)[^>]*>?")
_MENTION = re.compile(r"<@[UW][^>]*>")
_BARE = re.compile(r"(?<!\w)@(?:here|channel|everyone)\b")
_LINK = re.compile(r"<((?:https?|mailto):[^|>]*|!date[^|>]*)(?:\|([^>]*))?>")
# Shown only after a click, or not at all.
_HIDDEN = ("confirm", "option_groups")


def walk(value):
    """Every object inside a JSON value, in reading order."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from walk(item)


def typed_text(typed):
    """The `text` of a message that a person sent."""
    written = []
    for element in _elements(typed.strip()):
        match element:
            case {"user_id": user}:
                written.append(f"<@{user}>")
            case {"channel_id": channel}:
                written.append(f"<#{channel}>")
            case {"url": url, "text": label}:
                written.append(f"<{_escape(url)}|{_escape(label)}>")
            case {"url": url}:
                written.append(f"<{_escape(url)}>")
            case _:
                written.append(_escape(element["text"]).translate(str.maketrans(_EMOJI)))
    return "".join(written)[:40_000]


def typed_blocks(typed):
    """Its `rich_text`: not escaped, but with links split out, also inside code."""
    parts = []
    for index, part in enumerate(re.split(r"```\n?(.*?)\n?```", typed.strip()[:40_000], flags=re.DOTALL)):
        if part and index % 2:
            parts.append({"type": "rich_text_preformatted", "border": 0, "elements": _elements(part)})
        elif part:
            elements = []
            for position, span in enumerate(re.split(r"`([^`\n]+)`", part)):
                style = {"style": {"code": True}} if position % 2 else {}
                elements += [element | style for element in _elements(span)]
            parts.append({"type": "rich_text_section", "elements": elements})
    return [{"type": "rich_text", "block_id": "typed", "elements": parts}] if parts else []


def _elements(text):
    elements, position = [], 0
    for match in _TYPED.finditer(text):
        found = match[match.lastgroup]
        element = {
            "user": {"type": "user", "user_id": found},
            "channel": {"type": "channel", "channel_id": found},
            "url": {"type": "link", "url": found},
            "mail": {"type": "link", "url": f"mailto:{found}", "text": found},
            "host": {"type": "link", "url": f"http://{found}", "text": found},
        }[match.lastgroup]
        elements += [{"type": "text", "text": text[position : match.start()]}, element]
        position = match.end()
    elements.append({"type": "text", "text": text[position:]})
    return [element for element in elements if element.get("text") != ""]


def _escape(text):
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def shown(mrkdwn):
    """Links become their labels and entities their characters. Mentions and `*`, `_` and backticks stay."""
    text = _LINK.sub(lambda link: link[2] or link[1], mrkdwn)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def visible_lines(node):
    if isinstance(node, list):
        for item in node:
            yield from visible_lines(item)
    elif isinstance(node, dict):
        kind = node.get("type")
        if kind in ("mrkdwn", "plain_text", "markdown"):
            yield shown(node["text"]) if kind == "mrkdwn" else node["text"]
        elif kind in ("rich_text_section", "rich_text_preformatted", "rich_text_quote"):
            yield "".join(map(_rich_piece, node["elements"]))
        else:
            hidden = _HIDDEN if kind in ("radio_buttons", "checkboxes") else (*_HIDDEN, "options")
            yield from visible_lines([value for key, value in node.items() if key not in hidden])
            if node.get("initial_value"):
                yield node["initial_value"]


def _rich_piece(element):
    if element["type"] in ("user", "channel"):
        return f"<@{element['user_id']}>" if "user_id" in element else f"<#{element['channel_id']}>"
    return element.get("text") or element.get("url") or f":{element.get('name', element['type'])}:"


def links_in(text, blocks):
    texts = [text, *(node["text"] for node in walk(blocks) if node.get("type") == "mrkdwn")]
    inline = [shown(link[1]) for text in texts for link in _LINK.finditer(text) if link[1][0] != "!"]
    return inline + [node["url"] for node in walk(blocks) if "url" in node]


def pings_in(text, blocks, *, link_names=False):
    texts = [(text, link_names)]
    for node in walk(blocks):
        if node.get("type") in ("mrkdwn", "markdown"):
            texts.append((node["text"], not node.get("verbatim")))
        elif node.get("type") == "user":
            yield f"<@{node['user_id']}>"
        elif node.get("type") in ("broadcast", "usergroup"):
            yield f"<!{node.get('range', 'subteam')}>"
    for words, is_parsed in texts:
        yield from _BROADCAST.findall(words) + _MENTION.findall(words)
        if is_parsed:
            yield from _BARE.findall(words)
