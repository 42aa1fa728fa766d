"""Reading a repository's past review comments from its forge, a page at a time."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from bot.errors import Refused, Unavailable
from bot.forges.forge import Forge
from bot.forges.links import forges_for
from bot.memory.mining import history
from bot.memory.mining.history import CommentHistory
from bot.services import Services

Report = Callable[[str], Awaitable[None]]

_KNOCK_SECONDS = 5
_MOST_PAGES = 100


async def unreported(_: str) -> None:
    """For work that nobody is watching."""


@dataclass(slots=True)
class PastComments:
    """With `dry_run`, changes are made to a copy, and the ledger stays as it is."""

    services: Services
    repo: str
    dry_run: bool = False
    history: CommentHistory = field(default_factory=CommentHistory)

    async def change(self, how: Callable[[CommentHistory], None]) -> None:
        if self.dry_run:
            how(self.history)
        else:
            self.history = await self.services.ledger.write(history.change, self.repo, how)

    async def read(self, forge_name: str | None, wanted: int, report: Report, *, only_new: bool) -> None:
        """Each page is kept as it comes, so a run that fails here is carried on by the next."""
        self.history = await self.services.ledger.read(history.load, self.repo)
        forge = await self._forge(forge_name)
        for _ in range(_MOST_PAGES):
            reading = self.history.unfinished
            await report(f"Reading review comments: {reading.read if reading else 0:,} so far.")
            try:
                page = await forge.review_comments(self.repo, reading.cursor if reading else None)
            except Refused:
                # The place may be what the forge refuses, so the next run starts from the top.
                if reading:
                    await self.change(_start_over)
                raise
            await self.change(partial(CommentHistory.add_page, page=page, wanted=wanted, only_new=only_new))
            if not self.history.unfinished:
                return
        await self.change(_start_over)

    async def _forge(self, name: str | None) -> Forge:
        forges = self.services.forges
        able = [forges[each] for each in ([name] if name else forges_for(self.repo))]
        able = [forge for forge in able if forge.api.is_set_up] or able[:1]
        if not able:
            raise Refused(f"{self.repo} is not the name of a repository on a forge. Write it as owner/name.")
        for forge in able:
            await _knock(forge)
        return able[0] if len(able) == 1 else forges[(await forges.locate(self.repo)).forge]


def _start_over(comments: CommentHistory) -> None:
    comments.unfinished = None


async def _knock(forge: Forge) -> None:
    """One try, so that working offline does not wait through the retries. Being turned away is an answer."""
    try:
        with suppress(Refused):
            await asyncio.wait_for(forge.check_token(), _KNOCK_SECONDS)
    except TimeoutError:
        raise Unavailable(f"{forge.api.service.name} did not answer. Try again later.") from None
