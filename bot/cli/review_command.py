"""`precedent review`. The ledger is loaded only if there is something to review."""

from collections.abc import Sequence

from bot.cli.checkout import origin_repo
from bot.cli.sources import Unusable, read_source
from bot.cli.terminal import REFUSED, Terminal, login_name
from bot.kinds import Severity, Voice
from bot.memory.drafts import clean_repo
from bot.review.report import ReviewRequest
from bot.settings import load_settings


async def review_sources(
    terminal: Terminal, names: Sequence[str], repo: str | None, voice: Voice | None, use_memory: bool,
    fail_on: Severity | None, wait: bool,
) -> int:  # fmt: skip
    request = ReviewRequest(
        login_name(), voice or load_settings().voice, clean_repo(repo) or origin_repo(), use_memory
    )
    sources = [await read_source(name) for name in names]
    unusable = [source for source in sources if isinstance(source, Unusable)]
    if len(unusable) == len(sources):
        for source in unusable:
            source.report(terminal, request)
        return REFUSED

    from bot.cli.reviews import review_all

    return await review_all(terminal, sources, request, fail_on, wait)
