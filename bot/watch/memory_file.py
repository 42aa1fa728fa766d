"""Keeping one pull request open that brings a repository's committed memory file up to date."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from pydantic import BaseModel
from sqlmodel import Session, col, func, select

from bot.errors import PrecedentError, Refused
from bot.forges.api import WriteRefused
from bot.forges.markdown import escape
from bot.forges.types import HostedRepo, PullRequest
from bot.learn import memory_files
from bot.learn.memory_files import PATH
from bot.memory.actors import id_of, name_of
from bot.memory.audience import for_pull
from bot.memory.forgetting import Forgotten
from bot.memory.records import Memory
from bot.memory.rows import wording
from bot.review.findings import short_hash
from bot.services import Services
from bot.store import state
from bot.store.pull_tables import WatchRow
from bot.store.tables import HistoryRow, MemoryRow

_log = logging.getLogger(__name__)
BRANCH = "precedent/memory"
_TITLE = "Update the team's rules"
_INTRO = (
    f"This brings `{PATH}` up to date with what the team has taught Precedent. Once it is merged, the hook "
    "and coding agents in every clone apply these rules."
)
_ADVICE = (
    "To change a rule, tell Precedent, since edits on this branch are replaced. "
    "If you close this, the next change opens another."
)
# The file, or who can read the repository, can change without a word to the ledger.
_RECHECK, _RETRY = timedelta(hours=1), timedelta(minutes=5)
_MOST_LISTED = 100


class _Progress(BaseModel):
    revision: int = -1
    """The ledger's count of memory changes, when it last looked."""
    due: float = 0
    proposed: str = ""
    """A digest of the file that it last proposed."""
    base: str = ""
    """A digest of the default branch's file at that time."""
    fault: str | None = None


def is_ours(pull: PullRequest) -> bool:
    return pull.branch == BRANCH and not pull.from_fork


async def keep_fresh(services: Services, watch: WatchRow) -> str | None:
    """Asks the forge nothing while no memory changes, except hourly. Returns what stands in the way."""
    if not watch.memory_file:
        return None
    key, now = f"memory-file:{watch.repo}", services.clock.now()
    progress = _Progress.model_validate(await services.ledger.read(state.get, key))
    revision = await services.ledger.read(lambda db: db.exec(select(func.max(MemoryRow.revision))).one() or 0)
    if revision == progress.revision and now.timestamp() < progress.due:
        return progress.fault
    progress.revision, progress.fault = revision, None
    try:
        await _propose(services, await services.forges[watch.forge].repository(watch.repo), progress)
    except PrecedentError as error:
        advice = f"The token must be allowed to push the branch {BRANCH} and to open a pull request."
        progress.fault = f"{PATH} was not updated. {advice if isinstance(error, WriteRefused) else error}"
        _log.warning("in %s, %s", watch.repo, progress.fault)
    progress.due = (now + (_RETRY if progress.fault else _RECHECK)).timestamp()
    await services.ledger.write(state.put, key, progress.model_dump())
    return progress.fault


async def _propose(services: Services, repo: HostedRepo, progress: _Progress) -> None:
    """Each step is safe to repeat after a crash."""
    if not repo.head or repo.default_branch == BRANCH:
        raise Refused(f"It needs a default branch that it can read, other than {BRANCH}.")
    forge = services.forges[repo.forge]
    readers = forge.pull_link(repo.name, 0)
    visible = (await for_pull(services, readers)).visible.values()
    wanted = [_as_shown(memory, repo) for memory in memory_files.fit_to_commit(visible, repo.name)]
    content = "".join(f"{memory_files.committed_line(memory)}\n" for memory in wanted)
    committed = await forge.file_at(repo.name, repo.head, PATH) or b""
    pull = next((each.link for each in await forge.open_pulls(repo.name) if is_ours(each)), None)
    old = memory_files.read(committed, PATH, services.clock.now())
    new = memory_files.read(content.encode(), PATH, services.clock.now())
    if not (changes := await services.ledger.read(_changes, old, new, repo)):
        if pull:
            await forge.edit_pull(pull, f"`{PATH}` is up to date, so this is no longer needed.", close=True)
        progress.proposed = ""
        return
    proposed, base = short_hash(content), short_hash(committed)
    if pull and progress.base not in ("", base):
        await forge.edit_pull(
            pull, f"`{PATH}` has changed on the default branch. A new one follows.", close=True
        )
        pull = None
    elif proposed == progress.proposed:
        return  # It is open, or somebody has closed it.
    if rest := changes[_MOST_LISTED:]:
        changes[_MOST_LISTED:] = [f"And {len(rest):,} more."]
    body = "\n\n".join([_INTRO, "\n".join(f"- {change}" for change in changes), _ADVICE])
    if not pull:
        progress.proposed = ""
        await forge.start_branch(repo.name, BRANCH, repo.head)
    if await forge.file_at(repo.name, BRANCH, PATH) != content.encode():
        await forge.commit_file(readers, BRANCH, PATH, content, _TITLE)
    if pull:
        await forge.edit_pull(pull, body)
    else:
        await forge.open_pull(readers, BRANCH, repo.default_branch, _TITLE, body)
    progress.proposed, progress.base = proposed, base


def _as_shown(memory: Memory, repo: HostedRepo) -> Memory:
    """A model wrote the cues from more than a public repository's readers may see."""
    return (
        memory if repo.private else replace(memory, author=_named(memory.author, repo), said_by=None, cues=())
    )


def _named(person: str, repo: HostedRepo) -> str:
    """In public, only those who spoke on the forge are named."""
    return name_of(person) if repo.private or id_of(person).startswith(f"{repo.forge}:") else "the team"


def _changes(db: Session, old: Sequence[Memory], new: Sequence[Memory], repo: HostedRepo) -> list[str]:
    """Who taught, changed or removed what. A removed rule's words are not repeated."""
    history = db.exec(select(HistoryRow).order_by(col(HistoryRow.id))).all()
    last = {f"M{entry.memory_id}": entry for entry in history}
    forgotten = Forgotten(db)

    def is_from_here(memory: Memory) -> bool:
        if (row := db.get(MemoryRow, memory.number)) and row.forgotten_by:
            # A tombstone keeps its own date, and hashes of the words unless the rule was only undone.
            return (
                forgotten.bars_import(memory.text, None)
                if row.hashes
                else memory.created_at <= row.created_at
            )
        return bool(row and row.created_at == memory.created_at)

    ours = {memory.id: memory for memory in old if is_from_here(memory)}
    known = set(map(wording, db.exec(select(MemoryRow.text))))
    # Rules that were written by hand, or exported from another ledger, are somebody's work.
    for text in (memory.text for memory in old if memory.id not in ours):
        if wording(text) not in known and not forgotten.bars_import(text, None):
            raise Refused(
                f"It has rules that Precedent does not. Run `precedent memory import {PATH}` first."
            )
    changes = [*_additions(ours, new, last, repo)]
    for key in sorted(ours.keys() - {memory.id for memory in new}, key=lambda key: ours[key].number):
        row = db.get_one(MemoryRow, ours[key].number)
        if row.forgotten_by or row.disabled:
            verb = "forgotten" if row.forgotten_by else "turned off"
            person = row.forgotten_by or (last[key].person if key in last else row.author)
            changes.append(f"**{key}** was {verb} by {escape(_named(person, repo))}.")
        else:
            changes.append(f"**{key}** no longer applies here, or may not be quoted here.")
    if len(old) > len(ours):
        changes.append("Rules that were imported from this file take the ids that Precedent gave them.")
    return changes


def _additions(
    old: Mapping[str, Memory], new: Sequence[Memory], last: Mapping[str, HistoryRow], repo: HostedRepo
) -> Iterator[str]:
    for memory in new:
        text = escape(" ".join(memory.text.split()))
        if not (was := old.get(memory.id)):
            what = {"exception": "an exception ", "mute": "a mute "}.get(memory.type, "")
            yield f"**{memory.id}**, {what}taught by {escape(memory.said_by or memory.author)}: {text}"
        elif replace(was, cues=memory.cues, author=memory.author) != memory:
            person = last[memory.id].person if memory.id in last else memory.author
            yield f"**{memory.id}**, changed by {escape(_named(person, repo))}: {text}"
        elif was.cues != memory.cues and repo.private:
            yield f"**{memory.id}** has new search words."
