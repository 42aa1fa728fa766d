"""Build a diff from a forge's list of files, in which any patch may be missing."""

from collections.abc import Iterable
from typing import Any

from bot.diffs.draft import DraftFile
from bot.diffs.fences import TextBlock
from bot.diffs.parse import parse
from bot.diffs.paste import split_lines
from bot.diffs.read import check_size, read_files
from bot.diffs.types import Diff
from bot.errors import PrecedentError, Refused
from bot.forges.api import Api
from bot.redact import redact


def no_changes(label: str) -> Refused:
    return Refused(f"{label} changes no files, so there is nothing to review. Check the link.")


async def commits_of(api: Api, pull_path: str, query: str = "") -> list[dict[str, Any]]:
    """A review can do without them, so it neither waits nor fails."""
    try:
        return await api.first_page(
            api.sized(f"{pull_path}/commits{query}", 100), "the commits", patient=False
        )
    except PrecedentError:
        return []


def commit_messages(messages: Iterable[str]) -> tuple[str, ...]:
    # Cut after redacting, since half a credential is no longer recognised.
    return tuple(redact(text).strip()[:4000] for text in list(messages)[-100:] if text.strip())


class Listing:
    def __init__(self, forge: str, label: str) -> None:
        self.files: list[DraftFile] = []
        self._forge = forge
        self._label = label
        self._size = 0
        self._lines = 0

    def add(self, file: DraftFile, patch: str) -> None:
        self.files.append(file)
        data = patch.encode(errors="replace")
        self._size += len(data)
        self._lines += patch.count("\n") + 1
        check_size(self._size, self._lines)
        for part in parse([TextBlock(split_lines(data.decode()))], pasted=False).files:
            file.hunks += part.hunks
            file.binary |= part.binary
            file.unreadable = part.unreadable
        if patch and not file.hunks:
            self.left_out(file)

    def left_out(self, file: DraftFile) -> None:
        file.expects_hunks = True
        file.unreadable = f"{self._forge} left out its changes, as too large; send its diff as a file"

    def cut_short(self, missing: int | None) -> None:
        """The forge never names the files past its cap, so one entry with no path stands for them."""
        count = f"{missing:,} more" if missing else "any more"
        reason = f"{self._forge} lists only {len(self.files):,} files, not {count}; send the rest as a diff"
        self.files.append(DraftFile(unreadable=reason))

    def diff(self) -> Diff:
        if not self.files:
            raise no_changes(self._label)
        return read_files(self.files)
