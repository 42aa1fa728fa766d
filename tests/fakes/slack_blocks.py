"""Block Kit's rules. Each function yields what is wrong, and where."""

import json
from collections import Counter

from tests.fakes.slack_text import walk

_CHOICES = {
    "overflow": 5,
    "static_select": 100,
    "multi_static_select": 100,
    "radio_buttons": 10,
    "checkboxes": 10,
}
_PICKERS = {
    f"{many}{kind}_select"
    for many in ("", "multi_")
    for kind in ("users", "conversations", "channels", "external")
} | {"datepicker", "timepicker"}
TEXT_INPUTS = {"plain_text_input", "url_text_input", "email_text_input", "number_input"}
_INTERACTIVE = {"button", *_CHOICES, *_PICKERS}
_INPUTS = (_INTERACTIVE | TEXT_INPUTS | {"file_input"}) - {"button", "overflow"}
_RICH_PARTS = {"rich_text_section", "rich_text_preformatted", "rich_text_quote", "rich_text_list"}


def size_problems(blocks):
    """Slack does not document a whole message's limit. These are the sizes at which it has refused one."""
    size = len(json.dumps(blocks, ensure_ascii=False, separators=(",", ":")))
    text = sum(len(node["text"]) for node in walk(blocks) if isinstance(node.get("text"), str))
    if size > 13_200 or text > 11_300:
        yield f"the message is too long: {size} characters of blocks, {text} of text"


def view_problems(view, kind):
    if not isinstance(view, dict) or view.get("type") != kind:
        yield f"view: must be of type {kind}"
        return
    yield from _string(view, "private_metadata", 3000, "view", least=0)
    yield from _string(view, "callback_id", 255, "view", least=0)
    if problems := list(block_problems(view.get("blocks"), kind)):
        yield from problems
    elif kind == "modal" and not view.get("submit") and any(b["type"] == "input" for b in view["blocks"]):
        yield "view: a modal with inputs needs submit"
    if kind == "modal":
        for name in ("title", "submit", "close"):
            yield from _text(view.get(name), 24, f"view/{name}", required=name == "title")


def block_problems(blocks, surface="message"):
    if not isinstance(blocks, list) or not all(isinstance(block, dict) for block in blocks):
        yield "blocks: must be a list of objects"
        return
    yield from _count(blocks, 50 if surface == "message" else 100, "blocks", least=0)
    yield from _unique(blocks, "block_id", "blocks")
    for index, block in enumerate(blocks):
        where = f"blocks/{index}"
        yield from _string(block, "block_id", 255, where)
        yield from _block(block, surface, where)
    for node in walk(blocks):
        yield from (f"{node.get('type')}: {key} is null" for key, value in node.items() if value is None)
    if sum(bool(node.get("focus_on_load")) for node in walk(blocks)) > 1:
        yield "blocks: only one element may have focus_on_load"


def _block(block, surface, where):
    elements = block.get("elements", [])
    match block.get("type"):
        case "section":
            yield from _text(block.get("text"), 3000, where, mrkdwn=True, required="fields" not in block)
            if "fields" in block:
                yield from _count(block["fields"], 10, f"{where}/fields")
                for field in block["fields"]:
                    yield from _text(field, 2000, f"{where}/fields", mrkdwn=True)
            if block.get("accessory") is not None:
                yield from _element(block["accessory"], _INTERACTIVE | {"image"}, f"{where}/accessory")
        case "header":
            yield from _text(block.get("text"), 150, where)
        case "context":
            yield from _count(elements, 10, f"{where}/elements")
            for element in elements:
                if element.get("type") != "image":
                    yield from _text(element, 3000, where, mrkdwn=True)
        case "actions":
            yield from _count(elements, 25, f"{where}/elements")
            yield from _unique(elements, "action_id", where)
            for index, element in enumerate(elements):
                yield from _element(element, _INTERACTIVE, f"{where}/elements/{index}")
        case "input":
            yield from _text(block.get("label"), 2000, f"{where}/label")
            yield from _text(block.get("hint"), 2000, f"{where}/hint", required=False)
            allowed = _INPUTS if surface == "modal" else _INPUTS - {"file_input"}
            yield from _element(block.get("element") or {}, allowed, f"{where}/element")
        case "rich_text":
            if not elements or any(part.get("type") not in _RICH_PARTS for part in elements):
                yield f"{where}: rich_text holds sections, lists, quotes and preformatted text"
            if any(node.get("type") == "text" and not node.get("text") for node in walk(elements)):
                yield f"{where}: empty text"
        case "markdown" if surface == "message":
            yield from _string(block, "text", 12_000, where, required=True)
        case "image":
            yield from _string(block, "alt_text", 2000, where, required=True)
        case "divider":
            pass
        case other:
            yield f"{where}: no {other} block in a {surface}"


def _element(element, allowed, where):
    kind = element.get("type")
    if kind not in allowed:
        yield f"{where}: {kind} is not allowed here"
        return
    yield from _string(element, "action_id", 255, where)
    yield from _text(element.get("placeholder"), 150, f"{where}/placeholder", required=False)
    if confirm := element.get("confirm"):
        for name, most in (("title", 100), ("text", 300), ("confirm", 30), ("deny", 30)):
            yield from _text(confirm.get(name), most, f"{where}/confirm/{name}", mrkdwn=name == "text")
    if kind == "button":
        yield from _text(element.get("text"), 75, where)
        yield from _string(element, "value", 2000, where)
        yield from _string(element, "url", 3000, where)
        if element.get("style", "primary") not in ("primary", "danger"):
            yield f"{where}: style must be primary or danger"
    elif kind in _CHOICES:
        yield from _options(element, where)
    elif kind in TEXT_INPUTS:
        most = element.get("max_length", 3000)
        if most not in range(1, 3001):
            yield f"{where}: max_length must be 1 to 3000"
        else:
            yield from _string(element, "initial_value", most, where, least=0)
    elif kind == "file_input" and element.get("max_files", 10) not in range(1, 11):
        yield f"{where}: max_files must be 1 to 10"


def options_of(element):
    groups = element.get("option_groups") or [element]
    return [option for group in groups for option in group.get("options", [])]


def _options(element, where):
    kind, options = element["type"], options_of(element)
    mrkdwn = kind in ("radio_buttons", "checkboxes")
    for group in element.get("option_groups") or [element]:
        yield from _count(group.get("options", []), _CHOICES[kind], f"{where}/options")
    yield from _unique(options, "value", where)
    for option in options:
        yield from _text(option.get("text"), 75, f"{where}/option", mrkdwn=mrkdwn)
        yield from _text(option.get("description"), 75, f"{where}/description", mrkdwn=mrkdwn, required=False)
        yield from _string(option, "value", 150, f"{where}/option", required=True)
    if element.get("initial_options") == []:
        yield f"{where}: initial_options is empty"
    for initial in [element.get("initial_option"), *(element.get("initial_options") or [])]:
        if initial is not None and initial not in options:
            yield f"{where}: the initial option is not exactly one of the options"


def _text(node, most, where, *, mrkdwn=False, required=True):
    kinds = ("plain_text", "mrkdwn") if mrkdwn else ("plain_text",)
    if node is None and not required:
        return
    if not isinstance(node, dict) or node.get("type") not in kinds:
        yield f"{where}: needs a {' or '.join(kinds)} object"
        return
    yield from _string(node, "text", most, where, required=True)
    if extra := set(node) - {"type", "text", "verbatim" if node["type"] == "mrkdwn" else "emoji"}:
        yield f"{where}: {node['type']} has no {', '.join(sorted(extra))}"


def _string(node, key, most, where, *, least=1, required=False):
    value = node.get(key)
    if value is None and not required:
        return
    if not isinstance(value, str):
        yield f"{where}/{key}: must be a string"
    elif not least <= len(value) <= most:
        yield f"{where}/{key}: {len(value)} characters, but must be {least} to {most}"


def _count(items, most, where, *, least=1):
    if not least <= len(items) <= most:
        yield f"{where}: {len(items)} items, but must be {least} to {most}"


def _unique(nodes, key, where):
    counts = Counter(node[key] for node in nodes if node.get(key))
    yield from (f"{where}: duplicate {key} {value}" for value, count in counts.items() if count > 1)
