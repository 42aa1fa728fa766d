"""What the readers of a pull request may see of the team's memory."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlmodel import Session, col, select

from bot.errors import Refused
from bot.forges.links import Link
from bot.forges.types import HostedRepo
from bot.memory.actors import id_of
from bot.memory.quoting import without_quotes
from bot.memory.records import Memory
from bot.memory.rows import wording_hash
from bot.memory.search.words import terms
from bot.review.findings import Finding
from bot.review.report import Review
from bot.services import Services
from bot.store.tables import HistoryRow, MemoryRow

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_TELLING_TERMS = 3
"""A sentence that shares this many words with a memory that it does not cite may still be about it."""


@dataclass(frozen=True, slots=True)
class Audience:
    visible: Mapping[str, Memory]
    hidden: Mapping[str, Memory]
    is_public: bool = True

    def rests_on_hidden(self, finding: Finding) -> bool:
        return any(key not in self.visible for key in finding.memory_ids)

    def finding(self, finding: Finding, review: Review) -> Finding:
        """With only what may be shown. An empty message means that nothing of it may."""
        cited = tuple(key for key in finding.memory_ids if key in self.visible)
        if finding.rule in finding.memory_ids and finding.rule not in self.visible:
            return replace(
                finding, message="", suggestion=None, replacement=None, lesson=None, memory_ids=cited
            )
        # A check that the model agreed with may have taken its fix from the model.
        message = (
            self.prose(finding.message, finding, review) if finding.origin == "model" else finding.message
        )
        is_theirs = finding.origin == "model" or finding.rule not in finding.memory_ids
        suggestion = finding.suggestion
        return replace(
            finding,
            message=message,
            suggestion=self.prose(suggestion, finding, review) if suggestion and is_theirs else suggestion,
            replacement=self.code(finding.replacement, finding, review),
            lesson=None,
            memory_ids=cited,
        )

    def prose(self, text: str, finding: Finding, review: Review) -> str:
        """A model's words, less each sentence that quotes or rewords a hidden memory."""
        kept = (part for part in _SENTENCE_END.split(text) if not self._tells(part, finding, review))
        return re.sub(r"\bM\d+\b", lambda m: m[0] if m[0] in self.visible else "a team rule", " ".join(kept))

    def code(self, text: str | None, finding: Finding, review: Review) -> str | None:
        return None if text and self._tells(text, finding, review) else text

    def _tells(self, text: str, finding: Finding, review: Review) -> bool:
        # What the line itself says is no secret.
        said = set(terms(text)) - set(terms(f"{finding.quote} {finding.path} {finding.kind}"))
        for key in {*review.report.recalled, *finding.memory_ids} & self.hidden.keys():
            stored = _wordings([self.hidden[key]])
            shared = said & set(terms(" ".join(stored)))
            if len(shared) >= (1 if key in finding.memory_ids else _TELLING_TERMS):
                return True
            if without_quotes(text, stored) != text:
                return True
        return False


def _wordings(memories: Iterable[Memory]) -> list[str]:
    return [part for memory in memories for part in (memory.text, memory.rationale) if part]


async def of_unwatched(services: Services) -> Audience:
    """Nobody chose to share memory with this repository."""
    return Audience({}, await services.catalog.memories())


async def of_watched(services: Services, link: Link) -> Audience:
    """Asked afresh each time, since a repository can be made public at any moment."""
    forge, known = services.forges[link.forge], await services.catalog.memories()
    repo = await forge.repository(link.repo)
    shared = [m for m in known.values() if m.scope.covers_review(repo.name, None)]
    if not repo.private:
        own = [memory for memory in shared if memory.scope.repo]
        rows = await services.ledger.read(_origins, own, repo)
        paths = await _paths(services, repo) if any(rows.values()) else set()
        # A rationale can be added anywhere, so it has no origin to go by.
        shared = [
            replace(memory, rationale=None)
            for memory in own
            if memory.id in rows and (rows[memory.id] is None or rows[memory.id] in paths)
        ]
    visible = {memory.id: memory for memory in shared}
    hidden = {key: memory for key, memory in known.items() if key not in visible}
    hidden |= {
        key: replace(known[key], text=rationale, rationale=None)
        for key, memory in visible.items()
        if (rationale := known[key].rationale) and not memory.rationale
    }
    return Audience(visible, hidden, not repo.private)


async def _paths(services: Services, repo: HostedRepo) -> set[str]:
    try:
        return set(await services.forges[repo.forge].list_paths(repo.name) or ())
    except Refused:
        return set()


def _origins(db: Session, memories: Sequence[Memory], repo: HostedRepo) -> dict[str, str | None]:
    """Those whose words are the repository's own: with the file's path, or None for a comment."""
    numbers = [memory.number for memory in memories]
    edits = select(HistoryRow).where(col(HistoryRow.memory_id).in_(numbers), HistoryRow.action == "edited")
    reworded = {edit.memory_id for edit in db.exec(edits) if not _is_from(edit.person, repo)}
    origins: dict[str, str | None] = {}
    for row in db.exec(select(MemoryRow).where(col(MemoryRow.id).in_(numbers))):
        inside = f"{repo.name}||{repo.name}/"
        if row.import_key and row.import_key.startswith(inside):
            if row.import_hash == wording_hash(db, row.text):
                origins[f"M{row.id}"] = row.import_key.removeprefix(inside).replace("|", "")
        elif row.id not in reworded and not row.import_key and _is_comment(row, repo):
            origins[f"M{row.id}"] = None
    return origins


def _is_from(person: str, repo: HostedRepo) -> bool:
    return id_of(person).startswith(f"{repo.forge}:")


def _is_comment(row: MemoryRow, repo: HostedRepo) -> bool:
    if row.finding_id:
        # A verdict's source is the pull request, wherever its note was typed.
        where = rf"F\d+ in {re.escape(repo.name)}[#!]\d+"
        return (
            row.type == "exception"
            and _is_from(row.author, repo)
            and bool(re.fullmatch(where, row.source or ""))
        )
    url = (row.source_url or "").lower()
    # Another reviewer's export links to a comment, but holds that reviewer's private notes.
    return (
        url.startswith(f"{repo.url.lower()}/")
        and "#" in url
        and not (row.source or "").startswith("CodeRabbit")
    )
