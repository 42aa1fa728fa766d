"""Bringing rules in: `learn`, `memory import`, `imports` and `proposals`."""

import re
import signal
import textwrap
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bot.caller import Caller
from bot.cli import install
from bot.cli.install import seeds
from bot.cli.options import DryRun, Repo, Yes
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.forges.links import forges_for
from bot.learn import importing, learning, proposals, sources
from bot.learn.importing import Imported
from bot.learn.imports.changes import Plan
from bot.learn.imports.entries import Selection
from bot.learn.mining import mining
from bot.learn.mining.comments import Report, throttled
from bot.learn.previews import Candidate, FileGroup, file_groups
from bot.learn.proposals import Proposal
from bot.learn.sources import Guidelines, read_paths
from bot.memory.actors import name_of
from bot.memory.drafts import clean_repo
from bot.memory.json_export import memory_json
from bot.memory.words import count, day, place_words
from bot.operating import housekeeping

_Choice = tuple[FileGroup, Candidate | None]
_QUOTES = 3
_LEFT_OUT_LISTED = 40
_PROMPT = "[y]es, [n]o, [l]ist what was left out, or numbers to leave out or put back (F2 14 20-25)"
ProposalIds = Annotated[list[str], Argument(metavar="ID...", help="Such as P3.")]


class Chooser:
    """Files are numbered F1, F2… and statements 1, 2…, with those that are offered first."""

    def __init__(self, terminal: Terminal, groups: Sequence[FileGroup]) -> None:
        self.selection = Selection()
        self._terminal, self._groups = terminal, groups
        self._rules = [(group, rule) for group in groups for rule in group.offered]
        self._rules += [(group, rule) for group in groups for rule in group.left_out]
        self._numbers = {id(rule): number for number, (_, rule) in enumerate(self._rules, 1)}

    def choose_places(self, places: Sequence[str], wanted: bool) -> None:
        """Each is a file, a folder, or a rule's `PATH:LINE`."""
        for place in (each.removeprefix("./").rstrip("/") for each in places):
            chosen: list[_Choice] = [
                (group, None) for group in self._groups if f"{group.name}/".startswith(f"{place}/")
            ]
            chosen += [(group, rule) for group, rule in self._rules if rule.source == place]
            if not chosen:
                raise Refused(f"The preview has no file or rule at {place[:200]}. See it with --dry-run.")
            for group, rule in chosen:
                self.selection = group.choose(self.selection, wanted, rule)

    def switch(self, answer: str) -> None:
        """Leaves out what is in, and puts back what is out. One wrong number changes nothing."""
        words = re.split(r"[\s,]+", answer.strip(" ,"))
        for group, rule in [choice for word in words for choice in self._named(word)]:
            held = group.holds(rule, self.selection) if rule else group.is_kept(self.selection)
            self.selection = group.choose(self.selection, not held, rule)
            name = textwrap.shorten(rule.label, 90) if rule else group.name
            self._terminal.say(f"{'Left out' if held else 'Put in'}: {name}")

    def _named(self, word: str) -> Sequence[_Choice]:
        found = re.fullmatch(r"(?i)(f?)([0-9]{1,6})(?:-f?([0-9]{1,6}))?", word)
        every: Sequence[_Choice] = (
            [(each, None) for each in self._groups] if found and found[1] else self._rules
        )
        if not found or not 1 <= int(found[2]) <= int(found[3] or found[2]) <= len(every):
            raise Refused(f"The preview has no {word[:20]}. Give numbers such as F2, 14 or 20-25.")
        return every[int(found[2]) - 1 : int(found[3] or found[2])]

    def show_rules(self) -> None:
        say = self._terminal.say
        for number, group in enumerate(self._groups, 1):
            rules = [rule for rule in (*group.offered, *group.left_out) if group.holds(rule, self.selection)]
            state = f"{count(len(rules), 'rule')}, for {group.reach or 'every file'}" if rules else "no rules"
            say(
                f"\nF{number} {group.name}: {state if group.is_kept(self.selection) else 'left out'}",
                bold=True,
            )
            for at, rule in enumerate(rules):
                label = _without_lead(rule.label, rules[at - 1].label if at else "")
                reach = f"  [{rule.reach or 'every file'}]" if rule.reach != group.reach else ""
                say(f"{self._numbers[id(rule)]:>5}  {label}{reach}  (line {_line(rule)})")
            if group.left_out:
                say(f"       Left out: {group.reasons()}", dim=True)

    def show_left_out(self) -> None:
        for group, rule in self._rules:
            if rule.left_out and not group.holds(rule, self.selection):
                text = rule.text if len(rule.text) <= 100 else f"{rule.text[:99]}…"
                self._terminal.tell(
                    f"{self._numbers[id(rule)]:>5}  Left out {rule.source} ({rule.left_out}): {text}"
                )


def _without_lead(text: str, previous: str) -> str:
    """The items of a list each carry the words that introduce it, which need reading only once."""
    ends = (found.end() for found in re.finditer(": ", text))
    shared = max((end for end in ends if previous.startswith(text[:end])), default=0)
    return f"… {text[shared:]}" if shared > 40 else text


def _line(rule: Candidate) -> str:
    return rule.source.rpartition(":")[2]


def _show_proposal(terminal: Terminal, proposal: Proposal) -> None:
    suggestion = proposal.suggestion
    draft, scope = suggestion.draft, suggestion.draft.scope
    terminal.emit({
        "text": draft.text, "paths": scope.paths, "language": scope.language, "source": draft.source,
        "repo": scope.repo, "proposal": proposal.id or None, "proposer": name_of(proposal.proposer),
        "rationale": draft.rationale, "support": suggestion.support, "by_model": suggestion.by_model,
        "evidence": [quote.model_dump() for quote in suggestion.quotes],
    })  # fmt: skip
    about = [
        suggestion.support or f"proposed by {name_of(proposal.proposer)}",
        place_words(scope),
        "worded by the model" if suggestion.by_model else None,
        draft.rationale,
    ]
    terminal.say(f"\n{proposal.id}  {draft.text}" if proposal.id else f"\n{draft.text}", bold=True)
    terminal.say(f"    {' · '.join(filter(None, about))}")
    for quote in suggestion.quotes[:_QUOTES]:
        terminal.say(f"    {quote.author}: “{textwrap.shorten(quote.text, 120)}” {quote.url or ''}", dim=True)


def _note_next_step(terminal: Terminal, waiting: Sequence[Proposal]) -> None:
    if waiting:
        first = waiting[0].id
        terminal.note(
            f"\nNone is in force until you run `precedent proposals save {first}`. "
            f"`precedent proposals decline {first}` turns one down."
        )


async def _pick(terminal: Terminal, caller: Caller, waiting: Sequence[Proposal]) -> None:
    """Asks about each in turn."""
    for proposal in waiting:
        _show_proposal(terminal, proposal)
        choice = terminal.choose("[s]ave, [e]dit and save, [d]ecline, [l]ater, [q]uit", "sedlq", "l")
        try:
            if choice == "q":
                break
            if choice == "d":
                await proposals.decline(caller, proposal.id)
            elif choice != "l":
                memory = await proposals.save(
                    caller, proposal.id, terminal.ask("Rule") if choice == "e" else None
                )
                terminal.say(f"Remembered as {memory.id}.")
        except Refused as error:
            terminal.complain(str(error))
    left = {each.id for each in await proposals.waiting(caller.services, caller.viewer)}
    _note_next_step(terminal, [each for each in waiting if each.id in left])
    await housekeeping.index_changes(caller.services)


async def list_proposals(terminal: Terminal, repo: Repo = None) -> None:
    repo = clean_repo(repo)
    async with install.opened(terminal) as caller:
        every = await proposals.waiting(caller.services, caller.viewer)
    waiting = [each for each in every if repo is None or each.suggestion.draft.scope.repo in (None, repo)]
    for proposal in waiting:
        _show_proposal(terminal, proposal)
    if not waiting:
        terminal.say("No proposed rules are waiting.")
    _note_next_step(terminal, waiting)


async def _checked(caller: Caller, ids: list[str]) -> list[str]:
    """One wrong id changes nothing."""
    return list(dict.fromkeys([(await proposals.one(caller, each)).id for each in ids]))


async def save_proposals(
    terminal: Terminal,
    ids: ProposalIds,
    text: Annotated[str | None, Option(help="Your own wording, for one proposal.")] = None,
) -> None:
    if text is not None and len(ids) > 1:
        raise Refused("--text rewords one proposal. Give one id.")
    async with install.opened(terminal) as caller:
        for proposal_id in await _checked(caller, ids):
            memory = await proposals.save(caller, proposal_id, text)
            terminal.emit(memory_json(memory))
            terminal.say(f"Remembered {proposal_id} as {memory.id}: {memory.text}")
        await housekeeping.index_changes(caller.services)


async def decline_proposals(terminal: Terminal, ids: ProposalIds) -> None:
    async with install.opened(terminal) as caller:
        for proposal_id in await _checked(caller, ids):
            await proposals.decline(caller, proposal_id)
            terminal.emit({"proposal": proposal_id, "declined": True})
            terminal.say(f"Declined {proposal_id}. It will not be proposed again.")


@contextmanager
def _stoppable() -> Iterator[None]:
    """Work on a large file cannot be cancelled. It saves all or nothing, so a signal ends the process."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, signal.SIG_DFL))
        yield


async def import_files(
    terminal: Terminal,
    paths: Annotated[
        list[Path] | None,
        Argument(
            metavar="FILE...",
            help="Guidelines, JSON Lines, CodeRabbit's CSV or a folder; - for standard input.",
        ),
    ] = None,
    starter: Annotated[bool, Option("--starter", help="Import the synthetic starter memories.")] = False,
    repo: Repo = None,
    team_wide: Annotated[
        bool, Option("--team-wide", help="Do not tie guidelines to their clone's repository.")
    ] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    if bool(paths) == starter:
        raise Refused("Name the files to import, or use --starter for the synthetic starter memories.")
    with _stoppable():
        files = read_paths(paths or [seeds() / "memories.jsonl"], clean_repo(repo), team_wide)
    async with install.opened(terminal, include_private=True) as caller:
        asks = terminal.interactive and not yes
        for path, why in files.skipped.items():
            terminal.note(f"Skipped {path}: {why}.")
        for note in (note for file in files.files for note in file.notes):
            terminal.note(note)
        if dry_run or asks or any(file.key for file in files.files):
            with _stoppable():
                plan = await importing.plan(caller, files)
            changes = plan.preview()
            for line in changes:
                terminal.tell(line)
            if dry_run:
                terminal.emit({"summary": plan.summary(), "changes": changes})
            if dry_run or (asks and plan.changes and not terminal.confirm(f"{plan.summary()}. Save?")):
                return terminal.note(f"Nothing was saved: {plan.summary()}.")
        with _stoppable():
            imported = await importing.save(caller, files)
        known = await caller.memories()
        for key in imported.ids:
            terminal.emit(memory_json(known[key]))
        terminal.tell(f"Imported: {imported.summary}.")
        _note_undo(terminal, imported)
        return await housekeeping.index_changes(caller.services)


def _note_undo(terminal: Terminal, imported: Imported) -> None:
    if imported.number:
        terminal.note(f"`precedent imports undo {imported.number}` takes it back.")


async def list_imports(terminal: Terminal) -> None:
    async with install.opened(terminal, include_private=True) as caller:
        receipts = await importing.recent(caller)
        followed = await learning.followed(caller.services, caller.viewer)
    for each in receipts:
        person = name_of(each.person)
        about = {"number": each.number, "at": each.at.isoformat(), "by": person, "repo": each.repo}
        terminal.emit(about | {"summary": each.summary})
        place = f"{each.repo}: " if each.repo else ""
        terminal.say(f"{each.number:>3}  {day(each.at)}, {person}. {place}{each.summary}")
    if not receipts:
        terminal.say("There is no import to undo.")
    if names := sorted({scope.repo or "" for scope, how in followed.items() if how.reachable}):
        terminal.note(f"Following the guideline files of {', '.join(names)}.")


async def undo_import(
    terminal: Terminal, number: Annotated[int, Argument(help="As `precedent imports` lists it.")]
) -> None:
    async with install.opened(terminal, include_private=True) as caller:
        undone = await importing.undo(caller, number)
        terminal.emit({"removed": undone.removed, "restored": undone.restored, "kept": undone.kept})
        terminal.say(f"Undid import {number}: {undone.summary()}.")
        if undone.kept:
            terminal.note(f"Kept: {' '.join(undone.kept)}")
        await housekeeping.index_changes(caller.services)


async def unfollow(terminal: Terminal, repo: str) -> None:
    async with install.opened(terminal, include_private=True) as caller:
        await learning.unfollow(caller, repo)
    terminal.emit({"repo": clean_repo(repo), "followed": False})
    terminal.say(f"No longer following {clean_repo(repo)}. Its memories stay.")


@dataclass(frozen=True, slots=True)
class LearnOptions:
    repo: str | None
    comments: int
    leave_out: list[str]
    take: list[str]
    dry_run: bool
    yes: bool


async def learn(
    terminal: Terminal,
    source: Annotated[
        str, Argument(metavar="FOLDER|REPO", help="A folder, or a repository's name or address.")
    ],
    repo: Annotated[
        str | None, Option(metavar="OWNER/NAME", help="The folder's repository. Default: its origin.")
    ] = None,
    comments: Annotated[
        int, Option(min=0, max=5000, metavar="N", help="How many past review comments to read.")
    ] = 500,
    leave_out: Annotated[
        list[str] | None,
        Option(metavar="PATH[:LINE]", help="A file or rule to leave out. Repeat for several."),
    ] = None,
    take: Annotated[
        list[str] | None, Option(metavar="PATH[:LINE]", help="One that was left out, and is wanted.")
    ] = None,
    dry_run: DryRun = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Save the guidelines' rules without asking.")] = False,
) -> None:
    options = LearnOptions(repo, comments, leave_out or [], take or [], dry_run, yes)
    async with install.opened(terminal) as caller:
        report = _progress(terminal)
        found = await learning.judged(caller, await _read(terminal, caller, source, options.repo), report)
        offered = await _learn_guidelines(terminal, caller, found, options)
        if options.comments and found.on_a_forge:
            await _learn_comments(terminal, caller, found, options, offered)


def _progress(terminal: Terminal) -> Report:
    async def report(text: str) -> None:
        terminal.note(text)

    return throttled(report, 3)


async def _read(terminal: Terminal, caller: Caller, source: str, repo: str | None) -> Guidelines:
    try:
        is_folder, is_file = Path(source).is_dir(), Path(source).is_file()
    except OSError as error:
        raise Refused(f"{source[:200]} cannot be read ({error.strerror}). Check the path.") from None
    if source and is_folder:
        with _stoppable():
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
    terminal.tell(f"Learned: {imported.summary}.")
    if not await caller.memories():
        terminal.note("Take a statement that was left out with --take FILE:LINE, or use `precedent teach`.")
    _note_undo(terminal, imported)
    if imported.number:
        await housekeeping.index_changes(caller.services)
    return []


def _where(found: Guidelines) -> str:
    return f"on the default branch ({found.sha[:7]})" if found.sha else "in that folder"


async def _agree(terminal: Terminal, caller: Caller, found: Guidelines, chooser: Chooser) -> bool:
    while True:
        plan = await importing.plan(caller, found.files, chooser.selection)
        answer = terminal.ask(f"{plan.summary()}. Save?\n{_PROMPT}").lower()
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
        await _pick(terminal, caller, mined.proposals)
        return
    for proposal in mined.proposals:
        _show_proposal(terminal, proposal)
    if not options.dry_run:
        _note_next_step(terminal, mined.proposals)
