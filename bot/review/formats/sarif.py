"""SARIF 2.1.0, within what GitHub's code scanning accepts."""

import json
from typing import Any
from urllib.parse import quote

from bot.review.formats.annotations import NOT_REVIEWED, Annotated, Annotation, ReportedRule

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LONGEST_DESCRIPTION = 1024


def render(annotated: Annotated) -> str:
    annotations = annotated.annotations
    rules = {each.rule.id: each.rule for each in reversed(annotations)}
    places = {name: index for index, name in enumerate(sorted(rules))}
    refusals = [each.message for each in annotations if each.rule is NOT_REVIEWED]
    notifications = [
        *({"level": "error", "message": {"text": text}} for text in refusals),
        *({"level": "note", "message": {"text": text}} for text in annotated.summaries),
    ]
    run = {
        "tool": {"driver": {"name": "Precedent", "rules": [_rule(rules[name]) for name in places]}},
        "invocations": [{"executionSuccessful": not refusals, "toolExecutionNotifications": notifications}],
        "results": [_result(each, places[each.rule.id]) for each in annotations],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(rule: ReportedRule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.text.split("\n")[0][:_LONGEST_DESCRIPTION]},
        "fullDescription": {"text": rule.text[:_LONGEST_DESCRIPTION]},
        "help": {"text": rule.help or rule.text},
    }


def _result(annotation: Annotation, rule_index: int) -> dict[str, Any]:
    artifact = {"uri": quote(annotation.path, errors="replace")}
    region = {"startLine": annotation.line, "endLine": annotation.end_line}
    result: dict[str, Any] = {
        "ruleId": annotation.rule.id,
        "ruleIndex": rule_index,
        "level": annotation.level,
        "message": {"text": annotation.message},
        "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": region}}],
        "partialFingerprints": {"primaryLocationLineHash": annotation.fingerprint},
        "properties": dict(annotation.properties),
    }
    if annotation.replacement:
        edit = {"deletedRegion": region, "insertedContent": {"text": annotation.replacement}}
        result["fixes"] = [{"artifactChanges": [{"artifactLocation": artifact, "replacements": [edit]}]}]
    return result
