"""Showing a repository's rules in the terminal, and letting a person leave some out."""

import re
import signal
import textwrap
from collections.abc import Sequence

import typer

from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.learn.imports.entries import Selection
from bot.learn.previews import Candidate, FileGroup
from bot.memory.words import count

_Choice = tuple[FileGroup, Candidate | None]


def ask(question: str) -> str:
    # The event loop's own handler would leave Ctrl-C waiting for the prompt to end.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return str(typer.prompt(question, err=True)).strip()
    finally:
        signal.signal(signal.SIGINT, before)


class Chooser:
    """Files are numbered F1, F2… and statements 1, 2…, with those that are offered first."""

    def __init__(self, terminal: Terminal, groups: Sequence[FileGroup]) -> None:
        self.selection = Selection()
        self._terminal, self._groups = terminal, groups
        self._rules = [(group, rule) for group in groups for rule in group.offered]
        self._rules += [(group, rule) for group in groups for rule in group.left_out]
        self._numbers = {id(rule): number for number, (_, rule) in enumerate(self._rules, 1)}

    def choose_places(self, places: Sequence[str], wanted: bool) -> None:
        """Each is a file, a folder, or a rule's `PATH:LINE`."""
        for place in (each.removeprefix("./").rstrip("/") for each in places):
            chosen: list[_Choice] = [
                (group, None) for group in self._groups if f"{group.name}/".startswith(f"{place}/")
            ]
            chosen += [(group, rule) for group, rule in self._rules if rule.source == place]
            if not chosen:
                raise Refused(f"The preview has no file or rule at {place[:200]}. See it with --dry-run.")
            for group, rule in chosen:
                self.selection = group.choose(self.selection, wanted, rule)

    def switch(self, answer: str) -> None:
        """Leaves out what is in, and puts back what is out. One wrong number changes nothing."""
        words = re.split(r"[\s,]+", answer.strip(" ,"))
        for group, rule in [choice for word in words for choice in self._named(word)]:
            held = group.holds(rule, self.selection) if rule else group.is_kept(self.selection)
            self.selection = group.choose(self.selection, not held, rule)
            name = textwrap.shorten(rule.label, 90) if rule else group.name
            self._terminal.say(f"{'Left out' if held else 'Put in'}: {name}")

    def _named(self, word: str) -> Sequence[_Choice]:
        found = re.fullmatch(r"(?i)(f?)([0-9]{1,6})(?:-f?([0-9]{1,6}))?", word)
        every: Sequence[_Choice] = (
            [(each, None) for each in self._groups] if found and found[1] else self._rules
        )
        if not found or not 1 <= int(found[2]) <= int(found[3] or found[2]) <= len(every):
            raise Refused(f"The preview has no {word[:20]}. Give numbers such as F2, 14 or 20-25.")
        return every[int(found[2]) - 1 : int(found[3] or found[2])]

    def show_rules(self) -> None:
        say = self._terminal.say
        for number, group in enumerate(self._groups, 1):
            rules = [rule for rule in (*group.offered, *group.left_out) if group.holds(rule, self.selection)]
            state = f"{count(len(rules), 'rule')}, for {group.reach or 'every file'}" if rules else "no rules"
            say(
                f"\nF{number} {group.name}: {state if group.is_kept(self.selection) else 'left out'}",
                bold=True,
            )
            for at, rule in enumerate(rules):
                label = _without_lead(rule.label, rules[at - 1].label if at else "")
                reach = f"  [{rule.reach or 'every file'}]" if rule.reach != group.reach else ""
                say(f"{self._numbers[id(rule)]:>5}  {label}{reach}  (line {_line(rule)})")
            if group.left_out:
                say(f"       Left out: {group.reasons()}", dim=True)

    def show_left_out(self) -> None:
        tell = self._terminal.note if self._terminal.as_json else self._terminal.say
        for group, rule in self._rules:
            if rule.left_out and not group.holds(rule, self.selection):
                text = rule.text if len(rule.text) <= 100 else f"{rule.text[:99]}…"
                tell(f"{self._numbers[id(rule)]:>5}  Left out {rule.source} ({rule.left_out}): {text}")


def _without_lead(text: str, previous: str) -> str:
    """The items of a list each carry the words that introduce it, which need reading only once."""
    ends = (found.end() for found in re.finditer(": ", text))
    shared = max((end for end in ends if previous.startswith(text[:end])), default=0)
    return f"… {text[shared:]}" if shared > 40 else text


def _line(rule: Candidate) -> str:
    return rule.source.rpartition(":")[2]
