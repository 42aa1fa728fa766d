"""`precedent review`. The ledger is loaded only if there is something to review."""

from collections.abc import Sequence

from bot.cli.checkout import origin_repo
from bot.cli.options import ReviewOptions
from bot.cli.sources import Unusable, read_from_git, read_source
from bot.cli.terminal import REFUSED, Terminal, login_name
from bot.errors import Refused
from bot.memory.drafts import clean_repo
from bot.repos.clone import Clone
from bot.review.report import ReviewRequest
from bot.settings import load_settings


async def review_sources(terminal: Terminal, names: Sequence[str], options: ReviewOptions) -> int:
    if not (names or options.staged):
        raise Refused("Name what to review: a diff file, `-`, a link, BASE..HEAD or --staged.")
    voice, repo = options.voice or load_settings().voice, clean_repo(options.repo) or origin_repo()
    request = ReviewRequest(login_name(), voice, repo, not options.no_memory)
    sources = [read_from_git("staged changes", Clone.staged)] if options.staged else []
    sources += [await read_source(name) for name in names]
    unusable = [source for source in sources if isinstance(source, Unusable)]
    if len(unusable) == len(sources):
        for source in unusable:
            source.report(terminal, request)
        return REFUSED

    from bot.cli.reviews import review_all

    return await review_all(terminal, sources, request, options)
