"""Giving each file its best memories."""

from bot.memory.search.recall import Recaller
from bot.review.work import Work


async def recall(work: Work, recaller: Recaller) -> None:
    request, files = work.review.request, work.readable
    if request.use_memory:
        work.recall = await recaller.recall([each.file for each in files], request.repo, request.conversation)
        for each, memories in zip(files, work.recall.by_file, strict=True):
            each.recalled = memories
