"""A review from start to end."""

import asyncio

from bot.review.annotating import check_fixes, note_waivers
from bot.review.checking import run_checks
from bot.review.context.stage import FindTree, add_context
from bot.review.evidence import with_evidence
from bot.review.identity import merge_duplicates
from bot.review.loading import load, recall
from bot.review.model_pass.cache import ReplyCache
from bot.review.model_pass.scheduler import Progress, ask_model
from bot.review.mutes import set_aside
from bot.review.report import Review
from bot.review.saving import save
from bot.services import Services


async def run_pipeline(services: Services, review: Review, find_tree: FindTree, progress: Progress) -> Review:
    """Do a queued review, or more of a partial one. Safe to repeat."""
    settings, model = services.settings, services.model
    work = await load(services, review)
    await add_context(work, find_tree, for_model=bool(model and settings.context))
    await asyncio.gather(recall(work, services.recaller), asyncio.to_thread(run_checks, work))
    if model:
        cache = ReplyCache(work, services.ledger, services.clock)
        async for reply in ask_model(work, await cache.reuse(), model, services.clock, progress):
            await cache.add(with_evidence(reply))  # No invented evidence.
    await asyncio.to_thread(check_fixes, work)
    await asyncio.to_thread(note_waivers, work)
    await asyncio.to_thread(merge_duplicates, work)
    await asyncio.to_thread(set_aside, work, settings.min_confidence)  # A serious finding is never muted.
    return await services.ledger.write(save, work)  # Memory is visible, and so is unread code.
