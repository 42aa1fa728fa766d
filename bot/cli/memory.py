"""Teaching, showing, correcting and exporting memories."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Annotated, Any, Literal

from typer import Argument, Option

from bot.caller import Caller
from bot.cli import install
from bot.cli.checks import is_on_offer, offer_check, try_on_clone
from bot.cli.display import show_memory, show_overruled
from bot.cli.options import (
    Id,
    Ids,
    IncludePrivate,
    Language,
    Paths,
    Repo,
    Yes,
    taking,
)
from bot.cli.review import origin_repo
from bot.cli.terminal import Terminal
from bot.cli.upkeep import clone_here
from bot.errors import PrecedentError, Refused
from bot.learn import memory_files
from bot.memory import cues, memories, teaching
from bot.memory.actors import name_of
from bot.memory.json_export import memory_json
from bot.memory.markdown_export import as_markdown
from bot.memory.records import Memory, Scope
from bot.memory.shown import shown
from bot.memory.teach_options import TeachOptions
from bot.memory.words import count, day, gone_words
from bot.operating import housekeeping
from bot.repos.clone import Clone
from bot.upkeep import tending

Rationale = Annotated[str | None, Option(help="Why the rule exists.")]
_DONE = {
    "keep": "Kept",
    "snooze": "Snoozed",
    "pin": "Pinned",
    "unpin": "Unpinned",
    "disable": "Disabled",
    "enable": "Enabled",
}


async def export(
    terminal: Terminal,
    format_: Annotated[
        Literal["jsonl", "markdown"], Option("--format", help="Markdown suits an AGENTS.md.")
    ] = "jsonl",
    repo: Repo = None,
    include_private: IncludePrivate = False,
    for_commit: Annotated[
        bool,
        Option("--for-commit", help="Only what one repository needs, with no counters, for --memory-file."),
    ] = False,
) -> None:
    markdown = format_ == "markdown"
    if markdown and terminal.as_json:
        raise Refused("An export is JSON Lines or Markdown, not both. Leave out --json.")
    if for_commit and include_private:
        raise Refused("A file to commit never holds private memories. Leave out --include-private.")
    async with install.opened(terminal, include_private) as caller:
        if for_commit:
            chosen = await memory_files.for_commit(caller, repo or origin_repo())
            lines = [memory_files.committed_line(each) for each in chosen]
        else:
            details = await memories.export(caller, repo)
            chosen, lines = (
                [each.memory for each in details],
                [json.dumps(each.as_json()) for each in details],
            )
    if markdown:
        terminal.say(as_markdown(chosen), nl=False)
    elif lines:
        terminal.write("\n".join(lines))


async def _report_change(
    terminal: Terminal, caller: Caller, memory_id: str, verb: str, more: Mapping[str, Any] | None = None
) -> None:
    memory = (await memories.details(caller, memory_id)).memory
    terminal.emit({**memory_json(memory), **(more or {})})
    show_memory(terminal, memory, f"{verb} {memory.id}")
    if not memory.indexed:
        await housekeeping.index_changes(caller.services)


async def edit(
    terminal: Terminal,
    memory_id: Id,
    text: Annotated[str | None, Argument(help="Its new words. Default: as they are.")] = None,
    rationale: Rationale = None,
    severity: Annotated[
        memories.NewSeverity | None, Option(help="What its findings get. `none` leaves it to the reviewer.")
    ] = None,
    if_version: Annotated[int | None, Option(help="Refuse if it has changed since this version.")] = None,
    include_private: IncludePrivate = False,
) -> None:
    if text is None and rationale is None and severity is None:
        raise Refused("Say what to change: give the new words, --rationale or --severity.")
    async with install.opened(terminal, include_private) as caller:
        await memories.edit(caller, memory_id, text, rationale, if_version, severity=severity)
        await _report_change(terminal, caller, memory_id, "Edited")


async def scope(
    terminal: Terminal,
    memory_id: Id,
    repo: Repo = None,
    paths: Paths = None,
    language: Language = None,
    include_private: IncludePrivate = False,
) -> None:
    async with install.opened(terminal, include_private) as caller:
        await memories.rescope(caller, memory_id, Scope(repo, tuple(paths or ()), language))
        await _report_change(terminal, caller, memory_id, "Rescoped")


async def _each(caller: Caller, memory_ids: Sequence[str]) -> list[Memory]:
    """Refuses before anything changes if one of them does not exist."""
    found = [(await memories.details(caller, memory_id)).memory for memory_id in memory_ids]
    return list({memory.id: memory for memory in found}.values())


async def change(terminal: Terminal, memory_ids: Ids, include_private: IncludePrivate = False) -> None:
    async with install.opened(terminal, include_private) as caller:
        ids = [memory.id for memory in await _each(caller, memory_ids)]
        await tending.act(caller, terminal.command, *ids)
        for memory_id in ids:
            await _report_change(terminal, caller, memory_id, _DONE[terminal.command])


async def merge(
    terminal: Terminal,
    kept_id: Annotated[str, Argument(metavar="ID", help="The one whose words stay.")],
    dropped_id: Annotated[str, Argument(metavar="DUPLICATE")],
    include_private: IncludePrivate = False,
) -> None:
    async with install.opened(terminal, include_private) as caller:
        dropped = (await memories.details(caller, dropped_id)).memory
        kept = await tending.merge(caller, kept_id, dropped.id)
        await _report_change(terminal, caller, kept.id, f"Merged {dropped.id} into", {"merged": dropped.id})
        await housekeeping.index_changes(caller.services)


async def forget(
    terminal: Terminal, memory_ids: Ids, yes: Yes = False, include_private: IncludePrivate = False
) -> None:
    async with install.opened(terminal, include_private) as caller:
        found = await _each(caller, memory_ids)
        ids = [memory.id for memory in found]
        if not (yes or terminal.interactive):
            raise Refused(f"Forgetting {', '.join(ids)} cannot be undone. Add --yes to go ahead.")
        if not yes:
            for memory in found:
                show_memory(terminal, memory)
            if not terminal.confirm(f"Erase {'it' if len(ids) == 1 else f'all {len(ids)}'} for good?"):
                return terminal.say("Nothing was forgotten.")
        await tending.act(caller.seeing(shown(*found)), "forget", *ids)
        for memory_id in ids:
            terminal.emit({"id": memory_id, "forgotten": True})
            terminal.say(gone_words(memory_id))
        return await housekeeping.index_changes(caller.services)


async def update_index(terminal: Terminal) -> None:
    async with install.opened(terminal) as caller:
        indexed = await housekeeping.update_index(caller.services, from_scratch=terminal.command == "reindex")
    terminal.emit({"indexed": indexed})
    terminal.say(f"Hindsight now holds {count(indexed, 'memory', 'memories')}.")


async def prepare(
    terminal: Terminal, unasked: Annotated[bool, Option("--unasked", hidden=True)] = False
) -> None:
    """Other commands start it with --unasked, in the background."""

    @cache  # A batch that is asked for again is no news.
    def progress(done: int, total: int) -> None:
        terminal.note(f"Writing cues: {done:,} of {count(total, 'memory', 'memories')} done.")

    async with install.opened(terminal) as caller:
        if unasked:
            await cues.write_if_due(caller.services, _layouts())
            return await housekeeping.index_if_running(caller.services)
        written = await cues.prepare(caller, _layouts(), progress)
        lacking = await cues.lacking(caller.services)
        terminal.emit({"prepared": written, "without_cues": lacking})
        terminal.say(
            f"Wrote cues for {count(written, 'memory', 'memories')}."
            if written or lacking
            else "Every rule has its cues."
        )
        if lacking:
            terminal.say(
                f"The model gave none for {lacking:,}. Reviews still use them. Run this again to retry."
            )
        return await housekeeping.index_if_running(caller.services)


def _layouts() -> cues.Layouts:
    """This clone's files. A team-wide rule gets no folders, since its readers may not see them."""
    with suppress(PrecedentError):
        if clone := Clone.find():
            paths = clone.tree().paths()
            return {origin_repo(): paths} | {None: {path.rpartition("/")[2] for path in paths}}
    return {}


async def show(terminal: Terminal, memory_id: Id, include_private: IncludePrivate = False) -> None:
    async with install.opened(terminal, include_private) as caller:
        file = await memories.details(caller, memory_id)
    terminal.emit(file.as_json())
    memory = file.memory
    show_memory(terminal, memory)
    if memory.rationale:
        terminal.say(f"Why: {memory.rationale}")
    if check := memory.check:
        terminal.say(
            f"Check ({check.language}): {check.pattern}"
            + (f" unless it has {check.unless}" if check.unless else "")
        )
    if memory.cues:
        terminal.say(f"Cues, which a model wrote for search: {', '.join(memory.cues)}", dim=True)
    terminal.say(f"{file.use_words()}\n\nHistory")
    for event in file.history:
        terminal.say(f"  {day(event.at)}, {event.at:%H:%M} UTC · {name_of(event.person)} · {event.action}")
        for name, text in (("Before", event.before), ("After", event.after)):
            if text:
                terminal.say(f"      {name}: {text}", dim=True)


@taking(TeachOptions)
async def teach(terminal: Terminal, options: TeachOptions) -> None:
    async with install.opened(terminal) as caller:
        draft = options.draft("the terminal", caller.now)
        code = clone_here(draft.scope.repo) if draft.check else None
        memory = await memories.teach(caller, draft, code.languages if code else ())
        show_memory(terminal, memory, f"Remembered as {memory.id}")
        if memory.type == "exception":
            terminal.say(
                "It silences a check only if it names the flagged call, such as print(), or the rule's id."
            )
        await housekeeping.ready_to_search(caller.services)
        twin = await memories.closest(caller, memory)
        if memory.type == "mute":
            show_overruled(terminal, memory, twin)
            twin = None
        terminal.emit(
            memory_json(memory)
            | {"close_to": twin.id if twin else None, "can_be_check": is_on_offer(caller, memory)}
        )
        kept = await _settle(terminal, caller, memory, twin) if twin else memory
        if is_on_offer(caller, kept):
            await offer_check(terminal, caller, kept)
        elif kept.id == memory.id:
            # Tried as a check on offer, so that its trend starts today.
            with suppress(PrecedentError):
                await try_on_clone(terminal, caller, replace(kept, check=None), kept.check)
        await housekeeping.index_changes(caller.services)


async def _settle(terminal: Terminal, caller: Caller, memory: Memory, twin: Memory) -> Memory:
    if not terminal.interactive:
        terminal.note(f'This is close to {twin.id}: "{twin.text}" Both are kept.')
        return memory
    show_memory(terminal, twin, f"This is close to {twin.id}")
    choices: dict[str, teaching.Choice] = {"c": "confirm", "r": "replace", "k": "both"}
    letter = terminal.choose(f"[c]onfirm {twin.id} instead, [r]eplace its words, or [K]eep both?", "crk", "k")
    kept = await memories.settle_twin(caller.seeing(shown(memory, twin)), memory.id, twin.id, choices[letter])
    terminal.say("Both are kept." if letter == "k" else f"Only {kept.id} is kept: {kept.text}")
    return kept
