"""The `precedent` command: one table of commands, each loaded when it is run, so that help is instant."""

import gc
import inspect
import io
import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Annotated, Any, get_origin

from typer import Context, Exit, Option, Typer
from typer.core import TyperCommand, TyperGroup
from typer.main import get_command

# Each command's function under `bot.cli`, and its help. A group with no function only holds commands.
_COMMANDS: dict[str, tuple[str | None, str]] = {
    "demo": ("demo.play", "Play the whole loop in a throwaway memory. No account needed."),
    "review": ("review.review", "Review diffs, snippets, commits or links."),
    "continue": ("recorded_review.continue_review", "Read the rest of a partial review."),
    "feedback": ("recorded_review.give_feedback", "Give your verdict on a finding, or undo it."),
    "teach": ("memory.teach", "Remember a rule in your own words."),
    "why": ("rules.why", "Say why a review did not flag a rule, and how to mend it."),
    "ask": ("talk.ask", "Answer a question from stored memory alone."),
    "memory": (None, "Inspect, correct, import and export memories."),
    "memory list": ("talk.list_memories", "List the memories."),
    "memory show": ("memory.show", "Show one memory with its history and use."),
    "memory edit": ("memory.edit", "Reword a memory, or set its severity. Its history is kept."),
    "memory scope": ("memory.scope", "Replace a memory's scope. With no option, it applies everywhere."),
    "memory keep": ("memory.change", "Confirm that a memory still holds."),
    "memory snooze": ("memory.change", "Leave a memory out of the digest for 30 days."),
    "memory pin": ("memory.change", "Exempt a memory from ageing."),
    "memory unpin": ("memory.change", "Let a memory age again."),
    "memory disable": ("memory.change", "Stop using a memory, but keep it."),
    "memory enable": ("memory.change", "Use a disabled memory again."),
    "memory check": ("checks.set_check", "Give a memory a check that enforces it."),
    "memory try": ("rules.try_on_history", "Show what a rule would have flagged in the latest changes."),
    "memory merge": ("memory.merge", "Make one memory of two that say the same."),
    "memory forget": ("memory.forget", "Erase memories for good."),
    "memory import": ("learn.import_files", "Import memories, all or none."),
    "memory export": ("memory.export", "Write the memories to standard output."),
    "memory sync": ("memory.update_index", "Bring Hindsight up to the ledger, starting it if need be."),
    "memory reindex": ("memory.update_index", "Rebuild Hindsight from the ledger."),
    "memory prepare": ("memory.prepare", "Have the model write the missing search cues now."),
    "learn": ("learn.learn", "Learn a repository's guidelines and review comments."),
    "imports": ("learn.list_imports", "List recent imports and followed repositories, or undo one."),
    "imports undo": ("learn.undo_import", "Take a whole import back."),
    "imports unfollow": ("learn.unfollow", "Stop following a learned repository's files. Its memories stay."),
    "proposals": ("learn.list_proposals", "List, save or decline proposed rules."),
    "proposals list": ("learn.list_proposals", "List those that are waiting, with their evidence."),
    "proposals save": ("learn.save_proposals", "Save proposals as memories."),
    "proposals decline": ("learn.decline_proposals", "Decline proposals, so that they are not made again."),
    "watch": (None, "Have `serve` review a repository's pull requests by itself."),
    "watch add": ("watch.add", "Start watching a repository, or change how it is watched."),
    "watch remove": ("watch.remove", "Stop watching a repository."),
    "watch list": ("watch.show", "Show what is watched, and any poll that failed."),
    "audit": ("upkeep.audit", "Hold memory against the code: violations, and names that are gone."),
    "digest": ("upkeep.digest", "Print the memories that need a look."),
    "stats": ("upkeep.stats", "Report what was fixed, which rules caught something, and the cost."),
    "replay": ("replay.run_replay", "Review past changes with memory off and on, posting nothing."),
    "mcp": ("mcp.serve_agent", "Serve the team's memory to a coding agent, over standard input and output."),
    "serve": ("operating.run_server", "Run the bot: in Slack, on watched pull requests, or both."),
    "doctor": ("doctor.examine", "Try each service, and say how to fix what fails."),
    "stop": ("operating.stop_server", "End the embedded memory search server."),
    "backup": ("operating.back_up", "Copy the whole ledger to a new file. Safe while the bot runs."),
    "restore": ("operating.restore", "Load a backup into an empty install, on SQLite or PostgreSQL."),
}
_SETUP: dict[str, Any] = {
    "add_completion": False,
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
}
_JSON = Option("--json", help="Write JSON Lines, and nothing else, to standard output.")


def _commands_in(group: str) -> dict[str, str]:
    """By their last word."""
    return {name.split()[-1]: name for name in _COMMANDS if name.rpartition(" ")[0] == group}


class _LazyGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for word, name in _commands_in(self.name or "").items():
            self.add_command(TyperCommand(word, help=_COMMANDS[name][1]))

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        word, _, rest = super().resolve_command(ctx, args)
        return word, word and _load(_commands_in(self.name or "")[word]), rest


def _load(name: str) -> Any:
    (function, purpose), app = _COMMANDS[name], Typer(**_SETUP)
    callback = _callback(function) if function else lambda: None
    if _commands_in(name):
        lists = function is not None
        app = Typer(name=name, cls=_LazyGroup, callback=callback, help=purpose, **_SETUP,
                    no_args_is_help=not lists, invoke_without_command=lists)  # fmt: skip
    else:
        app.command(name, help=purpose)(callback)
    return get_command(app)


def _callback(function: str) -> Callable[..., None]:
    """A command is a coroutine that takes a `Terminal` and then its options, and returns its exit status.

    Every command gets `--json`. To describe that flag differently, annotate `terminal` with an `Option`.
    """
    from bot.cli.terminal import Terminal

    module, _, name = function.partition(".")
    command = getattr(import_module(f"bot.cli.{module}"), name)
    terminal, *options = inspect.signature(command).parameters.values()

    def run(context: Context, as_json: bool, **given: Any) -> None:
        if context.invoked_subcommand is None:
            terminal = Terminal(as_json, context.info_name or "")
            raise Exit(terminal.run(command(terminal, **given)))

    flag = terminal.annotation.__metadata__[0] if get_origin(terminal.annotation) is Annotated else _JSON
    as_json = terminal.replace(name="as_json", annotation=Annotated[bool, flag], default=False)
    context = terminal.replace(name="context", annotation=Context)
    run.__signature__ = inspect.Signature([context, *options, as_json])  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in (context, *options, as_json)}
    return run


app = Typer(
    cls=_LazyGroup,
    callback=lambda: None,
    help="A code reviewer that remembers what your team decided.",
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    **_SETUP,
)


def _spare_start_up() -> None:
    """Spares a short-lived process work that it would never use."""
    # Imports and large diffs make many objects and no cycles. Collecting them is wasted time.
    gc.set_threshold(50_000)
    # Else pydantic reads the metadata of every installed package, to look for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Else numpy starts a thread for each core, and they spin. Nothing here multiplies large matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # httpx imports its own command line, with click, rich and pygments, unless that import fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    if sys.argv[1:2] == ["review"]:
        gc.set_threshold(1_000_000)
        from pydantic import BaseModel

        # A review uses few of the models that it imports, and table rows are never validated.
        BaseModel.model_config["defer_build"] = True


def main() -> None:
    _spare_start_up()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        app(prog_name="precedent")
    finally:
        # On its way out, Python would walk every imported object several times.
        gc.freeze()
