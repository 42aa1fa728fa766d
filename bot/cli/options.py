"""What the commands share: their common options, and how one is run."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Concatenate, Literal, ParamSpec

from typer import Exit, Option

from bot import kinds

if TYPE_CHECKING:
    from bot.cli.terminal import Terminal

_P = ParamSpec("_P")

SETUP: dict[str, Any] = {
    "no_args_is_help": True,
    "add_completion": False,
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 100},
}

Json = Annotated[bool, Option("--json", help="Write JSON Lines, and nothing else, to standard output.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask.")]
Repo = Annotated[str | None, Option(metavar="OWNER/NAME", help="One repository.")]
Paths = Annotated[
    list[str] | None, Option("--path", metavar="GLOB", help="Where it applies. Repeat for several.")
]
Language = Annotated[str | None, Option(help="One language, such as python.")]
Type = Annotated[kinds.MemoryType | None, Option("--type", help="The type of memory.")]
Voice = Annotated[kinds.Voice | None, Option(help="The model's tone and priorities.")]
IncludePrivate = Annotated[
    bool, Option("--include-private", help="Include what belongs to private channels and DMs.")
]
MemoryFile = Annotated[
    Path | None,
    Option(
        metavar="FILE", readable=False, help="Use this export as the memory, with no ledger and no server."
    ),
]
Format = Literal["text", "sarif", "rdjson", "gitlab", "github"]


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewOptions:
    staged: bool = False
    repo: str | None = None
    voice: kinds.Voice | None = None
    no_memory: bool = False
    show_memory: bool = False
    fail_on: kinds.Severity | None = None
    wait: bool = False
    allow_partial: bool = False
    format: Format = "text"
    memory_file: Path | None = None
    memory_from: str | None = None


def run(
    command: Callable[Concatenate["Terminal", _P], Coroutine[Any, Any, int | None]],
    as_json: bool,
    /,
    *args: _P.args,
    **kwargs: _P.kwargs,
) -> None:
    from bot.cli.terminal import Terminal

    terminal = Terminal(as_json)
    raise Exit(terminal.run(command(terminal, *args, **kwargs)))
