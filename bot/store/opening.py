"""Opening the SQLite ledger of a data folder, without taking a lost ledger for a new install."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.errors import Unavailable
from bot.store.ledger import Ledger, sqlite_url

_MARKER = "ledger.created"
# Releases before the marker left only these behind.
_TRACES = (_MARKER, "queue.db", "search", "replays")
_SIDE_FILES = ("-wal", "-shm", "-journal")


def open_sqlite(path: Path) -> Ledger:
    """A missing file is a new install. An empty one is too, but only in a folder with no sign of use."""
    if not path.exists():
        with draft_beside(path) as draft, _locked(path):
            if not path.exists():
                Ledger(sqlite_url(draft)).close()
                # SQLite would replay the log of a ledger that was moved away into the new one.
                _set_aside(path)
                draft.rename(path)
    used = any(path.with_name(name).exists() for name in _TRACES)
    ledger = Ledger(sqlite_url(path), create=not used)
    if not (marker := path.with_name(_MARKER)).exists():
        with suppress(OSError):
            marker.touch(0o600)
    return ledger


def replace_damaged(path: Path, draft: Path) -> Path:
    """Put `draft` in the place of a damaged ledger, and return where that is now kept."""
    with _locked(path):
        kept = _set_aside(path)
        draft.rename(path)
    return kept


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """A private file in which to build a ledger, so that `path` never holds half of one."""
    try:
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as folder:
            draft = Path(folder) / path.name
            # SQLite gives its side files the mode of the database.
            draft.touch(0o600)
            yield draft
    except OSError as error:
        raise Unavailable(
            f"{path} cannot be written ({error.strerror}). Check the disk and PRECEDENT_HOME."
        ) from error


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    from filelock import FileLock

    with FileLock(path.with_name("ledger.lock"), mode=0o600):
        yield


def _set_aside(path: Path) -> Path:
    number = 1
    while any(path.parent.glob(f"damaged-{number}.db*")):
        number += 1
    kept = path.with_name(f"damaged-{number}.db")
    for suffix in (*_SIDE_FILES, ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{kept}{suffix}")
    return kept
