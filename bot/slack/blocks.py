"""Block Kit, built within Slack's limits."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from bot.slack.markup import TEXT_SIZE, clip_escaped, escape

Block = dict[str, Any]

_MESSAGE_SIZE = 10_000
"""Slack refuses a message near 13,200 characters of blocks, and has been seen to at 11,341."""
_MOST_BLOCKS = 50
_PARAGRAPH = re.compile(rf"(?s).{{1,{TEXT_SIZE}}}(?:\s|\Z)|(?:&\w+;|.){{1,{TEXT_SIZE // 5}}}")


def mrkdwn(markup: str) -> Block:
    """`markup` is already escaped. Without `verbatim`, Slack would turn a bare @here into a ping."""
    return {"type": "mrkdwn", "text": clip_escaped(markup, TEXT_SIZE) or " ", "verbatim": True}


def plain(text: str, limit: int = TEXT_SIZE) -> Block:
    """Shown exactly as written: `__init__` and `src/**` are not taken for formatting."""
    return {"type": "plain_text", "text": escape(text, limit) or " ", "emoji": False}


def section(text: str | Block, accessory: Block | None = None) -> Block:
    block = {"type": "section", "text": mrkdwn(text) if isinstance(text, str) else text}
    return block | {"accessory": accessory} if accessory else block


def paragraphs(text: str) -> list[Block]:
    """All of the text, exactly as written, in as many sections as that takes."""
    pieces = _PARAGRAPH.findall(escape(text, 5 * len(text)))
    return [section(plain("") | {"text": piece.strip() or " "}) for piece in pieces]


def context(*parts: str | Block | None) -> Block:
    return {"type": "context", "elements": [mrkdwn(p) if isinstance(p, str) else p for p in parts if p][:10]}


def header(text: str) -> Block:
    return {"type": "header", "text": plain(text, 150)}


def divider() -> Block:
    return {"type": "divider"}


def actions(*elements: Block | None) -> list[Block]:
    chosen = [element for element in elements if element]
    return [{"type": "actions", "elements": chosen}] if chosen else []


def button(
    label: str, route: str, value: str = "", style: Literal["primary", "danger"] | None = None
) -> Block:
    """A route may end in `#anything`, so that one block can hold it twice."""
    element: Block = {"type": "button", "text": {"type": "plain_text", "text": label}, "action_id": route}
    return element | ({"value": value} if value else {}) | ({"style": style} if style else {})


def confirming(element: Block, title: str, question: str, verb: str) -> Block:
    texts = {"title": title, "text": question, "confirm": verb, "deny": "Cancel"}
    return element | {"confirm": {name: {"type": "plain_text", "text": text} for name, text in texts.items()}}


@dataclass(frozen=True, slots=True)
class Page:
    """One page of a longer list."""

    total: int
    size: int
    wanted: int

    @property
    def number(self) -> int:
        return max(min(self.wanted, (self.total - 1) // self.size), 0)

    @property
    def span(self) -> slice:
        return slice(self.number * self.size, (self.number + 1) * self.size)

    def controls(self, route: str, value: str = "") -> list[Block]:
        if self.total <= self.size:
            return []
        start, stop = self.span.start, min(self.span.stop, self.total)
        back = button("Previous", f"{route}#back", f"{self.number - 1}|{value}") if start else None
        onward = button("Next", f"{route}#next", f"{self.number + 1}|{value}") if stop < self.total else None
        return [context(f"{start + 1:,}–{stop:,} of {self.total:,}"), *actions(back, onward)]


@dataclass(frozen=True, slots=True)
class Message:
    text: str
    """For notifications and screen readers."""
    blocks: Sequence[Block] = ()

    def payload(self, *, cautious: bool = False) -> dict[str, Any]:
        """Slack does not say how it measures. `cautious` is for a message that it has called too long."""
        blocks = json.loads(json.dumps(list(self.blocks or [section(escape(self.text))])[:_MOST_BLOCKS]))
        texts = list(_texts(blocks))
        while len(json.dumps(blocks, ensure_ascii=cautious)) > _MESSAGE_SIZE // (2 if cautious else 1):
            longest = max(texts, key=lambda entry: len(entry["text"]))
            if len(longest["text"]) < 40:
                break
            longest["text"] = clip_escaped(longest["text"], len(longest["text"]) * 2 // 3)
        # The fallback text has no `verbatim`, so break up anything there that could ping.
        return {
            "text": re.sub(r"@(?=here|channel|everyone)", "@\u200b", escape(self.text, 400)),
            "blocks": blocks,
        }


def fits(blocks: Sequence[Block]) -> bool:
    """Whether one message can hold them with nothing shortened."""
    size = len(json.dumps(blocks, ensure_ascii=False).encode(errors="replace"))
    return len(blocks) <= _MOST_BLOCKS and size <= _MESSAGE_SIZE


def messages(text: str, blocks: Iterable[Block]) -> list[Message]:
    """As many as it takes to shorten nothing."""
    parts: list[list[Block]] = [[]]
    for block in blocks:
        if parts[-1] and not fits([*parts[-1], block]):
            parts.append([])
        parts[-1].append(block)
    return [Message(text, part) for part in parts]


def _texts(blocks: Iterable[Block]) -> Iterable[Block]:
    for block in blocks:
        if block["type"] == "section":
            yield block["text"]
        elif block["type"] == "context":
            yield from block["elements"]


def select(route: str, placeholder: str, options: Mapping[str, str], chosen: str | None = None) -> Block:
    """`options` maps values to labels."""
    entries = [
        {"text": plain(label, 75), "value": value} for value, label in options.items() if len(value) <= 150
    ][:100]
    element = {
        "type": "static_select",
        "action_id": route,
        "placeholder": plain(placeholder, 150),
        "options": entries,
    }
    return element | next(({"initial_option": entry} for entry in entries if entry["value"] == chosen), {})


def text_box(value: str | None = None, placeholder: str | None = None, *, multiline: bool = False) -> Block:
    element: Block = {"type": "plain_text_input", "multiline": multiline}
    element |= {"initial_value": value[:3000]} if value else {}
    return element | ({"placeholder": plain(placeholder, 150)} if placeholder else {})


def field(name: str, label: str, element: Block, hint: str | None = None, *, required: bool = False) -> Block:
    block = {"type": "input", "block_id": name, "label": plain(label, 200), "optional": not required}
    return block | {"element": element | {"action_id": name}} | ({"hint": plain(hint, 300)} if hint else {})


def modal(title: str, blocks: Sequence[Block], route: str = "", submit: str | None = None) -> Block:
    view = {
        "type": "modal",
        "callback_id": route or "sheet",
        "title": plain(title, 24),
        "blocks": list(blocks),
    }
    return (
        view
        | {"close": plain("Cancel" if submit else "Close")}
        | ({"submit": plain(submit, 24)} if submit else {})
    )


def choices(names: Sequence[str]) -> dict[str, str]:
    return {name: name.capitalize() for name in names}
