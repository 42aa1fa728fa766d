"""The options of `teach`. One parser reads them, for the terminal and for `/review teach`."""

import re
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from functools import cache
from typing import Annotated, Any

from typer import Option, Typer, TyperException
from typer.main import get_command

from bot.errors import Refused
from bot.kinds import MemoryType, Severity
from bot.memory.dates import end_date
from bot.memory.drafts import Draft, make_check
from bot.memory.records import Scope

_QUOTED = r"""("[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’)(?!\S)"""
_WORD = re.compile(rf"(?:[^\s=`]+=)?{_QUOTED}|(?:`[^`]*`|\S)+")
# Keyboards and phones turn two hyphens into one long dash.
_FLAG = re.compile(r"([-–—−]{1,2})([A-Za-z][\w-]*)(?:=(.*)|[.:]?)", re.DOTALL)
_AS_TEXT = "If it is part of the rule, put it in backticks."


@dataclass(frozen=True)
class TeachOptions:
    text: str
    type: Annotated[MemoryType | None, Option(help="The type of memory.")] = None
    repo: Annotated[str | None, Option(metavar="OWNER/NAME", help="One repository.")] = None
    team_wide: Annotated[bool, Option("--team-wide", help="Every repository, as with no --repo.")] = False
    path: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Where it applies. Repeat for several.")
    ] = None
    language: Annotated[str | None, Option(help="One language, such as python.")] = None
    severity: Annotated[Severity | None, Option(case_sensitive=False, help="What its findings get.")] = None
    until: Annotated[str | None, Option(metavar="DATE", help="When it ends, such as 2027-03-01.")] = None
    check: Annotated[
        str | None, Option(metavar="PATTERN", help="An ast-grep pattern that flags violations.")
    ] = None
    unless: Annotated[str | None, Option(help="Text whose presence in a match excuses it.")] = None
    rationale: Annotated[str | None, Option(help="Why the rule exists.")] = None
    kind: Annotated[
        str | None, Option(help="The kind of finding that a mute hides, or that a check raises.")
    ] = None

    def draft(self, source: str, now: datetime, here: Scope | None = None) -> Draft:
        """`here` is the conversation that it is taught in, and the repository that goes without saying."""
        here, until = here or Scope(), end_date(f"until {self.until}", now) if self.until else None
        if self.team_wide and self.repo:
            raise Refused(
                "A memory is for one repository or the whole team. Leave out --repo or --team-wide."
            )
        if self.until and not until:
            raise Refused("--until needs a day in the next five years, such as 2027-03-01 or March.")
        repo = None if self.team_wide else self.repo or here.repo
        scope = Scope(repo, tuple(self.path or ()), self.language, here.conversation)
        return Draft(
            self.text, self.type or "convention", scope, self.rationale, source, kind=self.kind,
            check=make_check(self.check, self.unless, self.language), severity=self.severity, until=until,
        )  # fmt: skip


@cache
def _command() -> Any:
    app = Typer(add_completion=False, rich_markup_mode=None)
    app.command(add_help_option=False)(TeachOptions)
    return get_command(app)


def _options() -> dict[str, bool]:
    """By name, whether each takes a value."""
    return {each.opts[0][2:]: not each.is_flag for each in _command().params if each.opts[0][0] == "-"}


def read_line(line: str) -> TeachOptions:
    """A line that no shell has split. The rule needs no quotes, and options stand before or after it."""
    arguments, text = _split(line.strip())
    if not text:
        raise Refused("There is no rule there. If an option's value has several words, put it in quotes.")
    try:
        options: TeachOptions = _command().main([*arguments, "--", _unquoted(text)], standalone_mode=False)
    except TyperException as error:
        raise Refused(error.format_message().replace("Value error, ", "")[:300]) from None
    return options


def _split(line: str) -> tuple[list[str], str]:
    """The options as a shell would pass them, and the rule as it was typed."""
    words, options = [*_WORD.finditer(line)], _options()
    flags = {at: flag for at, word in enumerate(words) if (flag := _flag(word[0]))}
    has_language = any(flag[2].lower() == "language" for flag in flags.values())
    arguments: list[str] = []
    rule: list[int] = []
    at = 0
    while at < len(words):
        flag, stop = flags.get(at), min((later for later in flags if later > at), default=len(words))
        name = flag[2].lower() if flag else ""
        is_in_a_sentence = rule and stop - at > 2 and words[at - 1][0][-1] not in ".!?" and rule[-1] == at - 1
        # A rule may speak of another program's flags, as in "Run black --check before pushing".
        is_foreign = not _nearest(name, 0.8) or (name == "check" and not has_language)
        if not flag or (is_in_a_sentence and is_foreign):
            rule.append(at)
            at += 1
            continue
        value = flag[3]
        if name not in options or (options[name] and value is None and stop == at + 1):
            raise Refused(_unreadable(name))
        if options[name] and value is None:
            takes_all = (
                name in ("rationale", "until") and rule and not re.fullmatch(_QUOTED, words[at + 1][0])
            )
            last = stop - 1 if takes_all else at + 1
            value, at = line[words[at + 1].start() : words[last].end()], last
            if name == "rationale" and not (rule or re.fullmatch(_QUOTED, value)):
                raise Refused("Put the words of `--rationale` in quotes, or put it after the rule.")
        arguments.append(f"--{name}" if value is None else f"--{name}={_unquoted(value)}")
        at += 1
    if rule and len(rule) <= rule[-1] - rule[0]:
        stray = next(flags[at][2] for at in range(rule[0], rule[-1]) if at not in rule)
        raise Refused(f"`--{stray[:30]}` stands in the middle of the rule. Move it to the end. {_AS_TEXT}")
    return arguments, line[words[rule[0]].start() : words[rule[-1]].end()] if rule else ""


def _flag(word: str) -> re.Match[str] | None:
    """With one plain hyphen, as in `rm -rf`, only the name of one of our options counts."""
    found = _FLAG.fullmatch(word)
    return found if found and (found[1] != "-" or found[2].lower() in _options()) else None


def _nearest(name: str, likeness: float) -> str | None:
    return next(iter(get_close_matches(name, _options(), 1, likeness)), None) if name else None


def _unreadable(name: str) -> str:
    if meant := _nearest(name, 0.66):
        advice = f"Use `--{meant}`{' and its value' * _options()[meant]}."
    else:
        advice = f"The options are --{', --'.join(_options())}."
    return f"I could not read `--{name[:30]}`. {advice} {_AS_TEXT}"


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text
