"""Findings from built-in and taught checks, each citing the memory behind it."""

from collections.abc import Mapping
from dataclasses import replace

from bot.checks.builtin import POSSIBLE_SECRET, builtin_matches, fingerprint
from bot.checks.taught import taught_matches
from bot.checks.types import Check, Match, Rule
from bot.kinds import rank
from bot.memory.records import Memory
from bot.review.findings import Finding
from bot.review.mutes import is_serious
from bot.review.work import FileWork, Work


def run_checks(work: Work) -> None:
    enforcers = [
        m for m in work.memories.values() if m.guides and m.type != "exception" and (m.check or m.rule)
    ]
    for each in (each for each in work.files if not each.is_prose):
        each.enforcers = list(filter(each.under, enforcers))
        each.checked = [
            each.spot(_built_in(rule, match, each.enforcers), match.at, match.rows)
            for rule, match in builtin_matches(each.file, each.source)
        ]
        _add_taught(each)
        each.checked = [replace(s, finding=graded(s.finding, work.memories)) for s in each.checked]


def graded(finding: Finding, memories: Mapping[str, Memory]) -> Finding:
    """With the severity that people gave the rules that it cites."""
    given = [severity for key in finding.memory_ids if (severity := memories[key].severity)]
    if not given:
        return finding
    # A vulnerability is no less grave because it also breaks a minor rule.
    if finding.severity in ("high", "critical") and finding.rule not in finding.memory_ids:
        given += [finding.severity] if is_serious(replace(finding, severity="low")) else []
    return replace(finding, severity=max(given, key=rank))


def _built_in(rule: Rule, match: Match, enforcers: list[Memory]) -> Finding:
    return Finding(
        origin="check",
        kind=rule.kind,
        severity=rule.severity,
        message=rule.message,
        suggestion=rule.suggestion,
        lesson=rule.lesson,
        rule=rule.id,
        secret=fingerprint(match.line.text) if rule is POSSIBLE_SECRET else None,
        memory_ids=tuple(memory.id for memory in enforcers if memory.rule == rule.id),
    )


def _taught(owner: Memory, check: Check) -> Finding:
    return Finding(
        origin="check",
        kind=owner.kind or "other",
        severity="high" if owner.type == "incident" else "medium",
        message=owner.text,
        suggestion=f"Add `{check.unless}` here."
        if check.unless
        else check.instead and f"Use `{check.instead}`.",
        rule=owner.id,
        memory_ids=(owner.id,),
    )


def _add_taught(each: FileWork) -> None:
    owners, found = {memory.id: memory for memory in each.enforcers}, each.checked
    checks = {memory.id: memory.check for memory in each.enforcers if memory.check}
    built_in = {spotted.span: index for index, spotted in enumerate(found)}
    for key, match in (
        taught_matches(each.file, checks, each.source) if checks and not each.file.skipped else ()
    ):
        index = built_in.get(match.rows)
        if index is not None and _restates(checks[key], twin := found[index].finding):
            cited = tuple(dict.fromkeys((key, *twin.memory_ids)))
            found[index] = replace(found[index], finding=replace(twin, memory_ids=cited))
        else:
            found.append(each.spot(_taught(owners[key], checks[key]), match.at, match.rows))


def _restates(check: Check, built_in: Finding) -> bool:
    """Whether a taught check that matches the same code looks for the same thing."""
    sought = check.unless or check.pattern.partition("(")[0]
    return sought.strip() in built_in.message
