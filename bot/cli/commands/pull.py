"""The commands that follow pull requests and what came of their findings."""

from typing import Annotated, Literal

from typer import Argument, Option, Typer

from bot.cli.options import SETUP, IncludePrivate, Json, Repo, run

app = Typer()
watch = Typer(help="Have `serve` review a repository's pull requests by itself.", **SETUP)
app.add_typer(watch, name="watch")

Watched = Annotated[str, Argument(metavar="REPO", help="A name such as acme/pay, or its address.")]


@watch.command("add")
def add_watch(
    repo: Watched,
    post: Annotated[
        Literal["all", "accepted", "none"] | None,
        Option(help="Which findings go on the pull request. Without a Slack channel, the default is all."),
    ] = None,
    status: Annotated[
        Literal["off", "on", "low", "medium", "high", "critical"] | None,
        Option(help="Set a commit status. A severity makes it fail on such a finding, or a worse one."),
    ] = None,
    daily_tokens: Annotated[
        int | None, Option(min=0, max=10**9, metavar="N", help="The most that pushes may spend in a day.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Start watching a repository, or change how it is watched."""
    from bot.cli.watching import add

    run(add, as_json, repo, post, status, daily_tokens)


@watch.command("remove")
def remove_watch(repo: Watched, as_json: Json = False) -> None:
    """Stop watching a repository."""
    from bot.cli.watching import remove

    run(remove, as_json, repo)


@watch.command("list")
def list_watches(as_json: Json = False) -> None:
    """Show what is watched, and any poll that failed."""
    from bot.cli.watching import show

    run(show, as_json)


@app.command()
def stats(repo: Repo = None, include_private: IncludePrivate = False, as_json: Json = False) -> None:
    """Show the share of findings acted on, and count verdicts and tokens."""
    from bot.cli.stats import show_stats

    run(show_stats, as_json, repo, include_private)
