"""`precedent memory import`."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from bot.app import memories, operations
from bot.cli import install
from bot.cli.checkout import git, origin_repo
from bot.cli.seeds import seeds
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.memory.details import memory_json
from bot.memory.drafts import clean_repo
from bot.memory.imports.files import RECORD_SUFFIXES, ImportFile, read_import
from bot.memory.records import Scope
from bot.review.findings import short_hash

_MOST_IMPORT_BYTES = 200 * 2**20


def _read_import(path: Path, repo: str | None, team_wide: bool) -> ImportFile:
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as stream:
            data = stream.read(_MOST_IMPORT_BYTES + 1)
    except OSError as error:
        raise Refused(f"{path} cannot be read ({error.strerror}). Check the path.") from None
    if len(data) > _MOST_IMPORT_BYTES:
        raise Refused(f"{path} is larger than 200 MB. Import it in parts.")
    if str(path) == "-":
        return replace(read_import(data, "standard input", Scope(repo)), key=None)
    # In a repository, a file is the same file in every clone. Elsewhere only its folder can tell.
    folder = str(path.resolve().parent)
    inside = git("-C", folder, "rev-parse", "--show-prefix")
    remote = origin_repo(folder)
    if remote:
        location = f"{remote}/{inside}"
    elif repo and inside is not None:
        location = inside
    else:
        location = short_hash(folder)
    scope = Scope(repo)
    if not (team_wide or path.suffix.lower() in RECORD_SUFFIXES):
        # Agents apply such a file to its own folder, so a nested one is about that folder.
        nested = inside and path.name in ("AGENTS.md", "CLAUDE.md") and not inside.startswith(".")
        scope = Scope(repo or remote, (f"{inside}**",) if nested else ())
    return read_import(data, path.name, scope, location=location)


async def import_file(
    terminal: Terminal,
    path: Path | None,
    starter: bool,
    repo: str | None,
    team_wide: bool,
    dry_run: bool,
    yes: bool,
) -> None:
    if bool(path) == starter:
        raise Refused("Name one file to import, or use --starter for the synthetic starter memories.")
    file = _read_import(path or seeds() / "memories.jsonl", clean_repo(repo), team_wide)
    async with install.opened(terminal, include_private=True) as caller:
        tell: Callable[[str], None] = terminal.note if terminal.as_json else terminal.say
        asks = terminal.interactive and not yes
        if dry_run or asks or file.key:
            plan = await memories.plan_import(caller, file)
            changes = plan.preview()
            for line in changes:
                tell(line)
            if dry_run:
                terminal.emit({"summary": plan.summary(), "changes": changes})
            if dry_run or (asks and plan.changes and not terminal.confirm(f"{plan.summary()}. Save?")):
                return terminal.note(f"Nothing was saved: {plan.summary()}.")
        summary, saved = await memories.save_import(caller, file)
        known = await memories.visible(caller)
        for key in saved or ():
            terminal.emit(memory_json(known[key]))
        tell(f"Imported: {summary}.")
        return await operations.index_changes(caller.services)
