"""Messages and views as a person sees and uses them. They are live: the bot's edits show in them."""

import copy
from dataclasses import dataclass, field

from tests.fakes.slack_blocks import TEXT_INPUTS, options_of
from tests.fakes.slack_text import links_in, shown, visible_lines

TEAM, APP, BOT_USER, BOT = "T1", "A1", "UBOT", "B1"

# For each picker, the key of its value in a view's state and the key of its initial value.
_PICKED = {
    "static_select": "option",
    "external_select": "option",
    "radio_buttons": "option",
    "multi_static_select": "options",
    "multi_external_select": "options",
    "checkboxes": "options",
    "datepicker": "date",
    "timepicker": "time",
    **{f"{kind}s_select": kind for kind in ("user", "channel", "conversation")},
    **{f"multi_{kind}s_select": f"{kind}s" for kind in ("user", "channel", "conversation")},
}


def with_ids(blocks):
    """Slack names the blocks and elements that the app left unnamed."""
    blocks = copy.deepcopy(blocks)
    for index, block in enumerate(blocks):
        block.setdefault("block_id", f"auto{index}")
        for position, element in enumerate(_controls(block)):
            element.setdefault("action_id", f"auto{index}.{position}")
    return blocks


def _controls(block):
    elements = (
        block["elements"] if block["type"] == "actions" else [block.get("accessory") or block.get("element")]
    )
    return [element for element in elements if element and element["type"] != "image"]


def _initial(element):
    kind = element["type"]
    if kind in TEXT_INPUTS:
        return "value", element.get("initial_value") or None
    if kind == "file_input":
        return "files", []
    name = _PICKED[kind]
    return f"selected_{name}", element.get(f"initial_{name}", [] if name.endswith("s") else None)


def _option(element, wanted):
    options = options_of(element)
    found = [option for option in options if wanted in (option["text"]["text"], option["value"])]
    found = found or [option for option in options if wanted in option["text"]["text"]]
    assert found, f"No option {wanted!r} among {[option['text']['text'] for option in options]}"
    return found[0]


class Surface:
    @property
    def controls(self):
        return [(block, element) for block in self.blocks for element in _controls(block)]

    @property
    def buttons(self):
        """The labels of the buttons and of the entries in overflow menus."""
        return [label for label, _ in self._clickable()]

    def action(self, label, nth=0):
        """What a click on this label sends, or None. An action id works as a label too."""
        found = [action for text, action in self._clickable() if label in (text, action["action_id"])]
        return found[nth] if -len(found) <= nth < len(found) else None

    def control(self, name, nth=0):
        """An input or a menu, by block id, action id or label."""
        found = [
            (block, element)
            for block, element in self._stateful()
            if name in (block["block_id"], element["action_id"], block.get("label", {}).get("text"))
        ]
        names = [(block["block_id"], element["action_id"]) for block, element in self._stateful()]
        assert found, f"No input {name!r} among {names}"
        return found[nth]

    def enter(self, block, element, value):
        """Type or pick. None clears. Returns the action that this would dispatch."""
        key, _ = _initial(element)
        if key == "value":
            most = element.get("max_length", 3000)
            assert len(value or "") <= most, f"{block['block_id']} takes at most {most} characters"
            value = value or None
        elif key == "selected_option" and value is not None:
            value = _option(element, value)
        elif key == "selected_options":
            value = [_option(element, one) for one in ([value] if isinstance(value, str) else value or [])]
        self.entered[block["block_id"], element["action_id"], key] = value
        return {
            "type": element["type"],
            "block_id": block["block_id"],
            "action_id": element["action_id"],
            key: value,
        }

    def value_of(self, block, element):
        key, initial = _initial(element)
        return key, self.entered.get((block["block_id"], element["action_id"], key), initial)

    @property
    def state(self):
        values = {}
        for block, element in self._stateful():
            key, value = self.value_of(block, element)
            values.setdefault(block["block_id"], {})[element["action_id"]] = {
                "type": element["type"],
                key: value,
            }
        return {"values": values}

    def snapshot(self):
        """A copy that later edits do not reach, as on a screen that has not refreshed."""
        return copy.deepcopy(self)

    def _stateful(self):
        return [pair for pair in self.controls if pair[1]["type"] not in ("button", "overflow")]

    def _clickable(self):
        for block, element in self.controls:
            action = {
                "type": element["type"],
                "block_id": block["block_id"],
                "action_id": element["action_id"],
            }
            if element["type"] == "button":
                sent = {key: element[key] for key in ("text", "value", "style", "url") if key in element}
                yield element["text"]["text"], action | sent
            elif element["type"] == "overflow":
                for option in element["options"]:
                    yield option["text"]["text"], action | {"selected_option": option}


@dataclass(eq=False, repr=False)
class Message(Surface):
    channel: str
    ts: str
    user: str
    raw_text: str = ""
    blocks: list = field(default_factory=list)
    thread_ts: str | None = None
    ephemeral_to: str | None = None
    files: list = field(default_factory=list)
    attachments: list = field(default_factory=list)
    # The app that posted it, if it is not ours.
    bot_id: str | None = None
    metadata: dict | None = None
    deleted: bool = False
    # The visible text before each edit, oldest first.
    history: list = field(default_factory=list)
    # The acknowledgements of the events that a person's message caused.
    acks: list = field(default_factory=list)
    entered: dict = field(default_factory=dict)

    @property
    def text(self):
        return "\n".join(visible_lines(self.blocks)) if self.blocks else shown(self.raw_text)

    @property
    def ephemeral(self):
        return self.ephemeral_to is not None

    @property
    def links(self):
        return links_in("" if self.blocks else self.raw_text, self.blocks)

    def rewrite(self, text, blocks):
        self.history.append(self.text)
        self.raw_text, self.blocks = text, with_ids(blocks)

    def payload(self):
        optional = {
            "blocks": self.blocks,
            "thread_ts": self.thread_ts,
            "files": self.files,
            "attachments": self.attachments,
            "bot_id": self.bot_id,
            "metadata": self.metadata,
        }
        author = {"bot_id": BOT, "app_id": APP} if self.user == BOT_USER else {"client_msg_id": self.ts}
        basics = {"type": "message", "user": self.user, "ts": self.ts, "text": self.raw_text, "team": TEAM}
        return basics | author | {key: value for key, value in optional.items() if value}

    def __repr__(self):
        notes = [
            self.thread_ts and f"in thread {self.thread_ts}",
            self.ephemeral_to and f"only for {self.ephemeral_to}",
            self.deleted and "deleted",
        ]
        head = " ".join([self.channel, self.ts, self.user, *filter(None, notes)])
        return f"[{head}] " + self.text[:1500].replace("\n", "\n    ")


@dataclass(eq=False, repr=False)
class View(Surface):
    id: str
    user: str
    definition: dict
    root_id: str | None = None
    previous_id: str | None = None
    version: int = 0
    closed: bool = False
    errors: dict = field(default_factory=dict)
    entered: dict = field(default_factory=dict)

    @property
    def blocks(self):
        return self.definition["blocks"]

    @property
    def title(self):
        return self.definition.get("title", {}).get("text", "")

    @property
    def callback_id(self):
        return self.definition.get("callback_id", "")

    @property
    def text(self):
        return "\n".join(filter(None, [self.title, *visible_lines(self.blocks)]))

    @property
    def links(self):
        return links_in("", self.blocks)

    def rewrite(self, definition):
        self.definition = definition | {"blocks": with_ids(definition["blocks"])}
        self.version += 1

    def payload(self):
        return {
            "private_metadata": "",
            "callback_id": "",
            **self.definition,
            "id": self.id,
            "team_id": TEAM,
            "app_id": APP,
            "bot_id": BOT,
            "hash": f"{self.id}.{self.version}",
            "root_view_id": self.root_id or self.id,
            "previous_view_id": self.previous_id,
            "state": self.state,
        }

    def __repr__(self):
        return f"[{self.definition['type']} of {self.user}] " + self.text[:3000].replace("\n", "\n    ")
