"""The paths and code names that a rule relies on."""

import re
from dataclasses import dataclass
from functools import lru_cache

from bot.checks.by_name.derive import banned_names
from bot.checks.by_name.mentions import code_names, is_file_name, mentions_in
from bot.checks.by_name.vocabulary import is_keyword, languages_defining

_ADDRESS = re.compile(r"\w+://\S+")
_PATH = re.compile(r"(?<![\w/.*{}<>$~@-])(?:\./)?((?:[\w.*-]+/)+(?:[\w.*-]*[\w*])?)(?![\w/{<(*-])")
_NEGATION = r"\b(?:not|never|no|avoid|stop|instead of|rather than|than|replaces?|formerly|old)\b|n['’]t\b"
# After one of these, a negation no longer covers what follows.
_TURN = (
    r"[;:—]|[.!?]\s|\s-+\s|,\s+(?!or\b|nor\b|and\b)[a-z]+\s"
    r"|\b(?:without|except|outside|unless|but|with|bypass)\b"
)
_PLACE = r"\b(?:in|into|inside|under|to|from|edit|modify|change|touch)\b"
_RETIRED = re.compile(
    r"[`()]*\s+(?:is|are|was|were|ha(?:s|ve) been) (?:now )?(?:removed|renamed|replaced|gone|deleted)"
)
_EXAMPLE = re.compile(
    r"(?i)(?:\be\.g\b|\bsuch as\b|\blike\b|\bfor (?:example|instance)\b)(?:(?!\.\s+[A-Z])[^;)])*$"
)


@dataclass(frozen=True, slots=True)
class Named:
    text: str
    is_path: bool
    is_example: bool

    @property
    def words(self) -> list[str]:
        """Those of a code name, each of which the repository may define."""
        parts = re.findall(r"[A-Za-z_]\w*", self.text)
        return [
            part for part in parts if len(part) > 2 and not is_keyword(part) and not languages_defining(part)
        ]


@lru_cache(maxsize=16384)
def named_in(rule_text: str) -> tuple[Named, ...]:
    """Without what the rule bans, and without what it takes from a well-known library."""
    text = _ADDRESS.sub(" ", rule_text)
    names = [name for name in code_names(text) if not _is_foreign(name)]
    files = [each.name for each in mentions_in(text) if is_file_name(each) and "/" not in each.name]
    paths = dict.fromkeys([*_PATH.findall(text), *files])
    banned = banned_names(text) if names or paths else []
    found = []
    for name in dict.fromkeys([*names, *paths]):
        place = re.search(rf"(?<![\w/]){re.escape(name)}(?!\w)", text)
        before, after = (text[: place.start()], text[place.end() :]) if place else ("", "")
        if not (name in banned or _is_negated(before, name in paths) or _RETIRED.match(after)):
            found.append(Named(name, name in paths, _is_example(before, after)))
    return tuple(found)


def _is_example(before: str, after: str) -> bool:
    ends_in_etc = re.match(r"[`()]*(?:, `[^`]*`)*,? etc\b", after)
    return bool(ends_in_etc or _EXAMPLE.search(re.sub(r"`[^`]*`", "", before)))


def _is_foreign(name: str) -> bool:
    return bool(languages_defining(re.split(r"\W", name)[0]))


def _is_negated(before: str, is_path: bool) -> bool:
    """A path that something must stay out of is relied on, and one that must not exist is not."""
    prose = re.sub(r"`[^`]*`|\be\.g\.", "``", before.lower())
    clause = re.split(f"{_TURN}|{_PLACE}" if is_path else _TURN, prose)[-1]
    return bool(re.search(_NEGATION, clause))
