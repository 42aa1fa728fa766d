"""The checks that every team gets: the rules in `rules/` and the secret scan."""

from collections.abc import Collection, Iterator

from bot.checks.catalogue import entries_for
from bot.checks.languages import checked_as, grammar_for
from bot.checks.parsing.fragments import (
    Fragment,
    Placed,
    code_in,
    fragments_of,
    match_on,
    new_sides,
    with_additions,
)
from bot.checks.parsing.mending import without_long_lines
from bot.checks.parsing.syntax import Syntax
from bot.checks.types import Match, Rule
from bot.diffs.languages import COMPONENTS
from bot.diffs.types import FileDiff
from bot.redact.markers import MARKER, PRIVATE_KEY, markers_in

CHECKED_LANGUAGES = ("python", "javascript", "typescript", "go", "java", *COMPONENTS)

_LESSON = "Never commit credentials; read them from the environment or a secret store."

COMMITTED_SECRET = Rule(
    id="committed-secret",
    kind="secrets",
    severity="critical",
    message="A credential is written into this file, where anyone with the history can read it.",
    suggestion="Revoke it, and read the new one from the environment or a secret store.",
    lesson=_LESSON,
)
POSSIBLE_SECRET = Rule(
    id="possible-secret",
    kind="secrets",
    severity="high",
    message="This value looks like a credential, and anyone with the history can read it.",
    suggestion="If it is real, change it and read the new one from the environment or a secret store.",
    lesson=_LESSON,
)


def credential_matches(file: FileDiff) -> list[tuple[Rule, Match]]:
    """One match for each added credential, however many lines it covers.

    The text arrives redacted, so each shows as the marker that replaced it.
    """
    found = []
    for side in new_sides(file):
        for span in _spans(side):
            if match := match_on(span):
                known = any(marker.known for marker in markers_in(match.line.text))
                found.append((COMMITTED_SECRET if known else POSSIBLE_SECRET, match))
    return found


def fingerprint(line_text: str) -> str | None:
    """Names the guessed values on a line, so that a rejection can settle them and no others.

    None when nothing may be settled: a known format is there, or a marker that has no fingerprint.
    """
    prints = [marker.fingerprint for marker in markers_in(line_text)]
    return "+".join(sorted(set(filter(None, prints)))) if prints and all(prints) else None


def _spans(side: list[Placed]) -> Iterator[list[Placed]]:
    span: list[Placed] = []
    for placed in side:
        marked = bool(markers_in(placed[1].text))
        if span and not (marked and _continues(span[-1][1].text, placed[1].text)):
            yield span
            span = []
        if marked:
            span.append(placed)
    if span:
        yield span


def _continues(above: str, line: str) -> bool:
    last, first = markers_in(above)[-1], markers_in(line)[0]
    if first.known or last.known:
        return first.kind == last.kind == PRIVATE_KEY
    rest = MARKER.sub("", line).replace("\\n", "")
    listed = rest.lstrip().startswith("-") or above.rstrip().endswith(",")
    return not listed and not any(map(str.isalnum, rest))


def builtin_matches(file: FileDiff, source: str | None = None) -> list[tuple[Rule, Match]]:
    """What the added lines break: credentials first, then the rest in the order of the lines.

    `source` is the whole new file, redacted. Hunks are read alone if it is missing or disagrees with them.
    """
    found = credential_matches(file)
    language = checked_as(file.language)
    if language in CHECKED_LANGUAGES and not file.skipped:
        for fragment in with_additions(fragments_of(file, grammar_for(language, file.path), source)):
            found += _broken_rules(fragment, language)
    return found


def has_rule(rule_id: str, language: str | None = None) -> bool:
    """Whether this is a built-in check of code: in this language, or in any."""
    languages = (each for each in CHECKED_LANGUAGES if language is None or each == checked_as(language))
    return any(entry.rule.id == rule_id for each in languages for entry in entries_for(each))


def builtin_lines(rule_ids: Collection[str], path: str, language: str, text: str) -> dict[str, list[int]]:
    """The lines, from 1, where each of these rules is broken in a whole file."""
    known, lowered = checked_as(language) or "", text.lower()
    entries = [
        entry
        for entry in (entries_for(known) if known in CHECKED_LANGUAGES else ())
        if entry.rule.id in rule_ids and any(literal in lowered for literal in entry.needs)
    ]
    if not entries:
        return {}
    grammar = grammar_for(known, path)
    syntax = Syntax(without_long_lines(code_in(text, language), grammar), grammar, path)
    lines: dict[str, set[int]] = {}
    for entry in entries:
        for candidate in entry.candidates(syntax):
            if entry.when is None or entry.when(candidate, syntax):
                lines.setdefault(entry.rule.id, set()).add(candidate.node.range().start.line + 1)
    return {rule: sorted(numbers) for rule, numbers in lines.items()}


def _broken_rules(fragment: Fragment, language: str) -> list[tuple[Rule, Match]]:
    found: dict[tuple[int, str], tuple[Rule, Match]] = {}
    code = fragment.searchable.lower()
    entries = [entry for entry in entries_for(language) if any(literal in code for literal in entry.needs)]
    if entries:
        fragment.syntax.leaves(*(name[-1] for entry in entries for name in entry.calls))
    for entry in entries:
        for candidate in entry.candidates(fragment.syntax):
            match = fragment.locate(candidate.node, whole=entry.whole)
            if match is None or (match.at, entry.rule.id) in found:
                continue
            if entry.when is None or entry.when(candidate, fragment.syntax):
                found[match.at, entry.rule.id] = entry.rule, match
    return [found[key] for key in sorted(found)]
