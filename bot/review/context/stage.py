"""Adding what the repository knows to a review. Without the repository, the diff is reviewed alone."""

import asyncio
from collections.abc import Awaitable, Callable

from bot.repos.git import RepositoryUnavailable
from bot.repos.new_side import new_texts
from bot.repos.tree import Tree
from bot.review.context.gather import gather_context
from bot.review.work import Work

FindTree = Callable[[Work], Awaitable[Tree | None]]


async def add_context(work: Work, find_tree: FindTree, *, for_model: bool) -> None:
    files = work.readable
    diffs = [each.file for each in files]
    try:
        if not files or (tree := await find_tree(work)) is None:
            return
        if for_model:
            for each, found in zip(files, await asyncio.to_thread(gather_context, diffs, tree), strict=True):
                each.source, each.context = found.text, found.hunks
        else:
            for each, text in zip(files, await asyncio.to_thread(new_texts, diffs, tree), strict=True):
                each.source = text
    except RepositoryUnavailable as error:
        work.diff_alone = error.reason
