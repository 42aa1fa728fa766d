"""`precedent memory import`."""

from collections.abc import Callable
from pathlib import Path

from bot.app import memories, operations
from bot.cli import install
from bot.cli.seeds import seeds
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.memory.details import memory_json
from bot.memory.drafts import clean_repo
from bot.memory.imports.local import read_path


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
    file = read_path(path or seeds() / "memories.jsonl", clean_repo(repo), team_wide)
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
