"""Memory as a file in a repository: writing one that is fit to commit, and using one with no ledger."""

import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from sqlmodel import Session

from bot.caller import Caller
from bot.clock import Clock
from bot.errors import Refused
from bot.learn.imports.entries import Entry
from bot.memory import editing
from bot.memory.actors import name_of
from bot.memory.details import memory_json
from bot.memory.drafts import clean_repo
from bot.memory.records import Memory, Scope
from bot.memory.rows import number_in, touch
from bot.services import Services, open_services
from bot.settings import Settings

_COMMITTED = ("id", "type", "text", "rationale", "repo", "paths", "language", "kind", "rule", "check",
              "author", "said_by", "created_at", "until", "synthetic", "pinned")  # fmt: skip


async def for_commit(caller: Caller, repo: str | None) -> list[Memory]:
    """What can affect a review of this repository, and that anyone who reads the repository may see."""
    if not (repo := clean_repo(repo)):
        raise Refused("An export to commit is for one repository. Name it with --repo OWNER/NAME.")
    caller.actor.require_repo(repo)

    def applies(memory: Memory) -> bool:
        acts = memory.scope.repo == repo if memory.type == "mute" else memory.type != "decision"
        return acts and not memory.disabled and memory.scope.covers_review(repo, None)

    stored = (await caller.services.catalog.memories()).values()
    return sorted(filter(applies, stored), key=lambda memory: memory.number)


def committed_json(memory: Memory) -> dict[str, Any]:
    """Only what changes when a person changes the rule. No Slack ids, and no links into Slack."""
    people = {"author": name_of(memory.author), "said_by": memory.said_by and name_of(memory.said_by)}
    fields = memory_json(memory) | people
    return {name: fields[name] for name in _COMMITTED if fields[name]}


def read_entries(data: bytes, name: str) -> list[Entry]:
    """An empty file is what the export of an empty memory is."""
    from bot.learn.imports.files import read_import

    if not data.removeprefix(b"\xef\xbb\xbf").strip():
        return []
    try:
        entries = read_import(data, name, Scope()).entries
    except Refused as error:
        reasons = str(error).split("\n")
        raise Refused(
            "\n".join([f"{name} cannot be used as memory. Write it again with `precedent memory export`.",
                       *(reasons[1:] or reasons)])
        ) from None  # fmt: skip
    seen: set[int] = set()
    for number in filter(None, map(_own_number, entries)):
        if number in seen:
            raise Refused(f"{name} has two memories with the id M{number}. Export it again, or remove one.")
        seen.add(number)
    return entries


def _own_number(entry: Entry) -> int | None:
    return number_in(str(entry.record.id or ""), "M")


def _fill(db: Session, entries: Sequence[Entry], now: datetime) -> None:
    """Ids are kept, since findings cite them and exceptions name the rule that they are to."""
    spare = count(max((_own_number(entry) or 0 for entry in entries), default=0) + 1)
    rows = []
    for entry in entries:
        record, number = entry.record, _own_number(entry) or next(spare)
        created = (record.created_at or now).astimezone(UTC)
        row = editing.new_row(db, number, entry.draft, record.author or entry.file, created)
        row.pinned, row.disabled = record.pinned, record.disabled
        rows.append(row)
    touch(db, *rows)
    db.add_all(rows)


@asynccontextmanager
async def open_with(
    entries: Sequence[Entry], settings: Settings, clock: Clock, announce: Callable[[str], None]
) -> AsyncIterator[Services]:
    """Services that know these memories alone, search by words, and keep nothing."""
    with tempfile.TemporaryDirectory(prefix="precedent-") as home:
        apart = settings.model_copy(update={"home": Path(home), "database_url": None, "hindsight_url": None})
        async with open_services(apart, clock, announce, words_alone=True, transient=True) as services:
            shared = [entry for entry in entries if not entry.draft.scope.conversation]
            await services.ledger.write(_fill, shared, clock.now())
            yield services
