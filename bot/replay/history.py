"""The changes to replay: a git repository's commits, a folder of diffs, or links."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bot.diffs.read import read_diff
from bot.diffs.stored import dump_diff
from bot.errors import Refused
from bot.forges.client import Forges
from bot.redact import redact
from bot.repos.clone import Clone
from bot.review.sources import Paste, read_file


@dataclass(slots=True)
class PastChanges:
    changes: list[Paste] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)


async def gather(sources: Sequence[str], forges: Forges, *, last: int, merges: bool) -> PastChanges:
    history = PastChanges()
    for source in sources:
        path = Path(source)
        if (path / ".git").exists():
            clone = Clone.open(path)
            for sha in clone.history(last, merges_only=merges):
                try:
                    diff = read_diff(clone.committed(sha).diff, pasted=False)
                    history.changes.append(Paste(sha[:10], dump_diff(diff)))
                except Refused as error:
                    history.left_out[sha[:10]] = str(error)
        elif path.exists():
            for file in _in_order(path) if path.is_dir() else [path]:
                try:
                    history.changes.append(await read_file(file, file.name))
                except Refused as error:
                    history.left_out[file.name] = str(error)
        elif "://" in source or forges.find_links(source):
            link = forges.parse_link(source)
            history.changes.append(Paste(link.label, dump_diff((await forges.fetch(link)).diff)))
        else:
            raise Refused(
                f"{redact(source)} does not exist. Give a git repository, "
                "a folder of diffs or pull request links."
            )
    if not history.changes:
        raise Refused(
            "There is no change to replay there. "
            "Give a git repository with commits, a folder of diffs or links."
        )
    return history


def _in_order(folder: Path) -> Iterator[Path]:
    def natural(file: Path) -> list[str]:
        return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", file.name)]

    return (
        file
        for file in sorted(folder.iterdir(), key=natural)
        if file.is_file() and not file.name.startswith(".")
    )
