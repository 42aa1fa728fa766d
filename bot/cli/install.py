"""Opening the person's own install for one command, or a file of memories in its place."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from bot.caller import Caller, operator
from bot.cli.terminal import Terminal, login_name
from bot.clock import Clock
from bot.errors import Refused
from bot.repos.clone import Clone
from bot.services import open_services
from bot.settings import Settings, load_settings


def seeds() -> Path:
    """Inside the package when installed, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return next(folder for folder in (package / "seeds", package.parent / "seeds") if folder.is_dir())


_LARGEST_FILE = 50 * 2**20


@asynccontextmanager
async def opened(
    terminal: Terminal, include_private: bool = False, *, words_alone: bool = False
) -> AsyncIterator[Caller]:
    async with open_services(load_settings(), Clock(), terminal.note, words_alone=words_alone) as services:
        yield operator(services, login_name(), include_private=include_private)


@asynccontextmanager
async def from_file(
    terminal: Terminal, file: Path, revision: str | None = None, settings: Settings | None = None
) -> AsyncIterator[Caller]:
    """With `revision`, the file as that commit has it."""
    from bot.learn import memory_files

    data = _committed(terminal, file, revision) if revision is not None else _on_disk(file)
    if len(data) > _LARGEST_FILE:
        raise Refused(
            f"{file} is over {_LARGEST_FILE // 2**20} MB. Export one repository, with --for-commit."
        )
    entries = memory_files.read_entries(data, str(file))
    if data.strip() and not entries:
        terminal.warn(f"{file} holds no memories, so none apply. Is it what `precedent memory export` wrote?")
    async with memory_files.open_with(
        entries, settings or load_settings(), Clock(), terminal.note
    ) as services:
        yield operator(services, login_name())


def _on_disk(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise Refused(
            f"{file} cannot be read ({error.strerror}). Write it with `precedent memory export --for-commit`."
        ) from None


def _committed(terminal: Terminal, file: Path, revision: str) -> bytes:
    clone = Clone.open()
    # Links are not followed: the change under review could have made them.
    whole, tree = Path(os.path.normpath(Path.cwd() / file)), clone.tree(revision)
    if not whole.is_relative_to(clone.root):
        raise Refused(f"{file} is outside this clone, so no commit has it. Give its path from this folder.")
    path = whole.relative_to(clone.root).as_posix()
    if path not in tree.paths():
        terminal.warn(f"Commit {tree.sha[:7]} has no file {path}, so this review uses no team memory.")
        return b""
    return dict(tree.read_raw([path], 2 * _LARGEST_FILE)).get(path, bytes(_LARGEST_FILE + 1))
