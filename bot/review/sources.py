"""Turning a paste or a file into what the ledger keeps of it."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from bot.diffs.read import read_diff, read_limited
from bot.diffs.stored import dump_diff
from bot.errors import Refused
from bot.redact import redact
from bot.repos.clone import LocalChange


@dataclass(frozen=True, slots=True)
class Paste:
    label: str
    content: str
    """The parsed and redacted diff, in its stored form."""
    sha: str | None = None


async def read_paste(content: bytes | str, label: str) -> Paste:
    """`label` is what people will call it. If it is a file's name, it hints at a snippet's language."""
    label = redact(label.encode(errors="replace").decode())
    return Paste(label, await asyncio.to_thread(lambda: dump_diff(read_diff(content, name=label))))


async def read_file(path: Path, label: str) -> Paste:
    try:
        with path.open("rb") as stream:
            content = read_limited(stream)
    except OSError as error:
        raise Refused(
            f"This cannot be read ({error.strerror}). Give a diff file, `-` or a pull request link."
        ) from None
    return await read_paste(content, label)


def read_change(change: LocalChange, label: str) -> Paste:
    """A change that git made from the user's clone."""
    return Paste(redact(label), dump_diff(change.read()), change.sha)
