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

THRESHOLD_REACHED, REFUSED, PARTIAL, FAILED, INTERRUPTED = 1, 2, 3, 4, 130

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def tame(text: str) -> str:
    """Text from a diff or a memory must not be able to drive the terminal."""
    return _CONTROL.sub("\ufffd", text)


def login_name() -> str:
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return "terminal"


class Terminal:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.interactive = (
            sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty() and not as_json
        )

    def say(self, text: str = "", **style: Any) -> None:
        """For people only."""
        if not self.as_json:
            typer.secho(tame(text), **style)

    def emit(self, record: object) -> None:
        """For scripts only."""
        if self.as_json:
            typer.echo(json.dumps(record))

    def note(self, text: str) -> None:
        """Progress and warnings, which stay out of standard output."""
        typer.secho(tame(text), err=True, dim=True)

    def complain(self, text: str) -> None:
        typer.secho(tame(text), err=True, fg="red")

    def confirm(self, question: str) -> bool:
        return self.choose(f"{question} [y/N]", "yn", "n") == "y"

    def choose(self, question: str, letters: str, default: str) -> str:
        # The event loop's own handler would leave Ctrl-C waiting for the prompt to end.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            answer = typer.prompt(tame(question), default=default, show_default=False, err=True)
        finally:
            signal.signal(signal.SIGINT, before)
        return next((letter for letter in letters if answer.strip().lower().startswith(letter)), default)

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
