"""The `precedent` command. Each command imports what it needs only when it runs, so that help is instant."""

import io
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from bot.cli import startup
from bot.cli.commands import agent, learning, memory, pull, question, upkeep
from bot.cli.options import (
    SETUP,
    Format,
    Json,
    Language,
    MemoryFile,
    Paths,
    Repo,
    ReviewOptions,
    Type,
    Voice,
    run,
)
from bot.kinds import Reason, Severity

app = Typer(help="A code reviewer that remembers what your team decided.", **SETUP)
app.add_typer(memory.app, name="memory")
for feature in (learning, question, pull, upkeep, agent):
    app.add_typer(feature.app)

FailOn = Annotated[Severity | None, Option(help="Exit with 1 on a finding this severe or worse.")]
Wait = Annotated[bool, Option("--wait", help="Wait out the model's rate limit, however long.")]


@app.command()
def demo(as_json: Json = False) -> None:
    """Play the whole loop in a throwaway memory. No account needed."""
    from bot.cli.demo import play

    run(play, as_json)


@app.command()
def review(
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="SOURCE...", help="A file, - for standard input, a link, BASE..HEAD or BASE...HEAD."
        ),
    ] = None,
    staged: Annotated[bool, Option("--staged", help="Review what is staged for the next commit.")] = False,
    repo: Annotated[str | None, Option(help="Whose memories apply. Default: this folder's origin.")] = None,
    voice: Voice = None,
    no_memory: Annotated[
        bool, Option("--no-memory", help="Use no memories, mutes or taught checks.")
    ] = False,
    show_memory: Annotated[
        bool, Option("--show-memory", help="List the memories that were recalled.")
    ] = False,
    memory_file: MemoryFile = None,
    memory_from: Annotated[
        str | None,
        Option(metavar="COMMIT", help="Read --memory-file from this commit, and ignore .env. For CI."),
    ] = None,
    fail_on: FailOn = None,
    allow_partial: Annotated[
        bool, Option("--allow-partial", help="Exit with 0, not 3, when some code was not read.")
    ] = False,
    wait: Wait = False,
    format_: Annotated[Format, Option("--format", help="Write a report for another tool.")] = "text",
    as_json: Json = False,
) -> None:
    """Review diffs, snippets, commits or links."""
    from bot.cli.review.review_command import review_sources

    options = ReviewOptions(
        staged=staged,
        repo=repo,
        voice=voice,
        no_memory=no_memory,
        show_memory=show_memory,
        fail_on=fail_on,
        wait=wait,
        allow_partial=allow_partial,
        format=format_,
        memory_file=memory_file,
        memory_from=memory_from,
    )
    run(review_sources, as_json, sources or (), options)


@app.command("continue")
def continue_(
    review_id: Annotated[str, Argument(metavar="REVIEW_ID")],
    fail_on: FailOn = None,
    wait: Wait = False,
    as_json: Json = False,
) -> None:
    """Read the rest of a partial review."""
    from bot.cli.review.reviews import continue_review

    run(continue_review, as_json, review_id, ReviewOptions(fail_on=fail_on, wait=wait))


@app.command()
def feedback(
    finding_id: Annotated[str, Argument(metavar="FINDING_ID")],
    verdict: Literal["accept", "reject", "not-relevant", "undo"],
    reason: Annotated[Reason | None, Option(help="Why it is rejected. Default: other.")] = None,
    note: Annotated[str | None, Option(help="With reject, this is remembered as an exception.")] = None,
    paths: Paths = None,
    as_json: Json = False,
) -> None:
    """Give your verdict on a finding, or undo it."""
    from bot.cli.memory.teaching import give_feedback

    run(give_feedback, as_json, finding_id, verdict, reason, note, paths)


@app.command()
def teach(
    text: str,
    type_: Type = None,
    repo: Repo = None,
    paths: Paths = None,
    language: Language = None,
    check: Annotated[
        str | None, Option(metavar="PATTERN", help="An ast-grep pattern that flags violations.")
    ] = None,
    unless: Annotated[str | None, Option(help="Text whose presence in a match excuses it.")] = None,
    rationale: Annotated[str | None, Option(help="Why the rule exists.")] = None,
    kind: Annotated[
        str | None, Option(help="The kind of finding that a mute hides, or that a check raises.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Remember a rule in your own words."""
    from bot.cli.memory.teaching import teach_draft
    from bot.memory.drafts import Draft, make_check
    from bot.memory.records import Scope

    def draft() -> Draft:
        scope = Scope(repo, tuple(paths or ()), language)
        carried = make_check(check, unless, language)
        return Draft(text, type_ or "convention", scope, rationale, "the terminal", kind=kind, check=carried)

    run(teach_draft, as_json, draft)


@app.command()
def replay(
    sources: Annotated[
        list[str], Argument(metavar="SOURCE...", help="A git repository, a folder of diffs, or links.")
    ],
    last: Annotated[int, Option(min=1, help="How many of a repository's latest commits.")] = 30,
    merges: Annotated[bool, Option("--merges", help="Take only merge commits.")] = False,
    runs: Annotated[int, Option(min=1, help="Repeat it, and report ranges.")] = 1,
    accept: Annotated[
        list[str] | None, Option(metavar="KIND", help="Have the team also accept this kind.")
    ] = None,
    reject: Annotated[
        list[str] | None, Option(metavar="KIND", help="Have the team reject this serious kind.")
    ] = None,
    reason: Annotated[Reason, Option(help="The reason that the team gives.")] = "not_relevant",
    voice: Voice = None,
    chart: Annotated[Path | None, Option(metavar="FILE.svg", help="Also write the chart as SVG.")] = None,
    as_json: Json = False,
) -> None:
    """Review past changes with memory off and on, posting nothing."""
    from bot.cli.review.replaying import make_script, run_replay

    script = make_script(accept or (), reject or (), reason, voice, runs)
    run(run_replay, as_json, sources, last, merges, script, chart)


@app.command()
def serve(
    as_json: Annotated[bool, Option("--json", help="Write the log to standard output.")] = False,
) -> None:
    """Run the bot: in Slack, on watched pull requests, or both."""
    from bot.cli.operating import run_server

    run(run_server, as_json)


@app.command()
def doctor(as_json: Json = False) -> None:
    """Try each service, and say how to fix what fails."""
    from bot.cli.doctor import examine

    run(examine, as_json)


@app.command()
def stop(as_json: Json = False) -> None:
    """End the embedded memory search server."""
    from bot.cli.operating import stop_server

    run(stop_server, as_json)


@app.command()
def backup(file: Path, as_json: Json = False) -> None:
    """Copy the whole ledger to a new file. Safe while the bot runs."""
    from bot.cli.operating import back_up

    run(back_up, as_json, file)


@app.command()
def restore(file: Path, as_json: Json = False) -> None:
    """Load a backup into an empty install, on SQLite or PostgreSQL."""
    from bot.cli.operating import restore_backup

    run(restore_backup, as_json, file)


def main() -> None:
    startup.tune()
    if sys.argv[1:2] == ["review"]:
        startup.tune_for_review()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        app(prog_name="precedent")
    finally:
        startup.skip_last_collection()
