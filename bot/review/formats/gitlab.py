"""GitLab's Code Quality report."""

import json

from bot.review.formats.annotations import Annotated

_SEVERITIES = {"low": "minor", "medium": "major", "high": "critical", "critical": "blocker"}


def render(annotated: Annotated) -> str:
    issues = [
        {
            "description": each.message,
            "check_name": each.rule.id,
            "fingerprint": each.fingerprint,
            "severity": _SEVERITIES[each.severity],
            "location": {"path": each.path.removeprefix("./"), "lines": {"begin": each.line}},
        }
        for each in annotated.annotations
    ]
    return json.dumps(issues, indent=2)
