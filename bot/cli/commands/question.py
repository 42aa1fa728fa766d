"""The commands that ask about memory."""

from typing import Annotated

from typer import Option, Typer

from bot.cli.commands import memory
from bot.cli.options import IncludePrivate, Json, Repo, Type, run

app = Typer()


@app.command()
def ask(
    question: str, repo: Repo = None, include_private: IncludePrivate = False, as_json: Json = False
) -> None:
    """Answer a question from stored memory alone."""
    from bot.cli.memory_views import answer

    run(answer, as_json, question, repo, include_private)


@memory.app.command("list")
def list_(
    type_: Type = None,
    repo: Repo = None,
    search: Annotated[str, Option(help="Only those with all of these words.")] = "",
    include_private: IncludePrivate = False,
    as_json: Json = False,
) -> None:
    """List the memories."""
    from bot.cli.memory_views import list_memories

    run(list_memories, as_json, type_, repo, search, include_private)
