"""Memory as a file in a repository: writing one that is fit to commit, and reading one with no ledger."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import fields, replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from bot.errors import Refused
from bot.memory.actors import name_of
from bot.memory.drafts import clean_repo
from bot.memory.json_export import memory_json
from bot.memory.records import Memory, Scope, number_in
from bot.repos.tree import Tree

if TYPE_CHECKING:
    from bot.caller import Caller
    from bot.learn.imports.entries import Entry

PATH = ".precedent/memory.jsonl"
_LARGEST = 50 * 2**20
_COMMITTED = ("id", "type", "text", "rationale", "repo", "paths", "language", "kind", "rule", "check",
              "author", "said_by", "created_at", "until", "synthetic", "pinned", "severity",
              "cues", "code")  # fmt: skip


async def for_commit(caller: "Caller", repo: str | None) -> list[Memory]:
    """What can affect a review of this repository, and that anyone who reads the repository may see."""
    if not (repo := clean_repo(repo)):
        raise Refused("An export to commit is for one repository. Name it with --repo OWNER/NAME.")
    caller.actor.require_repo(repo)
    return fit_to_commit((await caller.services.catalog.memories()).values(), repo)


def fit_to_commit(stored: Iterable[Memory], repo: str) -> list[Memory]:
    def applies(memory: Memory) -> bool:
        acts = memory.scope.repo == repo if memory.type == "mute" else memory.type != "decision"
        return acts and not memory.disabled and memory.scope.covers_review(repo, None)

    fit = (replace(memory, cues=memory.cues_for(repo)) for memory in stored if applies(memory))
    return sorted(fit, key=lambda memory: memory.number)


def committed_line(memory: Memory) -> str:
    """No counts of use, which every review changes. No Slack ids, and no links into Slack."""
    people = {"author": name_of(memory.author), "said_by": memory.said_by and name_of(memory.said_by)}
    fields = memory_json(memory) | people
    # People read this file in pull requests, so letters stay letters.
    return json.dumps({name: fields[name] for name in _COMMITTED if fields[name]}, ensure_ascii=False)


def on_disk(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(_LARGEST + 1)
    except OSError as error:
        raise Refused(
            f"{file} cannot be read ({error.strerror}). Write it with `precedent memory export --for-commit`."
        ) from None


def in_commit(tree: Tree, path: str) -> bytes | None:
    """None if that commit has no such file. Links are not followed."""
    if path not in tree.paths():
        return None
    return dict(tree.read_raw([path], _LARGEST)).get(path, bytes(_LARGEST + 1))


def read(data: bytes, name: str, now: datetime) -> list[Memory]:
    """Its shared memories. Ids are kept, since findings cite them and exceptions name their rule."""
    from bot.learn.imports.files import read_import

    if len(data) > _LARGEST:
        raise Refused(f"{name} is over {_LARGEST // 2**20} MB. Export one repository, with --for-commit.")
    if not data.removeprefix(b"\xef\xbb\xbf").strip():
        return []  # The export of an empty memory.
    try:
        entries = read_import(data, name, Scope()).entries
    except Refused as error:
        reasons = str(error).split("\n")
        raise Refused(
            "\n".join([f"{name} cannot be used as memory. Write it again with `precedent memory export`.",
                       *(reasons[1:] or reasons)])
        ) from None  # fmt: skip
    numbers = [number_in(str(entry.record.id or ""), "M") for entry in entries]
    for number, times in Counter(filter(None, numbers)).items():
        if times > 1:
            raise Refused(f"{name} has two memories with the id M{number}. Export it again, or remove one.")
    spare = count(max(filter(None, numbers), default=0) + 1)
    return [
        _memory(entry, number or next(spare), now)
        for entry, number in zip(entries, numbers, strict=True)
        if not entry.draft.scope.conversation
    ]


def _memory(entry: "Entry", number: int, now: datetime) -> Memory:
    record, created = entry.record, (entry.record.created_at or now).astimezone(UTC)
    drafted = {
        each.name: getattr(entry.draft, each.name)
        for each in fields(Memory)
        if hasattr(entry.draft, each.name)
    }
    return Memory(
        **drafted, id=f"M{number}", author=record.author or entry.file, created_at=created,
        confirmed_at=created, pinned=record.pinned, disabled=record.disabled,
        ended=bool(record.until and record.until <= now),
    )  # fmt: skip
