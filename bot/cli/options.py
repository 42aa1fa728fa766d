"""The options that several commands share."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from bot import kinds

Id = Annotated[str, Argument(metavar="ID")]
Ids = Annotated[list[str], Argument(metavar="ID...")]
DryRun = Annotated[bool, Option("--dry-run", help="Only show what would change.")]
FailOn = Annotated[kinds.Severity | None, Option(help="Exit with 1 on a finding this severe or worse.")]
Wait = Annotated[bool, Option("--wait", help="Wait out the model's rate limit, however long.")]
Tokens = Annotated[int | None, Option(min=4000, help="The most that the model may spend.")]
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
_Command = Callable[..., Awaitable[int | None]]


def taking(options: type) -> Callable[[_Command], _Command]:
    """For a command whose options are the fields of a dataclass, which it gets as one value."""

    def decorate(command: _Command) -> _Command:
        def run(terminal: Any, **given: Any) -> Awaitable[int | None]:
            return command(terminal, options(**given))

        first, *_ = inspect.signature(command).parameters.values()
        parameters = [first, *inspect.signature(options).parameters.values()]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return run

    return decorate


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
