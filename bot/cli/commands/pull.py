"""The commands that follow pull requests and what came of their findings."""

from typer import Typer

from bot.cli.options import IncludePrivate, Json, Repo, run

app = Typer()


@app.command()
def stats(repo: Repo = None, include_private: IncludePrivate = False, as_json: Json = False) -> None:
    """Count findings, verdicts and tokens by week and kind."""
    from bot.cli.stats import show_stats

    run(show_stats, as_json, repo, include_private)
