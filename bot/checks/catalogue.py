"""Loads the built-in rules from `rules/*.yml`.

Beside the fields of `Rule`, an entry has:

- `needs`: literals, one of which is in any code that matches. Other hunks are never parsed.
- `rule`: the ast-grep rule. It selects the offending construct and no more, because a match counts
  whenever one of its lines was added.
- `text`, `unless`: regular expressions that the construct's text must, and must not, contain. They
  run here because ast-grep would compile its own again for every hunk. `<SQL>` in one stands for
  a string that holds a statement, up to a place where a value belongs.
- `whole`: the rule is about something missing, so a construct that the hunk cuts short is let go.
- `matching`, `passing`: examples, which the tests run.
"""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import yaml
from ast_grep_py import Config

from bot.checks.types import Rule

_SHARED_RULES = {"typescript": "javascript"}
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

# The start of a statement, up to a place where a value belongs. A name spliced in elsewhere is
# usually a table or a list of placeholders, which cannot be bound as a parameter.
_SQL_BEFORE_A_VALUE = (
    r"""(?is:\A[(\s]*+[a-z]{0,2}["'`]++\s*+(?:(?>(?:select|with|delete)\s.*?\bwhere\b|update\s.*?\bset\b)"""
    r""".*?(?:[=<>]|\bi?like|\bin\ ?\((?=\\?'))|(?>insert\s+into\s.*?\bvalues\s*\()(?:[^)]*?,)??"""
    r"""(?=\s*+\\?'))\s*+(?:\\?['"])?%?)"""
)


@dataclass(frozen=True, slots=True)
class CompiledRule:
    rule: Rule
    needs: tuple[str, ...]
    config: Config
    text: re.Pattern[str] | None
    unless: re.Pattern[str] | None
    whole: bool
    matching: tuple[str, ...]
    passing: tuple[str, ...]

    def accepts(self, text: str) -> bool:
        if self.text and not self.text.search(text):
            return False
        return not (self.unless and self.unless.search(text))


@cache
def entries_for(language: str) -> tuple[CompiledRule, ...]:
    source = files("bot.checks").joinpath("rules", f"{_SHARED_RULES.get(language, language)}.yml")
    return tuple(_entry(row) for row in yaml.load(source.read_text(encoding="utf-8"), _LOADER))


def _entry(row: dict[str, Any]) -> CompiledRule:
    return CompiledRule(
        rule=Rule(row["id"], row["kind"], row["severity"], row["message"], row["suggestion"], row["lesson"]),
        needs=tuple(row["needs"]),
        config=Config(rule=row["rule"]),
        text=_regex(row.get("text")),
        unless=_regex(row.get("unless")),
        whole=row.get("whole", False),
        matching=tuple(row["matching"]),
        passing=tuple(row["passing"]),
    )


def _regex(source: str | None) -> re.Pattern[str] | None:
    return re.compile(source.replace("<SQL>", _SQL_BEFORE_A_VALUE)) if source else None
