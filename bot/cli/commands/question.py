"""The commands that ask about memory."""

from typing import Annotated

from typer import Option, Typer

from bot.cli.commands import memory
from bot.cli.options import IncludePrivate, Json, Language, Repo, Type, run

app = Typer()

_DATE = "A day or a span, such as 2026-03-01, 7d, 2w or March."
_SORTS = "newest, oldest, cited, recalled, rejected, hidden or unused."


@app.command()
def ask(
    question: str, repo: Repo = None, include_private: IncludePrivate = False, as_json: Json = False
) -> None:
    """Answer a question from stored memory alone."""
    from bot.cli.memory.questions import answer

    run(answer, as_json, question, repo, include_private)


@memory.app.command("list")
def list_(
    type_: Type = None,
    repo: Repo = None,
    only: Annotated[str | None, Option(metavar="OWNER/NAME", help="Only its own, or `team`.")] = None,
    path: Annotated[str | None, Option(help="What applies to this file or folder.")] = None,
    language: Language = None,
    area: Annotated[str | None, Option(help="An area of the overview, such as testing.")] = None,
    author: Annotated[str | None, Option(help="Who taught it: a name, a Slack id, or me.")] = None,
    since: Annotated[str | None, Option(metavar="DATE", help=_DATE)] = None,
    before: Annotated[str | None, Option(metavar="DATE", help=_DATE)] = None,
    pr: Annotated[str | None, Option(metavar="NUMBER", help="From this pull request.")] = None,
    ref: Annotated[str | None, Option(metavar="ID", help="Naming this incident or ticket.")] = None,
    sort: Annotated[str | None, Option(metavar="ORDER", help=_SORTS)] = None,
    active: Annotated[bool, Option("--active", help="Only the rules in force.")] = False,
    search: Annotated[str, Option(help="Only those with all of these words.")] = "",
    include_private: IncludePrivate = False,
    as_json: Json = False,
) -> None:
    """List the memories."""
    from bot.cli.memory.questions import list_memories

    places = {"repo": repo, "only": only, "path": path, "language": language, "area": area}
    facts = {"type": type_, "author": author, "since": since, "before": before, "pr": pr, "ref": ref}
    run(list_memories, as_json, places | facts | {"sort": sort}, search, active, include_private)
