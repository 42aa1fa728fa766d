"""Talking to a person or a script: output, prompts and exit statuses."""

import asyncio
import getpass
import json
import logging
import re
import signal
import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

import typer

from bot.errors import PrecedentError, Refused
from bot.text import without_controls

THRESHOLD_REACHED, REFUSED, PARTIAL, FAILED, INTERRUPTED = 1, 2, 3, 4, 130

_WORKFLOW_COMMAND = re.compile(r"(?m)^[^\S\n]*:(?=:)|##(?=\[)")


def tame(text: str) -> str:
    """Text from a diff or a memory must not be able to drive the terminal."""
    return without_controls(text, "\ufffd")


def login_name() -> str:
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return "terminal"


class Terminal:
    def __init__(self, as_json: bool, command: str = "") -> None:
        self.command = command
        """The last word of the command that is running."""
        self.as_json = as_json
        self.interactive = (
            sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty() and not as_json
        )
        self.keep_stdout_clear = False
        """Standard output is for a report, so what people read goes to standard error."""
        self.warnings: list[str] = []

    def say(self, text: str = "", **style: Any) -> None:
        """For people only."""
        if not self.as_json:
            typer.secho(self._safe(text), err=self.keep_stdout_clear, **style)

    def tell(self, text: str) -> None:
        """For people, who see it on standard error when a script has standard output."""
        (self.note if self.as_json else self.say)(text)

    def emit(self, record: object) -> None:
        """For scripts only."""
        if self.as_json:
            typer.echo(json.dumps(record))

    def write(self, document: str) -> None:
        """In UTF-8, whatever the locale."""
        typer.echo(document.encode(errors="replace"))

    def note(self, text: str) -> None:
        """Progress and warnings, which stay out of standard output."""
        typer.secho(self._safe(text), err=True, dim=True)

    def warn(self, text: str) -> None:
        """What a report must repeat, since few read the log beside it."""
        self.warnings.append(text)
        typer.secho(self._safe(text), err=True, fg="yellow")

    def complain(self, text: str) -> None:
        typer.secho(self._safe(text), err=True, fg="red")

    def _safe(self, text: str) -> str:
        # GitHub Actions obeys commands in a job's log, on either stream.
        return _WORKFLOW_COMMAND.sub(r"\g<0> ", tame(text)) if self.keep_stdout_clear else tame(text)

    def confirm(self, question: str) -> bool:
        return self.choose(f"{question} [y/N]", "yn", "n") == "y"

    def choose(self, question: str, letters: str, default: str) -> str:
        answer = self.ask(question, default).lower()
        return next((letter for letter in letters if answer.startswith(letter)), default)

    def ask(self, question: str, default: str | None = None) -> str:
        # The event loop's own handler would leave Ctrl-C waiting for the prompt to end.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return str(typer.prompt(tame(question), default=default, show_default=False, err=True)).strip()
        finally:
            signal.signal(signal.SIGINT, before)

    def run(self, command: Coroutine[Any, Any, int | None]) -> int:
        async def stoppable() -> int | None:
            # So that a terminated command still cleans up.
            task = asyncio.current_task()
            with suppress(NotImplementedError, RuntimeError):
                asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, lambda: task and task.cancel())
            return await command

        logging.getLogger().addHandler(logging.NullHandler())
        try:
            return asyncio.run(stoppable()) or 0
        except PrecedentError as error:
            self.complain(str(error))
            return REFUSED if isinstance(error, Refused) else FAILED
        except (KeyboardInterrupt, asyncio.CancelledError, typer.Abort):
            return INTERRUPTED
