"""Structured logs: one JSON object a line, with credentials removed."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import TextIO

_fields: ContextVar[tuple[tuple[str, str], ...]] = ContextVar("log_fields", default=())


@contextmanager
def tagged(**fields: str) -> Iterator[None]:
    """Add fields, such as the review's id, to every line logged inside."""
    token = _fields.set((*_fields.get(), *fields.items()))
    try:
        yield
    finally:
        _fields.reset(token)


class _JsonLines(logging.Formatter):
    def __init__(self, redact: Callable[[str], str]) -> None:
        super().__init__()
        self._redact = redact

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": self._redact(record.getMessage()),
            **dict(_fields.get()),
        }
        if record.exc_info:
            line["error"] = self._redact(self.formatException(record.exc_info))
        return json.dumps(line)


def configure(level: str, redact: Callable[[str], str], stream: TextIO) -> None:
    handler = logging.StreamHandler(stream)
    handler.setFormatter(_JsonLines(redact))
    # Libraries stay at warning whatever the level: below that they log whole payloads.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("bot").setLevel(level.upper())
