"""`audit`, `digest` and `stats`."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from datetime import UTC, datetime, time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bot.cli import install
from bot.cli.display import show_memory
from bot.cli.options import IncludePrivate, Repo, Tokens
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.forges.links import repo_of_remote
from bot.memory.drafts import clean_repo
from bot.memory.json_export import memory_json
from bot.memory.merging import obstacle
from bot.memory.periods import parse_day
from bot.memory.words import count, day, tag
from bot.operating import housekeeping
from bot.repos.clone import Clone
from bot.upkeep.audit import audits
from bot.upkeep.audit.audits import AuditReport, Reading
from bot.upkeep.audit.sources import Codebase, plain_folder
from bot.upkeep.digest import digests
from bot.upkeep.digest.gathering import Item
from bot.upkeep.digest.relations import differences
from bot.upkeep.stats import statistics
from bot.upkeep.worth import Worth, report

_SHOWN = 10


async def stats(
    terminal: Terminal,
    repo: Repo = None,
    since: Annotated[str | None, Option(metavar="DATE", help="Such as 2027-03-01, 7d or March.")] = None,
    everything: Annotated[bool, Option("--all", help="List everything, and add the tables.")] = False,
    include_private: IncludePrivate = False,
) -> None:
    async with install.opened(terminal, include_private) as caller:
        start = datetime.combine(parse_day(since, caller.now.date()), time.min, UTC) if since else None
        worth, figures = await report(caller, repo, start), await statistics(caller, repo, start)
    terminal.emit(figures.as_json() | worth.as_json())
    terminal.say(f"{repo or 'All repositories'}, {f'since {day(start)}' if start else 'all time'}", dim=True)
    _show_worth(terminal, worth, None if everything else _SHOWN)
    terminal.say("\n" + "\n\n".join([figures.summary(), *(figures.tables() if everything else ())]))
    if figures.reviews and not everything:
        terminal.say("Add --all for the whole lists, and for tables by week, kind and confidence.", dim=True)


def _show_worth(terminal: Terminal, worth: Worth, most: int | None) -> None:
    terminal.say(f"\n{worth.fixed_words}", bold=True)
    for each in worth.serious[:most]:
        finding = each.finding
        terminal.say(f"  {finding.severity.capitalize()}: {finding.message}")
        parts = (finding.id, finding.where, f"fixed {day(each.at)}", each.url or each.change)
        terminal.say(f"      {' · '.join(parts)}", dim=True)
    terminal.say(f"\n{worth.catch_words}", bold=True)
    for catch in worth.catches[:most]:
        terminal.say(f"  {tag(catch.rule)}: {catch.rule.text}")
        terminal.say(f"      {catch.words}", dim=True)
    terminal.say(f"\n{worth.cost_words}", bold=True)
    for line in worth.cost_by_use:
        terminal.say(f"  {line}")


def _origin(clone: Clone) -> str | None:
    return repo_of_remote(clone.origin_url() or "")


def clone_here(repo: str | None) -> Codebase | None:
    """The clone that the command runs in, unless it is known to be of another repository."""
    clone = Clone.find()
    origin = _origin(clone) if clone else None
    if clone is None or (repo and origin and repo != origin):
        return None
    return Codebase.of_clone(clone, repo or origin)


async def audit(
    terminal: Terminal,
    folder: Annotated[
        Path | None, Argument(help="By default, this clone, or else a mirror of --repo.")
    ] = None,
    repo: Repo = None,
    read: Annotated[
        bool, Option("--read", help="Have the model read likely places, for rules that have no check.")
    ] = False,
    only: Annotated[
        list[str] | None, Option(metavar="ID", help="With --read, only this rule. Repeat for several.")
    ] = None,
    tokens: Tokens = None,
    include_private: IncludePrivate = False,
) -> None:
    repo, under = clean_repo(repo), ""
    if (only or tokens) and not read:
        raise Refused("--only and --tokens limit what the model reads. Add --read.")
    if folder and not folder.is_dir():
        raise Refused(f"There is no folder {folder}. Give a folder, or name a repository with --repo.")
    with ExitStack() as stack:
        if folder is None:
            code = clone_here(repo)
        elif clone := Clone.find(folder):
            code = Codebase.of_clone(clone, repo or _origin(clone))
            inside = folder.resolve().relative_to(clone.root.resolve())
            under = f"{inside.as_posix()}/" if inside.parts and not code.tree.sha else ""
        else:
            code = stack.enter_context(plain_folder(folder.resolve(), repo))
        async with install.opened(terminal, include_private) as caller:
            if code is None and repo:
                terminal.note(f"Fetching {repo}…")
                code = await audits.from_mirror(caller.services, caller.viewer, repo)
            if code is None:
                raise Refused(
                    "This folder is not in a git clone. Give a folder, or name a repository with --repo."
                )
            if code.repo is None:
                terminal.note(
                    "No repository is known here, so only team-wide memories apply. Name one with --repo."
                )
            reading = Reading(only or (), tokens, terminal.note) if read else None
            found = await audits.audit(caller, code, under, reading)
    show_audit(terminal, found)
    if found.unchecked and not read:
        terminal.tell("With a model set, `precedent audit --read` has it read the code for those.")


def show_audit(terminal: Terminal, found: AuditReport) -> None:
    for each in found.memories:
        terminal.emit({
            "id": each.memory.id,
            "text": each.memory.text,
            "violations": [*map(asdict, each.violations)],
            "missing": list(each.missing),
            "trend": [{"at": count.at.isoformat(), "violations": count.violations} for count in each.counts],
            "sample": each.sample and asdict(each.sample),
        })  # fmt: skip
        show_memory(terminal, each.memory)
        if each.missing:
            terminal.say(f"    No longer in {found.name}: {', '.join(each.missing)}", fg="yellow")
        if each.violations:
            terminal.say(f"    {each.violation_words}", fg="yellow")
        for violation in each.violations[:_SHOWN]:
            terminal.say(f"      {violation.path}:{violation.line}")
        if len(each.violations) > _SHOWN:
            terminal.say(f"      and {len(each.violations) - _SHOWN:,} more, which --json lists")
        if sample := each.sample:
            terminal.say(f"    {sample.words}", fg="yellow" if sample.broken else None)
            for breach in sample.breaches:
                terminal.say(f"      {breach.path}:{breach.line}: {breach.quote}")
        terminal.say()
    terminal.say(found.summary, bold=True)
    for note in found.notes:
        terminal.tell(note)


def _show_item(terminal: Terminal, item: Item) -> None:
    show_memory(terminal, item.memory)
    terminal.say(f"    {item.reason}")
    for twin, relation in ((doubt.twin, doubt.relation) for doubt in item.doubts if doubt.twin):
        terminal.say(f"    {tag(twin)}: {twin.text}")
        for difference in differences(item.memory, twin):
            terminal.say(f"    {difference}", fg="yellow")
        if relation != "contradiction" and not obstacle(twin, item.memory):
            terminal.say(f"    Merge them: `precedent memory merge {twin.id} {item.memory.id}`")
    if item.similar:
        terminal.say(f"    The same goes for {count(len(item.similar), 'other')}:")
        for memory in item.similar:
            terminal.say(f"    {tag(memory)}: {memory.text}")
        terminal.say(f"    Keep all: `precedent memory keep {' '.join(each.id for each in item.memories)}`")


def show_items(terminal: Terminal, items: Sequence[Item]) -> None:
    for item in items:
        terminal.emit(memory_json(item.memory) | {
            "reason": item.reason,
            "reasons": [*dict.fromkeys(doubt.code for doubt in item.doubts)],
            "close_to": memory_json(item.twin) if item.twin else None,
            "relation": item.relation,
            "similar": [*map(memory_json, item.similar)],
        })  # fmt: skip
        _show_item(terminal, item)
    terminal.say(
        "\nAnswer each with `precedent memory keep`, `edit`, `snooze` or `forget`."
        if items
        else "No memory needs a look."
    )


async def digest(
    terminal: Terminal,
    as_of: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="Preview a day.")
    ] = None,
    include_private: IncludePrivate = False,
) -> None:
    if as_of and as_of.year < 2000:
        raise Refused("That date is before any memory. Give --as-of a day such as 2027-03-01.")
    clone = clone_here(None)
    here = clone if clone and clone.repo else None

    def local_paths(repo: str) -> Sequence[str] | None:
        return here.paths if here and here.repo == repo else None

    async with install.opened(terminal, include_private) as caller:
        services, viewer = caller.services, caller.viewer
        await housekeeping.ready_to_search(services)
        now = datetime.combine(as_of, time.max, UTC) if as_of else caller.now
        for problem in await digests.catch_up(services, viewer, here, now):
            terminal.note(problem)
        added = await digests.additions(services, viewer)
        show_items(
            terminal, await digests.items(services, viewer, now, local_paths, more_doubts=added.doubts)
        )
        for sentence in added.news:
            terminal.say(sentence)
        if added.proposals:
            terminal.say(f"Waiting in `precedent proposals`: {count(len(added.proposals), 'proposed rule')}.")
