"""Findings for credentials. The text arrives redacted, so each shows as the marker that replaced it."""

from collections.abc import Iterator

from bot.checks.parsing.fragments import Placed, match_on, new_sides
from bot.checks.types import Match, Rule
from bot.diffs.secrets.markers import MARKER, PRIVATE_KEY, markers_in
from bot.diffs.types import FileDiff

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
    """One match for each added credential, however many lines it covers."""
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
