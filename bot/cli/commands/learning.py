"""The commands that bring rules in."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

from bot.cli.commands import memory
from bot.cli.options import SETUP, Json, Repo, Yes, run

app = Typer()
_LISTS_BY_DEFAULT: dict[str, Any] = SETUP | {"no_args_is_help": False}
imports, proposals = Typer(**_LISTS_BY_DEFAULT), Typer(**_LISTS_BY_DEFAULT)
app.add_typer(imports, name="imports")
app.add_typer(proposals, name="proposals")

DryRun = Annotated[bool, Option("--dry-run", help="Only show what would change.")]
ProposalIds = Annotated[list[str], Argument(metavar="ID...", help="Such as P3.")]


@app.command()
def learn(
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
    as_json: Json = False,
) -> None:
    """Learn a repository's guidelines and review comments."""
    from bot.cli.learn.learning import LearnOptions, learn_repository

    options = LearnOptions(repo, comments, leave_out or [], take or [], dry_run, yes)
    run(learn_repository, as_json, source, options)


@memory.app.command("import")
def import_(
    files: Annotated[
        list[Path] | None,
        Argument(help="Guidelines, JSON Lines, CodeRabbit's CSV or a folder; - for standard input."),
    ] = None,
    starter: Annotated[bool, Option("--starter", help="Import the synthetic starter memories.")] = False,
    repo: Repo = None,
    team_wide: Annotated[
        bool, Option("--team-wide", help="Do not tie guidelines to their clone's repository.")
    ] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Import memories, all or none."""
    from bot.cli.learn.importing import import_files

    run(import_files, as_json, files or [], starter, repo, team_wide, dry_run, yes)


@imports.callback(invoke_without_command=True)
def list_imports(context: Context, as_json: Json = False) -> None:
    """List recent imports and followed repositories, or undo one."""
    if context.invoked_subcommand is None:
        from bot.cli.learn.importing import show_imports

        run(show_imports, as_json)


@imports.command()
def undo(
    number: Annotated[int, Argument(help="As `precedent imports` lists it.")], as_json: Json = False
) -> None:
    """Take a whole import back."""
    from bot.cli.learn.importing import undo_import

    run(undo_import, as_json, number)


@imports.command()
def unfollow(repo: str, as_json: Json = False) -> None:
    """Stop following a learned repository's files. Its memories stay."""
    from bot.cli.learn.importing import stop_following

    run(stop_following, as_json, repo)


@proposals.callback(invoke_without_command=True)
def list_proposals(context: Context, repo: Repo = None, as_json: Json = False) -> None:
    """List, save or decline proposed rules."""
    if context.invoked_subcommand is None:
        from bot.cli.learn.proposals import show_waiting

        run(show_waiting, as_json, repo)


@proposals.command("list")
def list_(repo: Repo = None, as_json: Json = False) -> None:
    """List those that are waiting, with their evidence."""
    from bot.cli.learn.proposals import show_waiting

    run(show_waiting, as_json, repo)


@proposals.command()
def save(
    ids: ProposalIds,
    text: Annotated[str | None, Option(help="Your own wording, for one proposal.")] = None,
    as_json: Json = False,
) -> None:
    """Save proposals as memories."""
    from bot.cli.learn.proposals import save_all

    run(save_all, as_json, ids, text)


@proposals.command()
def decline(ids: ProposalIds, as_json: Json = False) -> None:
    """Decline proposals, so that they are not made again."""
    from bot.cli.learn.proposals import decline_all

    run(decline_all, as_json, ids)
