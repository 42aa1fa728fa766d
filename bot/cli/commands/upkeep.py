"""The commands that keep memory healthy."""

from datetime import datetime
from typing import Annotated

from typer import Option, Typer

from bot.cli.options import IncludePrivate, Json, run

app = Typer()


@app.command()
def digest(
    as_of: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="Preview a day.")
    ] = None,
    include_private: IncludePrivate = False,
    as_json: Json = False,
) -> None:
    """Print the memories that need a look."""
    from bot.cli.digest import show_digest

    run(show_digest, as_json, as_of, include_private)
