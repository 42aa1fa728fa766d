"""Slack's mrkdwn, with people's text kept as text."""

import re

from bot.text import without_controls

TEXT_SIZE = 2900


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def clip_escaped(text: str, limit: int) -> str:
    """Never cuts through an entity or a link."""
    return text if len(text) <= limit else re.sub(r"&[a-z]*$|<[^>]*$", "", text[: limit - 1]) + "…"


def escape(text: str, limit: int = TEXT_SIZE) -> str:
    safe = without_controls(text[: limit + 1]).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return clip_escaped(safe, limit)


def link(url: str | None, label: str, limit: int = 200) -> str:
    label = escape(" ".join(label.split()), limit)
    if not url or not re.fullmatch(r"https?://[^\s<>|]{1,700}", url):
        return label
    return f"<{escape(url)}|{label.replace('|', '¦')}>"


def code(text: str, limit: int = 200) -> str:
    return f"`{escape(' '.join(text.split()).replace('`', 'ˋ'), limit)}`"


def code_block(text: str, limit: int = 600) -> str:
    return f"```{escape(text.replace('``', 'ˋˋ').strip('`'), limit)}```"
