"""The record of an embedded server, which every process that shares it reads."""

import json
import os
import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil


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
