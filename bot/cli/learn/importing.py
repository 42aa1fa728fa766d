"""`precedent memory import` and `precedent imports`."""

from collections.abc import Callable
from pathlib import Path

from bot.cli import install
from bot.cli.seeds import seeds
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.learn import importing, learning
from bot.learn.importing import Imported
from bot.learn.sources import read_paths
from bot.memory.actors import name_of
from bot.memory.details import memory_json
from bot.memory.drafts import clean_repo
from bot.memory.words import day
from bot.operating import housekeeping


async def import_files(
    terminal: Terminal,
    paths: list[Path],
    starter: bool,
    repo: str | None,
    team_wide: bool,
    dry_run: bool,
    yes: bool,
) -> None:
    if bool(paths) == starter:
        raise Refused("Name the files to import, or use --starter for the synthetic starter memories.")
    files = read_paths(paths or [seeds() / "memories.jsonl"], clean_repo(repo), team_wide)
    async with install.opened(terminal, include_private=True) as caller:
        tell: Callable[[str], None] = terminal.note if terminal.as_json else terminal.say
        asks = terminal.interactive and not yes
        for path, why in files.skipped.items():
            terminal.note(f"Skipped {path}: {why}.")
        for note in (note for file in files.files for note in file.notes):
            terminal.note(note)
        if dry_run or asks or any(file.key for file in files.files):
            plan = await importing.plan(caller, files)
            changes = plan.preview()
            for line in changes:
                tell(line)
            if dry_run:
                terminal.emit({"summary": plan.summary(), "changes": changes})
            if dry_run or (asks and plan.changes and not terminal.confirm(f"{plan.summary()}. Save?")):
                return terminal.note(f"Nothing was saved: {plan.summary()}.")
        imported = await importing.save(caller, files)
        known = await caller.memories()
        for key in imported.ids:
            terminal.emit(memory_json(known[key]))
        tell(f"Imported: {imported.summary}.")
        note_undo(terminal, imported)
        return await housekeeping.index_changes(caller.services)


def note_undo(terminal: Terminal, imported: Imported) -> None:
    if imported.number:
        terminal.note(f"`precedent imports undo {imported.number}` takes it back.")


async def show_imports(terminal: Terminal) -> None:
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


async def undo_import(terminal: Terminal, number: int) -> None:
    async with install.opened(terminal, include_private=True) as caller:
        undone = await importing.undo(caller, number)
        terminal.emit({"removed": undone.removed, "restored": undone.restored, "kept": undone.kept})
        terminal.say(f"Undid import {number}: {undone.summary()}.")
        if undone.kept:
            terminal.note(f"Kept: {' '.join(undone.kept)}")
        await housekeeping.index_changes(caller.services)


async def stop_following(terminal: Terminal, repo: str) -> None:
    async with install.opened(terminal, include_private=True) as caller:
        await learning.unfollow(caller, repo)
    terminal.emit({"repo": clean_repo(repo), "followed": False})
    terminal.say(f"No longer following {clean_repo(repo)}. Its memories stay.")
