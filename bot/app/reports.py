"""What a report format needs beside a review."""

from contextlib import suppress

from bot.app.caller import Caller
from bot.diffs.stored import load_diff
from bot.errors import Refused
from bot.review import records
from bot.review.formats.annotations import Reviewed
from bot.review.report import Review


async def with_diff(caller: Caller, review: Review) -> Reviewed:
    """The formats know only the new file, so a removed line or an unread file is placed by the diff."""
    if review.status == "partial" or any(finding.side == "old" for finding in review.having("open")):
        with suppress(Refused):
            stored = await caller.services.ledger.read(records.stored_diff, review.number)
            return Reviewed(review, load_diff(stored.content).files)
    return Reviewed(review)
