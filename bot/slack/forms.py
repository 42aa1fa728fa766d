"""Modals and their inputs."""

from collections.abc import Mapping, Sequence

from bot.slack.blocks import Block, plain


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
