"""The record of an embedded server, which every process that shares it reads."""

import json
import os
import secrets
import signal
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from bot.memory.hindsight.transport import LOOPBACK

# Ports for the embedded server's processes, and ending them.


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind((LOOPBACK, 0))
        return int(listener.getsockname()[1])


def send(processes: Sequence[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def status(process: psutil.Process) -> str:
    try:
        return process.status() if process.is_running() else psutil.STATUS_DEAD
    except psutil.NoSuchProcess:
        return psutil.STATUS_DEAD


def wait(processes: Sequence[psutil.Process], seconds: float) -> None:
    # psutil's own wait never returns for a zombie in a container whose first process reaps nothing.
    deadline = time.monotonic() + seconds
    ended = (psutil.STATUS_DEAD, psutil.STATUS_ZOMBIE)
    while time.monotonic() < deadline and any(status(process) not in ended for process in processes):
        time.sleep(0.02)


def kill(processes: Sequence[psutil.Process]) -> None:
    send(processes, signal.SIGKILL)
    wait(processes, 5)


class ServerFailed(Exception):
    """Hindsight or its PostgreSQL did not start, or cannot be read."""


def token() -> str:
    return secrets.token_hex(16)


@dataclass(frozen=True, slots=True)
class Launch:
    path: str
    """Where this record was written. A copy found anywhere else describes someone else's server."""
    database: str
    """PostgreSQL's folder. Each new database has a new one, so an old server cannot harm it."""
    password: str = field(default_factory=token, repr=False)
    key: str = field(default_factory=token, repr=False)
    run: str = field(default_factory=token)
    """On the server's command line, which tells it from a stranger that was given its pid."""
    pid: int = 0
    port: int = 0
    ready: bool = False

    @classmethod
    def read(cls, path: Path) -> "Launch | None":
        try:
            launch = cls(**json.loads(path.read_bytes()))
        except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
            return None
        return launch if launch.path == str(path) else None

    def write(self) -> None:
        draft = Path(self.path).with_suffix(".new")
        with open(draft, "w", opener=private) as file:
            json.dump(asdict(self), file)
        draft.replace(self.path)

    def process(self) -> psutil.Process | None:
        try:
            process = psutil.Process(self.pid)
            return process if self.run in process.cmdline() else None
        except psutil.Error:
            return None


def private(path: str, flags: int) -> int:
    """An `opener` for files that only their owner may read."""
    return os.open(path, flags, 0o600)
