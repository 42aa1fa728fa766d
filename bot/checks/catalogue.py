"""Loads the built-in rules from `rules/*.yml`.

Beside the fields of `Rule`, an entry has:

- `needs`: literals, one of which is in any code that matches, in any case. Other code is never parsed.
- `calls`: full names of functions, found however they are imported. `*.name` is a method of anything.
- `rule`: an ast-grep rule. It selects the offending construct and no more, because a match counts
  whenever one of its lines was added.
- `text`, `unless`: regular expressions that the text of a `rule` match must, and must not, contain.
  They run here because ast-grep would compile its own again for every hunk.
- `when`: a further condition, from `conditions.py`.
- `whole`: the rule is about something missing, so a construct that the hunk cuts short is let go.
- `codes`: what other linters call the same fault, so that their waivers count.
- `matching`, `passing`: examples, which the tests run.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import yaml
from ast_grep_py import Config, SgNode

from bot.checks.conditions import CONDITIONS, Condition
from bot.checks.parsing.imports import Segments, segments
from bot.checks.parsing.references import Reference, references
from bot.checks.parsing.syntax import Syntax
from bot.checks.types import Rule
from bot.diffs.languages import COMPONENTS

_SHARED_RULES = dict.fromkeys(("typescript", *COMPONENTS), "javascript")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True, slots=True)
class CompiledRule:
    rule: Rule
    needs: tuple[str, ...]
    calls: frozenset[Segments]
    config: Config | None
    text: re.Pattern[str] | None
    unless: re.Pattern[str] | None
    when: Condition | None
    whole: bool
    codes: tuple[str, ...]
    matching: tuple[str, ...]
    passing: tuple[str, ...]

    def candidates(self, syntax: Syntax) -> Iterator[Reference]:
        """The code of the right shape, which `when` has yet to judge."""
        for found in references(syntax, (name[-1] for name in self.calls)) if self.calls else ():
            names = {
                found.resolved,
                ("*", found.resolved[-1]),
                *(m + found.written for m in syntax.wildcards),
            }
            if found.arguments is not None and names & self.calls:
                yield found
        for node in syntax.root.find_all(self.config) if self.config else ():
            if self._accepts(node):
                yield Reference(node)

    def _accepts(self, node: SgNode) -> bool:
        if self.text and not self.text.search(node.text()):
            return False
        return not (self.unless and self.unless.search(node.text()))


@cache
def entries_for(language: str) -> tuple[CompiledRule, ...]:
    source = files("bot.checks").joinpath("rules", f"{_SHARED_RULES.get(language, language)}.yml")
    return tuple(_entry(row) for row in yaml.load(source.read_text(encoding="utf-8"), _LOADER))


def _entry(row: dict[str, Any]) -> CompiledRule:
    return CompiledRule(
        rule=Rule(row["id"], row["kind"], row["severity"], row["message"], row["suggestion"], row["lesson"]),
        needs=tuple(literal.lower() for literal in row["needs"]),
        calls=frozenset(segments(name) for name in row.get("calls", ())),
        config=Config(rule=row["rule"]) if "rule" in row else None,
        text=re.compile(row["text"]) if "text" in row else None,
        unless=re.compile(row["unless"]) if "unless" in row else None,
        when=CONDITIONS[row["when"]] if "when" in row else None,
        whole=row.get("whole", False),
        codes=tuple(row.get("codes", ())),
        matching=tuple(row["matching"]),
        passing=tuple(row["passing"]),
    )
