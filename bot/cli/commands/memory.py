"""The `precedent memory` commands."""

from typing import Annotated

from typer import Argument, Option, Typer

from bot.cli.options import SETUP, IncludePrivate, Json, Language, Paths, Repo, Yes, run

app = Typer(help="Inspect, correct, import and export memories.", **SETUP)

Id = Annotated[str, Argument(metavar="ID")]
Ids = Annotated[list[str], Argument(metavar="ID...")]


@app.command()
def show(memory_id: Id, include_private: IncludePrivate = False, as_json: Json = False) -> None:
    """Show one memory with its history and use."""
    from bot.cli.memory.memory_views import show_one

    run(show_one, as_json, memory_id, include_private)


@app.command()
def edit(
    memory_id: Id,
    text: str,
    rationale: Annotated[str | None, Option(help="Why the rule exists.")] = None,
    if_version: Annotated[int | None, Option(help="Refuse if it has changed since this version.")] = None,
    include_private: IncludePrivate = False,
    as_json: Json = False,
) -> None:
    """Reword a memory. Its history is kept."""
    from bot.cli.memory.memory_changes import edit_memory

    run(edit_memory, as_json, memory_id, text, rationale, if_version, include_private)


@app.command()
def scope(
    memory_id: Id,
    repo: Repo = None,
    paths: Paths = None,
    language: Language = None,
    include_private: IncludePrivate = False,
    as_json: Json = False,
) -> None:
    """Replace a memory's scope. With no option, it applies everywhere."""
    from bot.cli.memory.memory_changes import rescope_memory
    from bot.memory.records import Scope

    run(rescope_memory, as_json, memory_id, Scope(repo, tuple(paths or ()), language), include_private)


def _add_mark(name: str, purpose: str) -> None:
    @app.command(name, help=purpose)
    def mark(memory_ids: Ids, include_private: IncludePrivate = False, as_json: Json = False) -> None:
        from bot.cli.memory.memory_changes import mark_memories

        run(mark_memories, as_json, memory_ids, name, include_private)


_add_mark("keep", "Confirm that a memory still holds.")
_add_mark("snooze", "Leave a memory out of the digest for 30 days.")
_add_mark("pin", "Exempt a memory from ageing.")
_add_mark("unpin", "Let a memory age again.")
_add_mark("disable", "Stop using a memory, but keep it.")
_add_mark("enable", "Use a disabled memory again.")


@app.command()
def check(
    memory_id: Id,
    pattern: Annotated[
        str | None, Argument(help="An ast-grep pattern. With none, one is drafted from the rule.")
    ] = None,
    unless: Annotated[str | None, Option(help="Text whose presence in a match excuses it.")] = None,
    language: Language = None,
    ban: Annotated[
        str | None,
        Option(metavar="NAME", help="The call or import that the rule bans, if its words do not tell."),
    ] = None,
    remove: Annotated[bool, Option("--remove", help="Take the check off.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Give a memory a check that enforces it."""
    from bot.cli.memory.checking import set_check

    run(set_check, as_json, memory_id, "" if remove else pattern, unless, language, ban, yes)


@app.command()
def merge(
    kept: Annotated[str, Argument(metavar="ID", help="The one whose words stay.")],
    duplicate: Annotated[str, Argument(metavar="DUPLICATE")],
    include_private: IncludePrivate = False,
    as_json: Json = False,
) -> None:
    """Make one memory of two that say the same."""
    from bot.cli.memory.memory_changes import merge_memories

    run(merge_memories, as_json, kept, duplicate, include_private)


@app.command()
def forget(
    memory_ids: Ids, yes: Yes = False, include_private: IncludePrivate = False, as_json: Json = False
) -> None:
    """Erase memories for good."""
    from bot.cli.memory.memory_changes import forget_memories

    run(forget_memories, as_json, memory_ids, yes, include_private)


@app.command()
def reindex(as_json: Json = False) -> None:
    """Rebuild Hindsight from the ledger."""
    from bot.cli.memory.memory_changes import update_index

    run(update_index, as_json, from_scratch=True)


@app.command()
def sync(as_json: Json = False) -> None:
    """Bring Hindsight up to the ledger, starting it if need be."""
    from bot.cli.memory.memory_changes import update_index

    run(update_index, as_json, from_scratch=False)
