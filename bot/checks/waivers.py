"""Comments with which an author waives a finding on a line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from bot.checks.builtin import CHECKED_LANGUAGES
from bot.checks.catalogue import entries_for
from bot.checks.languages import grammar_for, known_language
from bot.checks.parsing.fragments import fragments_of
from bot.checks.parsing.tokens import is_comment
from bot.diffs.types import FileDiff

_HINT = re.compile(r"(?i)noqa|nosec|nolint|eslint-(?:dis|en)able|precedent:\s*ignore")
_LIST = r"[\w@/-]+(?:\s*,\s*[\w@/-]+)*"
_CODES = r"[A-Z]+\d+(?:[,\s]+[A-Z]+\d+)*"
# A marker opens the comment or follows another mark, so prose that mentions one waives nothing.
_MARKER = re.compile(
    rf"""(?:\#|//|/\*+|--|;)\s*(?P<text>
        (?i:noqa)\b(?:\s*:\s*(?P<noqa>{_LIST}(?:\ {_CODES})?)|\ (?P<bare>{_CODES}))?
      | nosec\b(?::?\s*(?P<nosec>{_CODES}))?
      | (?i:nolint)\b(?:[:(]\s*(?P<nolint>{_LIST})\)?)?
      | eslint-(?P<eslint>disable-next-line|disable-line|disable|enable)\b(?:\ +(?!--)(?P<rules>{_LIST}))?
      | (?i:precedent:\s*ignore)\b(?:\s*[\[(](?P<own>{_LIST})[\])]|\ +(?P<ids>{{id}}(?:[,\ ]+{{id}})*))?
    )""".replace("{id}", r"(?:M\d+|(?:python|js|go|java|committed)-[a-z-]+)"),
    re.X,
)
_STRING_OR_COMMENT = re.compile(r""""(?:[^"\\]|\\.)*+"|'[^']*+'|(?:^|(?<=\s))((?:#|//|/\*|--|<!--|;).*)""")
_SECRET_CODES = frozenset({"s105", "s106", "s107", "b105", "b106", "b107", "g101", "gosec", "no-secrets"})


@dataclass(frozen=True, slots=True)
class _Marker:
    text: str
    codes: frozenset[str]
    """Empty if it waives everything."""
    reach: range
    """The positions in `file.lines()` that it covers."""
    enables: bool = False


def waiver(file: FileDiff, at: int, rule_id: str | None = None, kind: str | None = None) -> str | None:
    """The waiver that covers the line at this position in `file.lines()`, as its author wrote it.

    One that names codes covers only the same fault: `noqa: T201` waives a `print`, and `noqa: E501` does not.
    A finding that no built-in rule made is the same fault if a code belongs to its `kind`.
    """
    found = None
    for marker in _markers(file):
        if at in marker.reach and (not marker.codes or marker.codes & _codes_of(rule_id, kind)):
            found = None if marker.enables else marker.text
    return found


def _codes_of(rule_id: str | None, kind: str | None) -> set[str]:
    entries = [entry for language in CHECKED_LANGUAGES for entry in entries_for(language)]
    same = [each for each in entries if each.rule.id == rule_id] or [
        e for e in entries if e.rule.kind == kind
    ]
    codes = {code.lower() for entry in same for code in entry.codes}
    if kind == "secrets" or rule_id == "committed-secret":
        codes |= _SECRET_CODES
    return codes | {name.lower() for name in (rule_id, kind) if name}


@lru_cache(maxsize=8)
def _markers(file: FileDiff) -> tuple[_Marker, ...]:
    lines = list(file.lines())
    ends: list[int] = []
    for hunk in file.hunks:
        ends += [len(ends) + len(hunk.lines)] * len(hunk.lines)
    markers = []
    for at, comment in sorted(_comments(file)):
        stands_alone = lines[at].text.strip().strip("{}") == comment.strip()
        below = next((row for row in range(at + 1, ends[at]) if lines[row].mark != "-"), None)
        for found in _MARKER.finditer(comment):
            reach = range(at, at + 1)
            if found["eslint"] in ("disable", "enable"):
                # What lies between two hunks may have turned the rule on again.
                reach = range(at, ends[at])
            elif found["eslint"] == "disable-next-line" or (stands_alone and _reaches_down(found["text"])):
                reach = range(below, below + 1) if below else range(0)
            markers.append(_Marker(found["text"], _named_codes(found), reach, found["eslint"] == "enable"))
    return tuple(markers)


def _reaches_down(marker: str) -> bool:
    return marker.lower().startswith(("precedent", "nolint", "nosec"))


def _named_codes(found: re.Match[str]) -> frozenset[str]:
    listed = next(
        (found[name] for name in ("noqa", "bare", "nosec", "nolint", "rules", "own", "ids") if found[name]),
        "",
    )
    codes = frozenset(code.rpartition("/")[2].lower() for code in re.split(r"[,\s]+", listed) if code)
    return frozenset() if "all" in codes else codes


def _comments(file: FileDiff) -> Iterator[tuple[int, str]]:
    """The comments that may hold a marker, with the position of each one's last line."""
    language = known_language(file.language)
    if language is None or language == "markdown":
        for at, line in enumerate(file.lines()):
            if line.mark != "-" and _HINT.search(line.text):
                yield from ((at, token[1]) for token in _STRING_OR_COMMENT.finditer(line.text) if token[1])
        return
    for fragment in fragments_of(file, grammar_for(language, file.path)):
        if not _HINT.search(fragment.code):
            continue
        for node in fragment.syntax.root.find_all(
            regex=f"^(#|//|/\\*|--|<!--)(?s:.*)(?i:{_HINT.pattern[4:]})"
        ):
            if is_comment(node) and (placed := fragment.lines.get(fragment.rows_of(node)[-1])):
                yield placed[0], node.text()
