"""The checks that every team gets: the rules in `rules/` and the secret scan."""

from collections.abc import Iterator
from itertools import groupby

from bot.checks.catalogue import entries_for
from bot.checks.fragments import Fragment, fragments_of, match_on, new_sides, with_additions
from bot.checks.languages import grammar_for, known_language
from bot.checks.types import Match, Rule
from bot.diffs.secrets import redactions
from bot.diffs.types import FileDiff

CHECKED_LANGUAGES = ("python", "javascript", "typescript", "go", "java")

_PRIVATE_KEY = "private-key"
_CREDENTIAL = Rule(
    id="committed-secret",
    kind="secrets",
    severity="critical",
    message="A credential is written into this file, where anyone with the history can read it.",
    suggestion="Revoke it, and read the new one from the environment or a secret store.",
    lesson="Never commit credentials; read them from the environment or a secret store.",
)


def builtin_matches(file: FileDiff, source: str | None = None) -> list[tuple[Rule, Match]]:
    """What the added lines break: credentials first, then the rest in the order of the lines.

    `source` is the whole new file, redacted. Without it, or if it disagrees with the diff, each hunk is read alone.
    """
    found = list(_credentials(file))
    language = known_language(file.language)
    if language in CHECKED_LANGUAGES and not file.skipped:
        for fragment in with_additions(fragments_of(file, grammar_for(language, file.path), source)):
            found += _broken_rules(fragment, language)
    return found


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


def _credentials(file: FileDiff) -> Iterator[tuple[Rule, Match]]:
    """The text arrives redacted, so a credential shows as the marker that replaced it."""
    for side in new_sides(file):
        for in_key, run in groupby(side, key=lambda placed: _PRIVATE_KEY in redactions(placed[1].text)):
            for span in [list(run)] if in_key else [[placed] for placed in run]:
                if (match := match_on(span)) and redactions(match.line.text):
                    yield _CREDENTIAL, match
