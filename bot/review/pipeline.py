"""A review from start to end."""

import asyncio
from dataclasses import replace

from bot.forges.types import Change
from bot.review.annotating import check_fixes, note_waivers
from bot.review.checking import run_checks
from bot.review.context.stage import FindTree, add_context
from bot.review.evidence import with_evidence
from bot.review.followup import Followup
from bot.review.identity import merge_duplicates
from bot.review.loading import load
from bot.review.model_pass.cache import ReplyCache
from bot.review.model_pass.scheduler import Progress, ask_model
from bot.review.mutes import set_aside
from bot.review.preparing import recall, work_on
from bot.review.report import Review
from bot.review.saving import save
from bot.services import Services


async def run_pipeline(services: Services, review: Review, find_tree: FindTree, progress: Progress) -> Review:
    """Do a queued review, or more of a partial one. Safe to repeat."""
    settings, model = services.settings, services.model
    work = await load(services, review)
    await add_context(work, find_tree, for_model=bool(model and settings.context))
    await asyncio.gather(recall(work, services.recaller), asyncio.to_thread(run_checks, work))
    followup = Followup(services, work)
    await followup.begin(find_tree)
    if model:
        cache = ReplyCache(work, services.ledger, services.clock)
        unread = await cache.reuse()
        followup.note_replayed()
        async for reply in ask_model(work, unread, model, services.clock, progress):
            await cache.add(with_evidence(reply))  # No invented evidence.
    await asyncio.to_thread(check_fixes, work)
    await asyncio.to_thread(note_waivers, work)
    await asyncio.to_thread(merge_duplicates, work)
    followed = await followup.finish()  # Fixed means fixed.
    # A serious finding is never muted.
    await asyncio.to_thread(set_aside, work, settings.min_confidence, followed.carried)
    return await services.ledger.write(save, work, followed)  # Memory is visible, and so is unread code.


async def follow_up(services: Services, review: Review, change: Change, find_tree: FindTree) -> None:
    """Only the part of a review that closes findings, on a later version of its change."""
    later, diff = (
        replace(review, sha=change.sha, title=change.title),
        replace(change.diff, messages=change.messages),
    )
    model = services.model.name if services.model else None
    work = work_on(later, diff, change.description, await services.catalog.memories(), model, 0)
    await add_context(work, find_tree, for_model=False)
    await asyncio.to_thread(run_checks, work)
    await asyncio.to_thread(merge_duplicates, work)
    followup = Followup(services, work)
    await followup.begin(find_tree, diff)
    followed = await followup.finish()
    await services.ledger.write(lambda db: followed.store(db, redraw=True))
