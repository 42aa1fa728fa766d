"""Reviewdog's diagnostic format. It has no fingerprints: reviewdog makes its own."""

import json
from typing import Any

from bot.review.formats.annotations import Annotated, Annotation

_SEVERITIES = {"note": "INFO", "warning": "WARNING", "error": "ERROR"}


def render(annotated: Annotated) -> str:
    diagnostics = [_diagnostic(each) for each in annotated.annotations]
    return json.dumps({"source": {"name": "Precedent"}, "diagnostics": diagnostics}, indent=2)


def _diagnostic(annotation: Annotation) -> dict[str, Any]:
    # With no columns a range is whole lines, the last included.
    lines = {"start": {"line": annotation.line}, "end": {"line": annotation.end_line}}
    diagnostic: dict[str, Any] = {
        "message": annotation.message,
        "location": {"path": annotation.path, "range": lines},
        "severity": _SEVERITIES[annotation.level],
        "code": {"value": annotation.rule.id},
    }
    if annotation.replacement:
        diagnostic["suggestions"] = [{"range": lines, "text": annotation.replacement}]
    return diagnostic
