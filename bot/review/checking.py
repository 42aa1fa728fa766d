"""Findings from built-in and taught checks, each citing the memory behind it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bot.checks.builtin import builtin_matches
from bot.checks.taught import taught_matches
from bot.checks.types import Check, Match
from bot.memory.records import Memory
from bot.review.findings import FileView, Finding, Spotted


def enforcers(memories: Sequence[Memory]) -> list[Memory]:
    """The memories that have a check, or were learned from one."""
    return [m for m in memories if m.guides and m.type != "exception" and (m.check or m.rule)]


def run_checks(view: FileView, memories: Sequence[Memory]) -> list[Spotted]:
    """`memories` are the enforcers whose scope covers this file."""
    found = [
        _spotted(
            view,
            match,
            kind=rule.kind,
            severity=rule.severity,
            message=rule.message,
            suggestion=rule.suggestion,
            lesson=rule.lesson,
            rule=rule.id,
            memory_ids=tuple(memory.id for memory in memories if memory.rule == rule.id),
        )
        for rule, match in builtin_matches(view.file)
    ]
    owners = {memory.id: memory for memory in memories}
    checks = {memory.id: memory.check for memory in memories if memory.check}
    if checks and not view.file.skipped:
        built_in = {spotted.span: index for index, spotted in enumerate(found)}
        for memory_id, match in taught_matches(view.file, checks):
            owner, unless = owners[memory_id], checks[memory_id].unless
            index = built_in.get(_span(view, match))
            if index is not None and _restates(checks[memory_id], twin := found[index].finding):
                cited = tuple(dict.fromkeys((memory_id, *twin.memory_ids)))
                found[index] = replace(found[index], finding=replace(twin, memory_ids=cited))
                continue
            found.append(
                _spotted(
                    view,
                    match,
                    kind=owner.kind or "other",
                    severity="high" if owner.type == "incident" else "medium",
                    message=owner.text,
                    suggestion=f"Add `{unless}` here." if unless else None,
                    rule=memory_id,
                    memory_ids=(memory_id,),
                )
            )
    return found


def _restates(check: Check, built_in: Finding) -> bool:
    """Whether a taught check that matches the same code looks for the same thing."""
    sought = check.unless or check.pattern.partition("(")[0]
    return sought.strip() in built_in.message


def _span(view: FileView, match: Match) -> range:
    return range(view.position(match.span[0]), view.position(match.span[-1]) + 1)


def _spotted(view: FileView, match: Match, **fields: Any) -> Spotted:
    at = view.position(match.line)
    return Spotted(Finding(origin="check", **fields, **view.anchor(at)), at, _span(view, match))
