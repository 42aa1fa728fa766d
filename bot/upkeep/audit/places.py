"""The places in a repository where a rule is likeliest to be kept or broken. It blocks, and asks no model."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bot.diffs.types import FileDiff, Hunk, Line
from bot.memory.records import Memory
from bot.memory.search.ranking import rank_hunks
from bot.memory.search.words import content_words
from bot.redact import redact
from bot.upkeep.audit.missing import named_in
from bot.upkeep.audit.scanning import excused_scopes
from bot.upkeep.audit.sources import Codebase
from bot.upkeep.reading import cut_up

_FILES_OPENED = 40
_LARGEST_FILE = 200_000
_LONGEST_LINE = 240
_CORE_LINES, _LINES_AROUND = 6, 9
_MOST_IN_A_FILE = 2
_PROSE = ("markdown", "text", "csv", "diff")


@dataclass(frozen=True, slots=True)
class Place:
    path: str
    """Redacted, as its lines are."""
    language: str | None
    lines: tuple[Line, ...]

    @property
    def start(self) -> int:
        return self.lines[0].number or 1

    @property
    def span(self) -> range:
        return range(self.start, self.start + len(self.lines))


def likeliest(
    code: Codebase, rules: Sequence[Memory], exceptions: Sequence[Memory], most: int, under: str = ""
) -> dict[str, list[Place]]:
    """By memory id, the likeliest first."""
    holders = code.tree.search({name for rule in rules for name in _sought(rule)})
    opened: dict[str, FileDiff] = {}
    places = {}
    for rule in rules:
        paths = _shortlist(code, rule, exceptions, holders, under)
        for path, text in code.tree.read_many((path for path in paths if path not in opened), _LARGEST_FILE):
            numbered = enumerate(text.split("\n")[:-1], 1)
            lines = tuple(Line("+", line[:_LONGEST_LINE], number) for number, line in numbered)
            opened[path] = FileDiff(redact(path), code.languages[path], (Hunk(lines),))
        places[rule.id] = _best(rule, [opened[path] for path in paths if path in opened], most)
    return places


def _sought(rule: Memory) -> set[str]:
    words = rule.cues or content_words(rule.text)
    return {*words, *(named.text for named in named_in(rule.text))}


def _shortlist(
    code: Codebase,
    rule: Memory,
    exceptions: Sequence[Memory],
    holders: Mapping[str, Sequence[str]],
    under: str,
) -> list[str]:
    """The files to open: first those with the rarest of its cues."""
    excused, scope = excused_scopes(rule, exceptions), rule.scope
    # A document that states the rule would otherwise be its best match.
    covered = [
        path
        for path, language in code.languages.items()
        if path.startswith(under)
        and scope.covers_file(path, language)
        and (language not in _PROSE or scope.paths or scope.language)
        and not any(each.covers_file(path, language) for each in excused)
    ]
    scores = dict.fromkeys(covered, 0.0)
    for name in sorted(_sought(rule)):
        paths = {*holders[name], *(path for path in covered if len(name) > 3 and name in path)}
        for path in paths & scores.keys():
            scores[path] += math.log(1 + len(code.languages) / len(paths))
    return sorted(covered, key=lambda path: -scores[path])[:_FILES_OPENED]


def _best(rule: Memory, files: Sequence[FileDiff], most: int) -> list[Place]:
    ranked = rank_hunks(rule, (cut_up(file, _CORE_LINES) for file in files))
    whole = {file.path: file.hunks[0].lines for file in files}
    sought = [name.lower() for name in _sought(rule)]
    places: list[Place] = []
    taken: Counter[str] = Counter()
    for score, core in ranked:
        path, first = core.path or "", (core.hunks[0].lines[0].number or 1) - 1
        if len(places) == most or score <= 0:
            break
        # A place that shares only a common word with a rule says nothing of it.
        text = "\n".join([path, *(line.text for line in core.lines())]).lower()
        if rule.cues and not any(name in text for name in sought):
            continue
        around = whole[path][max(first - _LINES_AROUND, 0) : first + _CORE_LINES + _LINES_AROUND]
        place = Place(path, core.language, around)
        overlaps = any(each.path == path and set(each.span) & set(place.span) for each in places)
        if taken[path] < _MOST_IN_A_FILE and not overlaps:
            places.append(place)
            taken[path] += 1
    return places
