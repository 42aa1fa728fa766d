"""Adding what the repository knows to a review. Without the repository, the diff is reviewed alone."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from bot.errors import Refused
from bot.repos.attributes import generated_before
from bot.repos.clone import Clone
from bot.repos.git import RepositoryUnavailable
from bot.repos.new_side import new_texts
from bot.repos.tree import Tree
from bot.review.context.gather import gather_context
from bot.review.work import Work

FindTree = Callable[[Work], Awaitable[Tree | None]]


async def in_clone(clone: Clone | None, work: Work) -> Tree | None:
    """The repository as the change leaves it, if the person's own clone holds that."""
    if clone and work.review.sha:
        with suppress(Refused):
            return await asyncio.to_thread(clone.tree, work.review.sha)
    if clone and not work.review.link:
        return await asyncio.to_thread(clone.tree_holding, [each.file for each in work.readable])
    return None


async def add_context(work: Work, find_tree: FindTree, *, for_model: bool) -> None:
    try:
        if not work.readable or (tree := await find_tree(work)) is None:
            return
        changed = [each.file for each in work.files if not each.is_prose]
        generated = await asyncio.to_thread(generated_before, changed, tree)
        for each in work.readable:
            if each.file.path in generated:
                each.file = replace(each.file, skipped="generated code")
        files = work.readable
        diffs = [each.file for each in files]
        if for_model:
            for each, found in zip(files, await asyncio.to_thread(gather_context, diffs, tree), strict=True):
                each.source, each.context = found.text, found.hunks
        else:
            for each, text in zip(files, await asyncio.to_thread(new_texts, diffs, tree), strict=True):
                each.source = text
    except RepositoryUnavailable as error:
        work.diff_alone = error.reason
