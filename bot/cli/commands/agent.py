"""The commands that take memory to CI and coding agents."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from bot.cli.commands import memory
from bot.cli.options import IncludePrivate, Json, MemoryFile, Repo, run

app = Typer()


@memory.app.command()
def export(
    format_: Annotated[
        Literal["jsonl", "markdown"], Option("--format", help="Markdown suits an AGENTS.md.")
    ] = "jsonl",
    repo: Repo = None,
    include_private: IncludePrivate = False,
    for_commit: Annotated[
        bool,
        Option("--for-commit", help="Only what one repository needs, with no counters, for --memory-file."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Write the memories to standard output."""
    from bot.cli.memory.exporting import export as write

    run(write, as_json, format_ == "markdown", repo, include_private, for_commit)


@app.command()
def mcp(
    folder: Annotated[Path, Argument(help="The clone that the agent works in.")] = Path(),
    repo: Repo = None,
    memory_file: MemoryFile = None,
) -> None:
    """Serve the team's memory to a coding agent, over standard input and output."""
    from bot.cli.agent_server import serve_agent

    run(serve_agent, False, folder, repo, memory_file)
