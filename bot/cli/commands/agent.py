"""The commands that take memory to CI and coding agents."""

from typing import Annotated, Literal

from typer import Option, Typer

from bot.cli.commands import memory
from bot.cli.options import IncludePrivate, Json, Repo, run

app = Typer()


@memory.app.command()
def export(
    format_: Annotated[
        Literal["jsonl", "markdown"], Option("--format", help="Markdown suits an AGENTS.md.")
    ] = "jsonl",
    repo: Repo = None,
    include_private: IncludePrivate = False,
    as_json: Json = False,
) -> None:
    """Write the memories to standard output."""
    from bot.cli.exporting import export as write

    run(write, as_json, format_ == "markdown", repo, include_private)
