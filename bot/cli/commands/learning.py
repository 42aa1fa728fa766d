"""The commands that bring rules in."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from bot.cli.commands import memory
from bot.cli.options import Json, Repo, Yes, run

app = Typer()


@memory.app.command("import")
def import_(
    file: Annotated[
        Path | None, Argument(help="JSON Lines or Markdown guidelines; - for standard input.")
    ] = None,
    starter: Annotated[bool, Option("--starter", help="Import the synthetic starter memories.")] = False,
    repo: Repo = None,
    team_wide: Annotated[
        bool, Option("--team-wide", help="Do not tie guidelines to their clone's repository.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would change.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Import memories, all or none."""
    from bot.cli.importing import import_file

    run(import_file, as_json, file, starter, repo, team_wide, dry_run, yes)
