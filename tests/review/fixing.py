"""A scripted model for the question about earlier findings."""

import re
from dataclasses import dataclass

from tests.harness.changes import prompt_of


@dataclass
class Question:
    findings: dict
    """By id: its path, the line that it was raised on and its message, as one text."""
    changes: list
    """The (path, mark, code) of each changed line."""


def question_in(request):
    findings, changes, path = {}, [], None
    lines = prompt_of(request).split("\n")
    for at, line in enumerate(lines):
        if heading := re.match(r"FINDING (F\d+) ", line):
            findings[heading[1]] = f"{line}\n{lines[at + 1]}"
        elif heading := re.match(r'CHANGED SINCE, in "(.*)"', line):
            path = heading[1]
        elif changed := re.match(r"\d* ([-+]) (.*)", line):
            changes.append((path, *changed.groups()))
    return Question(findings, changes)


def answer(finding_id, state, path=None, quote=None):
    return {"id": finding_id, "state": state, "path": path, "quote": quote}


def confirming(word, about=""):
    """Calls each finding whose text holds `about` fixed, if a changed line holds this word."""

    def reply(request):
        asked = question_in(request)
        fix = next(((path, code) for path, _, code in asked.changes if word in code), None)
        return {
            "earlier": [
                answer(key, "fixed", *fix) if fix and about in text else answer(key, "still_there")
                for key, text in asked.findings.items()
            ]
        }

    return reply


def insisting(path, quote):
    """Calls every finding fixed, by this line."""
    return lambda request: {
        "earlier": [answer(key, "fixed", path, quote) for key in question_in(request).findings]
    }
