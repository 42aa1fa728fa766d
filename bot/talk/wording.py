"""Offers and explanations as plain text, for any surface."""

from datetime import datetime

from bot.diffs.paths import are_test_paths
from bot.memory.records import Memory, Scope
from bot.memory.words import citation, day
from bot.review.findings import Finding
from bot.review.verdicts import default_paths
from bot.talk.explaining import Explanation
from bot.talk.intents import Intent


def path_words(paths: tuple[str, ...]) -> str:
    return "test folders and test files" if are_test_paths(paths) else ", ".join(paths)


def place_words(scope: Scope) -> str:
    parts = [scope.repo or "all repositories", path_words(scope.paths), scope.language]
    return ", ".join(part for part in parts if part)


def _until(moment: datetime | None) -> str:
    return f", until {day(moment)}" if moment else ""


def reach_words(memory: Memory) -> str:
    return place_words(memory.scope) + _until(memory.until)


def rule_details(intent: Intent) -> str:
    draft = intent.draft()
    parts = [draft.type, place_words(draft.scope), f"until {day(draft.until)}" if draft.until else ""]
    return " · ".join(part for part in parts if part)


def note_place(intent: Intent, group: list[Finding]) -> str:
    """Where a rejection's note would apply."""
    paths = default_paths(group) if intent.paths is None else intent.paths
    return (path_words(paths) or "the whole repository") + _until(intent.until)


def stored_lines(explanation: Explanation) -> list[str]:
    """All that is stored about a finding, for when no model speaks."""
    finding = explanation.finding
    lines = [finding.message, finding.suggestion and f"Fix: {finding.suggestion}"]
    lines += [f"The rule behind it: {finding.lesson}"] if finding.lesson and not explanation.cited else []
    return [line for line in lines if line]


def citation_lines(explanation: Explanation) -> list[str]:
    return [
        citation(memory, "") + (f" Why: {memory.rationale}" if memory.rationale else "")
        for memory in explanation.cited
    ]
