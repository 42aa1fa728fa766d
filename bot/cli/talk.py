"""`ask` and `memory list`."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from textwrap import fill, indent
from typing import Annotated

from typer import Option

from bot.cli import install
from bot.cli.display import show_memory
from bot.cli.options import (
    IncludePrivate,
    Language,
    Repo,
    Type,
)
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.memory.filters import Filters, from_options
from bot.memory.json_export import memory_json
from bot.memory.markdown_export import group_name
from bot.memory.records import Memory
from bot.memory.words import count
from bot.operating import housekeeping
from bot.talk.questions import asking
from bot.talk.questions.answers import LONGEST_LIST, Answer, Overview, answer_heading, authors_line

_TEACH = 'Teach me with `precedent teach "the rule"`.'
_DATE = "A day or a span, such as 2026-03-01, 7d, 2w or March."
_SORTS = "newest, oldest, cited, recalled, rejected, hidden or unused."
_TOP = 10
"""How much of a ranking answers "which rules are cited most?"."""


async def ask(
    terminal: Terminal, question: str, repo: Repo = None, include_private: IncludePrivate = False
) -> None:
    if not question.strip():
        raise Refused('There is no question there. Try `precedent ask "what conventions have you learned?"`.')
    async with install.in_clone(terminal, repo, include_private) as caller:
        found = await asking.ask(caller, question, repo)
        # A listing needs no search, so the server is started only once it is missed.
        if found.degraded and caller.services.server:
            await housekeeping.index_changes(caller.services)
            found = await asking.ask(caller, question, repo)
        show_answer(terminal, found, include_private)
        if not (found.listing or found.degraded):
            await housekeeping.tidy_up(caller.services, degraded=False)


async def list_memories(
    terminal: Terminal,
    type_: Type = None,
    repo: Repo = None,
    only: Annotated[str | None, Option(metavar="OWNER/NAME", help="Only its own, or `team`.")] = None,
    path: Annotated[str | None, Option(help="What applies to this file or folder.")] = None,
    language: Language = None,
    area: Annotated[str | None, Option(help="An area of the overview, such as testing.")] = None,
    author: Annotated[str | None, Option(help="Who taught it: a name, a Slack id, or me.")] = None,
    since: Annotated[str | None, Option(metavar="DATE", help=_DATE)] = None,
    before: Annotated[str | None, Option(metavar="DATE", help=_DATE)] = None,
    pr: Annotated[str | None, Option(metavar="NUMBER", help="From this pull request.")] = None,
    ref: Annotated[str | None, Option(metavar="ID", help="Naming this incident or ticket.")] = None,
    sort: Annotated[str | None, Option(metavar="ORDER", help=_SORTS)] = None,
    active: Annotated[bool, Option("--active", help="Only the rules in force.")] = False,
    search: Annotated[str, Option(help="Only those with all of these words.")] = "",
    include_private: IncludePrivate = False,
) -> None:
    places = {"repo": repo, "only": only, "path": path, "language": language, "area": area}
    facts = {"type": type_, "author": author, "since": since, "before": before, "pr": pr, "ref": ref}
    options = places | facts | {"sort": sort}
    async with install.opened(terminal, include_private) as caller:
        filters = from_options(options, caller.now.date(), caller.actor.signature)
        found = await asking.browse(caller, replace(filters, search=search.strip(), active=active))
    by_id = sorted(found.memories, key=lambda memory: memory.number)
    for memory in by_id if found.grouped else found.memories:
        terminal.emit(memory_json(memory))
    about = f" ({found.narrowed})" if found.narrowed else ""
    hint = "" if found.memories or found.narrowed else f" {_TEACH}"
    terminal.say(f"{count(len(found.memories), 'memory', 'memories')}{about}.{hint}")
    _show_memories(terminal, found, found.in_order())


def show_answer(terminal: Terminal, found: Answer, include_private: bool = False) -> None:
    heading = answer_heading(found)
    listed = [memory_json(memory) for memory in found.memories]
    record = {"memories": listed, "total": len(listed), "degraded": found.degraded, "message": heading}
    terminal.emit(record | {"filters": found.filters.options()})
    terminal.say(
        heading if found.memories or found.degraded or found.pulls is not None else f"{heading} {_TEACH}"
    )
    shown = found.in_order()[: _TOP if found.filters.order else LONGEST_LIST]
    if found.overview:
        _show_overview(terminal, found, found.overview)
        example = _command(found.overview.repos[0].areas[0].filters, include_private)
        terminal.say(f"\nOne area:   {example}\nEverything: {_command(found.filters, include_private)}")
        return
    _show_memories(terminal, found, shown)
    if len(shown) < len(listed):
        terminal.say(f"\nThese are the first {len(shown)}. All: {_command(found.filters, include_private)}")


def _command(filters: Filters, include_private: bool) -> str:
    options = [part for key, value in filters.options().items() for part in (f"--{key}", value)]
    flags = ["--active"] * filters.active + ["--include-private"] * include_private
    return shlex.join(["precedent", "memory", "list", *flags, *options])


def _show_memories(terminal: Terminal, found: Answer, memories: Sequence[Memory]) -> None:
    group = None
    for memory in memories:
        if found.grouped and group != group_name(memory):
            group = group_name(memory)
            terminal.say(f"\n{group}", underline=True)
        show_memory(terminal, memory)
        for line in filter(None, [found.reason(memory), found.use_words(memory)]):
            terminal.say(indent(line, "    "))


def _show_overview(terminal: Terminal, found: Answer, overview: Overview) -> None:
    terminal.say()
    for repo in overview.repos:
        terminal.say(f"{repo.name}: {repo.size:,}", bold=True)
        areas = ", ".join(f"{area.name}\xa0{area.size:,}" for area in repo.areas)
        terminal.say(indent(fill(areas, 96, break_on_hyphens=False), "    ").replace("\xa0", " "))
    terminal.say(f"\n{authors_line(overview)}.")
    if overview.most_cited:
        terminal.say("\nMost cited", underline=True)
        _show_memories(terminal, replace(found, listing=False), overview.most_cited)
