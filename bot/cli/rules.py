"""`memory try` and `why`: what one rule would have caught, and why it missed."""

import shlex
from dataclasses import replace
from typing import Annotated, Any

from typer import Argument, Option

from bot.caller import Caller
from bot.cli import install
from bot.cli.display import show_memory
from bot.cli.options import Id, IncludePrivate, Repo, Tokens
from bot.cli.terminal import PARTIAL, Terminal
from bot.cli.upkeep import clone_here
from bot.errors import Refused
from bot.memory.drafts import clean_repo
from bot.memory.records import Memory
from bot.memory.shown import shown
from bot.operating import housekeeping
from bot.review.findings import Finding
from bot.upkeep import misses, trials
from bot.upkeep.misses import Explanation, Recheck, Remedy
from bot.upkeep.reading import rule_named

_LINES_SHOWN = 5


def _unstored(finding: Finding) -> dict[str, Any]:
    return finding.as_json() | {"id": None}


def _show_breach(terminal: Terminal, finding: Finding, rule: Memory) -> None:
    terminal.say(f"    {finding.where}: {finding.quote}")
    if finding.message != rule.text:
        terminal.say(f"        {finding.message}", dim=True)


async def try_on_history(
    terminal: Terminal,
    memory_id: Id,
    last: Annotated[
        int, Option(min=1, max=trials.MOST, help="How many of the latest changes.")
    ] = trials.USUAL,
    repo: Repo = None,
    tokens: Tokens = None,
    include_private: IncludePrivate = False,
) -> int:
    async with install.in_clone(terminal, repo := clean_repo(repo), include_private) as caller:
        rule = await rule_named(caller, memory_id)
        repo = repo or rule.scope.repo
        if not (code := clone_here(repo) or repo):
            raise Refused(
                "This folder is not in a git clone. Change to one, or name a repository with --repo."
            )
        trial = await trials.try_rule(caller, rule, code, last, tokens, terminal.note)
    show_memory(terminal, rule)
    for change in trial.changes:
        findings = [*map(_unstored, change.findings)]
        terminal.emit({"sha": change.sha, "subject": change.subject, "findings": findings,
                       "unread": change.unread, "in_part": change.in_part})  # fmt: skip
    for change in trial.flagged:
        terminal.say(f"\n{change.sha[:7]} {change.subject}", fg="yellow")
        for finding in change.findings[:_LINES_SHOWN]:
            _show_breach(terminal, finding, rule)
        if more := len(change.findings[_LINES_SHOWN:]):
            terminal.say(f"    and {more:,} more, which --json lists")
    terminal.say()
    terminal.tell("\n".join([trial.summary, *trial.notes]))
    if trial.warning:
        narrow = (
            f"`{_scope_command(rule)} --path GLOB`, or reword it with `precedent memory edit {rule.id} TEXT`"
        )
        terminal.tell(f"{trial.warning}\nNarrow it with {narrow}.")
    return PARTIAL if trial.unread else 0


def _scope_command(rule: Memory, *paths: str) -> str:
    """`memory scope` replaces the whole scope, so the command repeats what is to stay."""
    parts = [
        ("repo", rule.scope.repo),
        ("language", rule.scope.language),
        *(("path", glob) for glob in paths),
    ]
    options = (f"--{name} {shlex.quote(value)}" for name, value in parts if value)
    return " ".join(["precedent memory scope", rule.id, *options])


def _command(found: Explanation, remedy: Remedy) -> str:
    if remedy.scope:
        return _scope_command(replace(remedy.memory, scope=remedy.scope), *remedy.scope.paths)
    if remedy.action == "check":
        return f"precedent why {found.review.id} {found.rule.id} --check"
    return f"precedent memory {'enable' if remedy.action == 'enable' else 'disable'} {remedy.memory.id}"


async def why(
    terminal: Terminal,
    review_id: Annotated[str, Argument(metavar="REVIEW", help="Such as R7.")],
    memory_id: Annotated[str, Argument(metavar="MEMORY", help="Such as M12.")],
    check: Annotated[bool, Option("--check", help="Also check that change against that rule now.")] = False,
    include_private: IncludePrivate = False,
) -> None:
    async with install.in_clone(terminal, None, include_private) as caller:
        found = await misses.explain(caller, review_id, memory_id)
        show_memory(terminal, found.rule)
        terminal.say(f"\n{found.words}")
        checked = await _check(terminal, caller, found) if check else None
        remedies = [each for each in found.remedies if not (check and each.action == "check")]
        terminal.emit({
            "review": found.review.id, "memory": found.rule.id,
            "outcome": found.outcome, "detail": found.detail,
            "remedies": [{"action": each.action, "command": _command(found, each)} for each in remedies],
            "findings": checked and [*map(_unstored, checked.findings)],
        })  # fmt: skip
        for number, remedy in enumerate(remedies, 1):
            terminal.say(f"\n{number}. {remedy.words}\n   {_command(found, remedy)}")
        numbered = {str(number): remedy for number, remedy in enumerate(remedies, 1)}
        if numbered and terminal.interactive:
            chosen = numbered.get(
                terminal.choose("\nDo one? [number, or Enter for none]", "".join(numbered), "n")
            )
            if chosen and chosen.action == "check":
                await _check(terminal, caller, found)
            elif chosen:
                terminal.say(await misses.mend(caller.seeing(shown(chosen.memory)), chosen))
                await housekeeping.index_changes(caller.services)


async def _check(terminal: Terminal, caller: Caller, found: Explanation) -> Recheck:
    checked = await misses.check_now(caller, found.review.id, found.rule.id)
    terminal.tell(f"\n{checked.words}")
    for finding in checked.findings:
        _show_breach(terminal, finding, found.rule)
    if checked.findings:
        await housekeeping.index_changes(caller.services)
    return checked
