"""The commands that keep memory healthy."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from bot.cli.options import IncludePrivate, Json, Repo, run

app = Typer()


@app.command()
def audit(
    folder: Annotated[
        Path | None, Argument(help="By default, this clone, or else a mirror of --repo.")
    ] = None,
    repo: Repo = None,
    include_private: IncludePrivate = False,
    as_json: Json = False,
) -> None:
    """Hold memory against the code: violations, and names that are gone."""
    from bot.cli.memory import auditing

    run(auditing.audit, as_json, folder, repo, include_private)


@app.command()
def digest(
    as_of: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="Preview a day.")
    ] = None,
    include_private: IncludePrivate = False,
    as_json: Json = False,
) -> None:
    """Print the memories that need a look."""
    from bot.cli.memory.digest import show_digest

    run(show_digest, as_json, as_of, include_private)
