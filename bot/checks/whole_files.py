"""Runs checks over many whole files, on several cores when there are enough of them."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from bot.checks.builtin import builtin_lines
from bot.checks.taught import matches_in_text
from bot.checks.types import Check
from bot.diffs.paste import split_lines
from bot.errors import Unavailable
from bot.text import decode

AnyCheck = Check | str
"""A team's own check, or the id of a built-in one."""
Hits = tuple[str, dict[str, list[int]] | None]
"""A path, and the lines that each check matches there. None if the file is not text."""

_WORTH_PROCESSES = 400
_FILES_PER_TASK = 50
_MOST_PROCESSES = 4


@dataclass(frozen=True, slots=True)
class WholeFile:
    path: str
    language: str
    data: bytes
    keys: Sequence[str]
    """The checks to run on it."""


def run_on_files(checks: Mapping[str, AnyCheck], files: Iterable[WholeFile], total: int) -> Iterator[Hits]:
    processes = min(os.cpu_count() or 1, _MOST_PROCESSES)
    if total < _WORTH_PROCESSES or processes == 1:
        yield from (_hits(checks, file) for file in files)
        return
    # The parser holds the interpreter's lock, so threads would gain nothing and stall a server.
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _end_with_parent)
    waiting: deque[Future[list[Hits]]] = deque()
    remaining = iter(files)
    try:
        while batch := list(islice(remaining, _FILES_PER_TASK)):
            waiting.append(pool.submit(_run_batch, checks, batch))
            if len(waiting) > 8 * processes:
                yield from waiting.popleft().result()
        for task in waiting:
            yield from task.result()
    except BrokenProcessPool:
        raise Unavailable(
            "A process that ran the checks died, perhaps for lack of memory. Try again."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def _run_batch(checks: Mapping[str, AnyCheck], files: Sequence[WholeFile]) -> list[Hits]:
    return [_hits(checks, file) for file in files]


def _hits(checks: Mapping[str, AnyCheck], file: WholeFile) -> Hits:
    own = {key: check for key in file.keys if isinstance(check := checks[key], Check)}
    built_in = {key: rule for key in file.keys if isinstance(rule := checks[key], str)}
    with suppress(RecursionError):
        if "\0" in (text := decode(file.data)):
            return file.path, None
        text = "\n".join(split_lines(text)) if "\r" in text else text
        found = matches_in_text(own, file.path, file.language, text) if own else {}
        lines = builtin_lines(set(built_in.values()), file.path, file.language, text) if built_in else {}
        return file.path, found | {key: lines[rule] for key, rule in built_in.items() if rule in lines}
    return file.path, None
