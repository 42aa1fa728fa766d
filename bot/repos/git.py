"""Runs git so that no config or attribute can make it run anything else."""

import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from bot.errors import Unavailable
from bot.redact import redact

MAX_OUTPUT = 256 * 2**20

_SETTINGS = (
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
    "core.splitIndex=false",
    "diff.suppressBlankEmpty=false",
    "grep.column=false",
    "grep.lineNumber=false",
    "submodule.recurse=false",
)
_ENVIRONMENT = {
    # With no protocol, a partial clone cannot start ssh or a credential helper to get a missing file.
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


class RepositoryUnavailable(Unavailable):
    """`reason` is short enough to follow "Reviewed the diff alone:" in a summary."""

    def __init__(self, reason: str, next_step: str = "") -> None:
        super().__init__(f"The repository could not be read: {reason}. {next_step}".strip())
        self.reason = reason


class GitFailed(RepositoryUnavailable):
    def __init__(self, status: int, stderr: str) -> None:
        self.status, self.stderr = status, stderr
        if "promisor remote" in stderr:
            super().__init__("this partial clone lacks some files", "Pipe in the output of `git diff`.")
            return
        errors = [line for line in stderr.splitlines() if line.startswith(("fatal: ", "error: "))]
        detail = redact(errors[0].partition(": ")[2])[:200].rstrip(".") if errors else f"status {status}"
        super().__init__(f"git failed ({detail})")


class OutputTooLarge(RepositoryUnavailable):
    def __init__(self) -> None:
        super().__init__("it is too large")


def inherited(*git_variables: str) -> dict[str, str]:
    """This process's environment, less those of git's variables that do not start with a given name."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(git_variables)
    }


@dataclass(frozen=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(repr=False)
    options: Sequence[str] = ()
    timeout: float = 60
    launcher: Sequence[str] = ()
    """A command that sets limits and then runs its arguments."""
    pass_fds: Sequence[int] = ()

    def run(self, *arguments: str, stdin: bytes = b"", limit: int = MAX_OUTPUT) -> bytes:
        settings = (word for setting in _SETTINGS for word in ("-c", setting))
        command = [*self.launcher, "git", "--no-pager", *settings, *self.options, *arguments]
        try:
            return self._run(command, stdin, limit)
        except OSError as error:
            if error.filename == "git":
                raise RepositoryUnavailable("git is not installed", "Install git 2.32 or later.") from None
            raise RepositoryUnavailable(f"git could not be started ({error.strerror})") from None

    def text(self, *arguments: str) -> str:
        return os.fsdecode(self.run(*arguments)).removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """For commands that say "there is none" with status 1."""
        try:
            return self.text(*arguments)
        except GitFailed as error:
            if error.status == 1:
                return None
            raise

    def records(self, *arguments: str) -> list[str]:
        """For commands that are given `-z`."""
        return self.run(*arguments).decode(errors="replace").split("\0")[:-1]

    def commit(self, revision: str) -> str | None:
        return self.ask("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def _run(self, command: list[str], stdin: bytes, limit: int) -> bytes:
        # Files in place of pipes leave one stream to read, so it can be cut off at the limit.
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as errors:
            source.write(stdin)
            source.seek(0)
            with subprocess.Popen(
                command,
                cwd=self.folder,
                env={**_ENVIRONMENT, **self.env, "LC_ALL": "C"},
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=errors,
                pass_fds=self.pass_fds,
                start_new_session=True,
            ) as process:
                output = self._output(process, limit)
            if process.returncode:
                errors.seek(0)
                raise GitFailed(process.returncode, errors.read(20_000).decode(errors="replace"))
        return output

    def _output(self, process: "subprocess.Popen[bytes]", limit: int) -> bytes:
        assert process.stdout
        late = threading.Event()

        def expire() -> None:
            late.set()
            _kill(process)

        timer = threading.Timer(self.timeout, expire)
        timer.start()
        try:
            output = bytearray()
            while chunk := process.stdout.read(2**16):
                output += chunk
                if len(output) > limit:
                    raise OutputTooLarge
            process.wait()
        finally:
            timer.cancel()
            _kill(process)
        if late.is_set():
            raise RepositoryUnavailable(f"git took more than {self.timeout:g} s", "Try again.")
        return bytes(output)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    """Its helpers too: they would hold the pipe open."""
    if process.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
