"""`precedent learn`."""

import time
from dataclasses import dataclass
from pathlib import Path

from bot.caller import Caller
from bot.cli import install
from bot.cli.learn import proposals
from bot.cli.learn.choosing import Chooser, ask
from bot.cli.learn.importing import note_undo
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.forges.links import forges_for
from bot.learn import importing, learning, sources
from bot.learn.imports.changes import Plan
from bot.learn.mining import mining
from bot.learn.mining.comments import Report
from bot.learn.previews import file_groups
from bot.learn.sources import Guidelines
from bot.memory.drafts import clean_repo
from bot.memory.words import count
from bot.operating import housekeeping

_LEFT_OUT_LISTED = 40
_PROMPT = "[y]es, [n]o, [l]ist what was left out, or numbers to leave out or put back (F2 14 20-25)"


@dataclass(frozen=True, slots=True)
class LearnOptions:
    repo: str | None
    comments: int
    leave_out: list[str]
    take: list[str]
    dry_run: bool
    yes: bool


async def learn_repository(terminal: Terminal, source: str, options: LearnOptions) -> None:
    async with install.opened(terminal) as caller:
        report = _progress(terminal)
        found = await learning.judged(caller, await _read(terminal, caller, source, options.repo), report)
        offered = await _learn_guidelines(terminal, caller, found, options)
        if options.comments and found.on_a_forge:
            await _learn_comments(terminal, caller, found, options, offered)


def _progress(terminal: Terminal) -> Report:
    due = 0.0

    async def report(text: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + 3
            terminal.note(text)

    return report


async def _read(terminal: Terminal, caller: Caller, source: str, repo: str | None) -> Guidelines:
    try:
        is_folder, is_file = Path(source).is_dir(), Path(source).is_file()
    except OSError as error:
        raise Refused(f"{source[:200]} cannot be read ({error.strerror}). Check the path.") from None
    if source and is_folder:
        return await sources.in_folder(caller.services, Path(source), repo)
    if is_file:
        raise Refused(f"{source} is a file. Give its folder, or use `precedent memory import`.")
    if "://" not in source and (source.startswith((".", "/", "~")) or not forges_for(source)):
        raise Refused(f"There is no folder {source[:200]}. Give one, or a repository such as acme/pay.")
    if repo and clean_repo(repo) != source.lower():
        raise Refused(f"There is no folder {source[:200]}, and --repo is only for a folder. Check the path.")
    terminal.note("Fetching the default branch.")
    return await sources.on_forge(caller, source)


async def _learn_guidelines(
    terminal: Terminal, caller: Caller, found: Guidelines, options: LearnOptions
) -> list[str]:
    """Returns the rules that were offered and are not saved."""
    plan = await importing.plan(caller, found.files)
    chooser = Chooser(terminal, file_groups(plan))
    chooser.choose_places(options.leave_out, False)
    chooser.choose_places(options.take, True)
    chooser.show_rules()
    terminal.say()
    if options.dry_run or len(plan.left_out) <= _LEFT_OUT_LISTED:
        chooser.show_left_out()
    elif not terminal.interactive or options.yes:
        terminal.note(f"--dry-run lists the {len(plan.left_out):,} statements that were left out.")
    for note in [*(f"Skipped {path}: {why}" for path, why in found.files.skipped.items()), *plan.notes]:
        terminal.note(note)
    if not (found.files.files or plan.changes):
        terminal.note(f"I found no guideline files, such as AGENTS.md or CONTRIBUTING.md, {_where(found)}.")
        return []

    terminal.note(f"Read {count(len(found.files.files), 'guideline file')} {_where(found)}.")
    asks = terminal.interactive and not (options.yes or options.dry_run)
    saves = await _agree(terminal, caller, found, chooser) if asks else options.yes and not options.dry_run
    plan = await importing.plan(caller, found.files, chooser.selection)
    _emit(terminal, plan)
    if not saves:
        advice = "" if asks or options.dry_run else " Add --yes to save."
        terminal.note(f"Nothing was saved: {plan.summary()}.{advice}")
        return [entry.draft.text for entry in plan.add]
    imported = await learning.save(caller, found, chooser.selection)
    (terminal.note if terminal.as_json else terminal.say)(f"Learned: {imported.summary}.")
    note_undo(terminal, imported)
    if imported.number:
        await housekeeping.index_changes(caller.services)
    return []


def _where(found: Guidelines) -> str:
    return f"on the default branch ({found.sha[:7]})" if found.sha else "in that folder"


async def _agree(terminal: Terminal, caller: Caller, found: Guidelines, chooser: Chooser) -> bool:
    while True:
        plan = await importing.plan(caller, found.files, chooser.selection)
        answer = ask(f"{plan.summary()}. Save?\n{_PROMPT}").lower()
        if answer in ("y", "yes", "n", "no", "q"):
            return answer.startswith("y")
        try:
            chooser.show_left_out() if answer in ("l", "list") else chooser.switch(answer)
        except Refused as error:
            terminal.complain(str(error))


def _emit(terminal: Terminal, plan: Plan) -> None:
    changes = [(None, entry) for entry in plan.add] + [(memory.id, entry) for memory, entry in plan.edit]
    for memory_id, entry in changes:
        draft, scope = entry.draft, entry.draft.scope
        place = {"paths": scope.paths, "language": scope.language, "source": draft.source, "repo": scope.repo}
        terminal.emit({"text": draft.text, **place, "edits": memory_id})
    for memory in plan.remove if terminal.as_json else ():
        terminal.note(f"Remove {memory.id}: {memory.text}")


async def _learn_comments(
    terminal: Terminal, caller: Caller, found: Guidelines, options: LearnOptions, offered: list[str]
) -> None:
    mined = await mining.mine(
        caller,
        found.scope.repo or "",
        forge=found.forge,
        wanted=options.comments,
        offered=offered,
        dry_run=options.dry_run,
        report=_progress(terminal),
    )
    for note in mined.notes:
        terminal.note(note)
    if mined.resume_at and not options.dry_run:
        terminal.note("The same command will carry on from here.")
    if not mined.proposals:
        if not mined.notes:
            terminal.note("I found no new point that reviewers made in two pull requests or more.")
        return
    terminal.say(f"\n{count(len(mined.proposals), 'proposed rule')} from past review comments:")
    if terminal.interactive and not (options.yes or options.dry_run):
        await proposals.pick(terminal, caller, mined.proposals)
        return
    for proposal in mined.proposals:
        proposals.show(terminal, proposal)
    if not options.dry_run:
        proposals.note_next_step(terminal, mined.proposals)
