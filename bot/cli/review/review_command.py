"""`precedent review`. The ledger is loaded only if there is something to review."""

import tempfile
from collections.abc import Sequence
from contextlib import chdir

from bot.cli.checkout import origin_repo
from bot.cli.options import ReviewOptions
from bot.cli.review.documents import ReportDocument
from bot.cli.review.sources import Unusable, read_from_git, read_source
from bot.cli.terminal import REFUSED, Terminal, login_name
from bot.errors import PrecedentError, Refused
from bot.memory.drafts import clean_repo
from bot.repos.clone import Clone
from bot.review.formats.annotations import Reviewed
from bot.review.report import ReviewRequest
from bot.settings import Settings, load_settings


async def review_sources(terminal: Terminal, names: Sequence[str], options: ReviewOptions) -> int:
    document = ReportDocument()
    if options.format == "text":
        return await _review(terminal, names, options, document)
    if terminal.as_json:
        raise Refused(f"The output is JSON Lines or {options.format}, not both. Leave out --json.")
    terminal.keep_stdout_clear = True
    try:
        return await _review(terminal, names, options, document)
    except BaseException as error:
        # A job that goes on to upload the report must find one, and one that is not clean.
        reason = str(error) if isinstance(error, PrecedentError) else "Precedent stopped early. Run it again."
        failure = Unusable("the change", reason).refusal(ReviewRequest(login_name(), "pragmatic"))
        document.reviews.append(Reviewed(failure))
        raise
    finally:
        terminal.write(document.render(options.format, terminal.warnings))


async def _review(
    terminal: Terminal, names: Sequence[str], options: ReviewOptions, document: ReportDocument
) -> int:
    _check(names, options)
    settings = load_settings() if options.memory_from is None else _settings_without_env_file()
    repo = clean_repo(options.repo) or origin_repo()
    request = ReviewRequest(login_name(), options.voice or settings.voice, repo, not options.no_memory)
    sources = [read_from_git("staged changes", Clone.staged)] if options.staged else []
    sources += [await read_source(name) for name in names]
    unusable = [source for source in sources if isinstance(source, Unusable)]
    if len(unusable) == len(sources):
        document.reviews += [Reviewed(source.report(terminal, request)) for source in unusable]
        return REFUSED

    from bot.cli.review.reviews import review_all

    return await review_all(terminal, sources, request, options, settings, document)


def _check(names: Sequence[str], options: ReviewOptions) -> None:
    if not (names or options.staged):
        raise Refused("Name what to review: a diff file, `-`, a link, BASE..HEAD or --staged.")
    if options.memory_from is not None and not options.memory_file:
        raise Refused(
            "--memory-from says which commit to read a file from. Name the file with --memory-file."
        )
    if options.memory_file and options.no_memory:
        raise Refused("--memory-file and --no-memory contradict each other. Leave one out.")


def _settings_without_env_file() -> Settings:
    """The checkout is the change under review, and its `.env` could send the model's key elsewhere."""
    with tempfile.TemporaryDirectory() as empty, chdir(empty):
        return load_settings()
