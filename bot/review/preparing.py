"""Laying out a change for review: its files, and the memories that each is checked against."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace

from bot.diffs.types import Diff, FileDiff, Hunk, Line
from bot.memory.records import Memory
from bot.memory.search.recall import Recaller
from bot.review.model_pass.rules import SHORTEST_RULE, allot
from bot.review.prose import add_prose
from bot.review.report import Review
from bot.review.work import FileWork, Work

_DELETED_LINES = 60


def work_on(
    review: Review, diff: Diff, description: str | None, known: Mapping[str, Memory], model: str | None,
    rule_tokens: int,
) -> Work:  # fmt: skip
    files = [
        _deleted(file, bool(model)) if file.change == "deleted" else FileWork(file) for file in diff.files
    ]
    repo, conversation = review.request.repo, review.request.conversation
    covering = {key: m for key, m in known.items() if m.scope.covers_review(repo, conversation)}
    work = Work(review, description, diff.messages, files, covering, model, rule_tokens)
    add_prose(work)
    return work


async def recall(work: Work, recaller: Recaller) -> None:
    """Give each file the memories that it is to be checked against."""
    request, files, prose = work.review.request, work.readable, [each for each in work.files if each.is_prose]
    if not request.use_memory:
        return
    work.recall = await recaller.recall(
        [each.file for each in files],
        request.repo,
        request.conversation,
        [line.text for each in prose for line in each.lines],
        most=work.rule_tokens // SHORTEST_RULE,
    )
    for each, ranked in zip([*files, *prose], [*work.recall.by_file, work.recall.for_prose], strict=False):
        each.recalled = ranked
    await asyncio.to_thread(allot, work, [*files, *prose])


def _deleted(file: FileDiff, has_model: bool) -> FileWork:
    """Only a model can judge a removal. Of a large file it gets the lines that open its outer blocks."""
    if file.skipped or not has_model:
        return FileWork(replace(file, skipped=file.skipped or "deleted"))
    lines = [line for line in file.lines() if any(map(str.isalpha, line.text))]
    if len(lines) <= _DELETED_LINES:
        return FileWork(file)

    def prominence(at: int) -> tuple[bool, int]:
        opens_a_block = at + 1 < len(lines) and _depth(lines[at + 1]) > _depth(lines[at])
        return not opens_a_block, _depth(lines[at])

    kept = sorted(sorted(range(len(lines)), key=prominence)[:_DELETED_LINES])
    each = FileWork(
        replace(file, hunks=(Hunk(tuple(lines[at] for at in kept), "an outline of the deleted file"),))
    )
    each.brief = "deleted and large, so only its outline was read"
    return each


def _depth(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip())
