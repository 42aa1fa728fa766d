"""`precedent review`. It loads the ledger only for a review that is recorded there."""

import os
import re
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import chdir
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from bot.cli.display import show_review
from bot.cli.options import (
    FailOn,
    Format,
    MemoryFile,
    ReviewOptions,
    Voice,
    Wait,
)
from bot.cli.terminal import PARTIAL, REFUSED, THRESHOLD_REACHED, Terminal, login_name
from bot.clock import Clock
from bot.diffs.read import read_limited
from bot.diffs.stored import load_diff
from bot.errors import PrecedentError, Refused
from bot.forges.links import repo_of_remote
from bot.kinds import rank
from bot.memory.drafts import clean_repo
from bot.memory.records import Memory
from bot.redact import redact
from bot.repos.clone import Clone, LocalChange
from bot.review.formats import github, gitlab, rdjson, sarif
from bot.review.formats.annotations import Reviewed, annotate
from bot.review.report import Report, Review, ReviewRequest
from bot.review.sources import Paste, read_change, read_file, read_paste
from bot.settings import Settings, load_settings, reveal

_LINK = re.compile(r"://|/.*[#!]\d+$|^[\w-]+(\.[\w-]+)+/.*/(pull|commit|compare|merge_requests)/")
_RANGE = re.compile(r"(?:\S*[^\s./])?\.\.\.?(?:[^\s./]\S*)?")
_STDIN = "standard input"
_RENDERERS = {
    "sarif": sarif.render,
    "rdjson": rdjson.render,
    "gitlab": gitlab.render,
    "github": github.render,
}


class ReportDocument:
    def __init__(self) -> None:
        self.reviews: list[Reviewed] = []
        self.memories: Mapping[str, Memory] = {}

    def render(self, format_: Format, warnings: list[str]) -> str:
        annotated = annotate(self.reviews, self.memories)
        annotated.summaries.extend(warnings)
        return _RENDERERS[format_](annotated)


def _unnumbered(label: str, request: ReviewRequest, **outcome: Any) -> Review:
    report = Report(memory="on" if request.use_memory else "off")
    return Review(number=0, request=request, label=label, created_at=Clock().now(), report=report, **outcome)


@dataclass(frozen=True, slots=True)
class Unusable:
    label: str
    reason: str

    def refusal(self, request: ReviewRequest) -> Review:
        return _unnumbered(self.label, request, status="refused", error=self.reason)

    def report(self, terminal: Terminal, request: ReviewRequest) -> Review:
        review = self.refusal(request)
        show_review(terminal, review, {})
        return review


Source = Paste | Unusable | str
"""A string is a link, which only the configured forges can judge."""


def origin_repo() -> str | None:
    clone = Clone.find()
    return repo_of_remote(clone.origin_url() or "") if clone else None


def read_from_git(label: str, change: Callable[[Clone], LocalChange]) -> Source:
    try:
        found = change(Clone.open())
        return read_change(found, f"{label} on {found.base[:7]}" if found.base and not found.sha else label)
    except PrecedentError as error:
        return Unusable(redact(label), str(error))


async def read_source(name: str) -> Source:
    if _LINK.search(name) and not os.path.lexists(name):
        return name
    if _RANGE.fullmatch(name) and not os.path.lexists(name):
        return read_from_git(name, lambda clone: clone.between(name))
    try:
        if name != "-":
            return await read_file(Path(name), name)
        if sys.stdin is None or sys.stdin.isatty():
            raise Refused("Nothing is piped in. Try `git diff | precedent review -`.")
        return await read_paste(read_limited(sys.stdin.buffer), _STDIN)
    except Refused as error:
        return Unusable(_STDIN if name == "-" else redact(name), str(error))


async def review(
    terminal: Terminal,
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="SOURCE...", help="A file, - for standard input, a link, BASE..HEAD or BASE...HEAD."
        ),
    ] = None,
    staged: Annotated[bool, Option("--staged", help="Review what is staged for the next commit.")] = False,
    repo: Annotated[str | None, Option(help="Whose memories apply. Default: this folder's origin.")] = None,
    voice: Voice = None,
    no_memory: Annotated[
        bool, Option("--no-memory", help="Use no memories, mutes or taught checks.")
    ] = False,
    show_memory: Annotated[
        bool, Option("--show-memory", help="List the memories that were recalled.")
    ] = False,
    memory_file: MemoryFile = None,
    memory_from: Annotated[
        str | None,
        Option(metavar="COMMIT", help="Read --memory-file from this commit, and ignore .env. For CI."),
    ] = None,
    fail_on: FailOn = None,
    allow_partial: Annotated[
        bool, Option("--allow-partial", help="Exit with 0, not 3, when some code was not read.")
    ] = False,
    wait: Wait = False,
    format_: Annotated[Format, Option("--format", help="Write a report for another tool.")] = "text",
) -> int:
    names, options = (
        sources or (),
        ReviewOptions(
            staged=staged,
            repo=repo,
            voice=voice,
            no_memory=no_memory,
            show_memory=show_memory,
            fail_on=fail_on,
            wait=wait,
            allow_partial=allow_partial,
            format=format_,
            memory_file=memory_file,
            memory_from=memory_from,
        ),
    )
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

    if not names and isinstance(staged := sources[0], Paste) and not load_diff(staged.content).files:
        model = settings.model if reveal(settings.groq_api_key) else None
        nothing = _unnumbered(staged.label, request, status="nothing_to_review", model=model)
        show_review(terminal, nothing, {})
        document.reviews.append(Reviewed(nothing))
        return 0

    from_file = None
    if options.memory_file:
        from_file = read_memory_file(terminal, options.memory_file, options.memory_from)
        if not any(isinstance(source, str) for source in sources):
            _warn_of_other_repos(terminal, from_file, repo)
            if not reveal(settings.groq_api_key):
                document.memories = {memory.id: memory for memory in from_file}
                return await _check_all(terminal, sources, request, options, settings, document)

    from bot.cli.recorded_review import review_all

    return await review_all(terminal, sources, request, options, settings, document, from_file)


async def _check_all(
    terminal: Terminal, sources: Sequence[Source], request: ReviewRequest, options: ReviewOptions,
    settings: Settings, document: ReportDocument,
) -> int:  # fmt: skip
    from bot.review.unrecorded import check

    done: list[Review] = []
    for source in sources:
        if done:
            terminal.say()
        if isinstance(source, Paste):
            diff, numbered = load_diff(source.content), sum(bool(review.number) for review in done)
            begun = replace(_unnumbered(source.label, request, sha=source.sha), number=numbered + 1)
            first = sum(len(review.findings) for review in done) + 1
            done.append(await check(begun, diff, document.memories, settings, first))
            show_review(terminal, done[-1], document.memories, options.show_memory, recorded=False)
            document.reviews.append(Reviewed(done[-1], diff.files))
        elif isinstance(source, Unusable):
            done.append(source.report(terminal, request))
            document.reviews.append(Reviewed(done[-1]))
    return exit_status(done, options)


def exit_status(done: Sequence[Review], options: ReviewOptions) -> int:
    statuses = {review.status for review in done}
    if "refused" in statuses:
        return REFUSED
    worst = max((rank(f.severity) for review in done for f in review.having("open")), default=-1)
    if options.fail_on and worst >= rank(options.fail_on):
        return THRESHOLD_REACHED
    return PARTIAL if "partial" in statuses and not options.allow_partial else 0


def read_memory_file(terminal: Terminal, file: Path, revision: str | None = None) -> list[Memory]:
    """With `revision`, the file as that commit has it."""
    from bot.learn import memory_files

    data = memory_files.on_disk(file) if revision is None else _committed(terminal, file, revision)
    found = memory_files.read(data, str(file), Clock().now())
    if data.strip() and not found:
        terminal.warn(f"{file} holds no memories, so none apply. Is it what `precedent memory export` wrote?")
    return found


def _committed(terminal: Terminal, file: Path, revision: str) -> bytes:
    from bot.learn import memory_files

    clone = Clone.open()
    # Links are not followed: the change under review could have made them.
    whole, tree = Path(os.path.normpath(Path.cwd() / file)), clone.tree(revision)
    if not whole.is_relative_to(clone.root):
        raise Refused(f"{file} is outside this clone, so no commit has it. Give its path from this folder.")
    path = whole.relative_to(clone.root).as_posix()
    if (data := memory_files.in_commit(tree, path)) is None:
        terminal.warn(f"Commit {tree.sha[:7]} has no file {path}, so this review uses no team memory.")
    return data or b""


def _warn_of_other_repos(terminal: Terminal, memories: Sequence[Memory], repo: str | None) -> None:
    """A fork or a renamed repository would otherwise lose its rules in silence."""
    named = {memory.scope.repo for memory in memories if memory.scope.repo}
    if repo and named and repo not in named:
        terminal.warn(
            f"The memory file has rules for {', '.join(sorted(named)[:3])}, and none for {repo}. "
            "If this is a fork, name the original with --repo."
        )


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
