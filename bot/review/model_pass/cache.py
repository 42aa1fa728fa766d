"""The model's verified findings for each hunk, kept so that unchanged code is never sent twice."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from pydantic import TypeAdapter
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from bot.clock import Clock
from bot.memory.records import Memory, Scope
from bot.memory.rows import forgotten_among
from bot.review.evidence import Verified, VerifiedReply
from bot.review.findings import Finding, short_hash
from bot.review.model_pass import prompt
from bot.review.model_pass.batches import Batch, Piece, pieces_of
from bot.review.report import Review
from bot.review.work import FileWork, Work
from bot.store.ledger import Ledger
from bot.store.tables import CachedReplyRow, DiffRow, FindingRow, ReviewRow, VerdictRow

_FINDING = TypeAdapter(Finding)
_RECENT_REVIEWS = 20


@dataclass(frozen=True, slots=True)
class _Earlier:
    """What a subject's earlier reviews left."""

    rows: Sequence[CachedReplyRow]
    learned: set[int | None]
    """The memories that verdicts on their findings made."""
    paths: Mapping[int, set[str | None]]
    """The files of each review."""


class ReplyCache:
    def __init__(self, work: Work, ledger: Ledger, clock: Clock) -> None:
        self._work, self._ledger, self._clock = work, ledger, clock
        self._keys: dict[str, str] = {}
        self._cues: dict[FileWork, str] = {}

    async def reuse(self) -> list[Piece]:
        """Add what earlier replies found to the work. Returns the pieces that they leave unread."""
        return await asyncio.to_thread(self._reuse, await self._ledger.read(_load, self._work.review))

    async def add(self, verified: VerifiedReply) -> None:
        """Add a new reply to the work, and keep it."""
        await self._ledger.write(self._save, verified)
        self._work.dropped += len(verified.reply.claims) - len(verified.found)
        for item in verified.found:
            item.add_to_its_file()
        for target, memories in verified.reply.batch.supplied.items():
            target.shown.append(frozenset(memory.id for memory in memories))

    def _key(self, hunk: Piece, memories: str) -> str:
        """The request that this hunk would make alone, without what every push changes: line numbers, commit
        messages, the rest of the change and the findings so far.
        """
        work = self._work
        about = prompt.about_change({"Title": work.review.title, "Description": work.description})
        alone = Batch([hunk], {hunk.target: []}, dict.fromkeys(hunk.context, hunk.target))
        system = prompt.instructions(work.review.request.voice)
        return short_hash(work.model, system, memories, alone.text(about, (), {}, numbers=False))

    def _reuse(self, earlier: _Earlier) -> list[Piece]:
        work, unread = self._work, list[Piece]()
        # All in scope and not only those chosen, so that the ranking's small changes cost nothing.
        # What a verdict on this very change taught is no news about it.
        known: dict[Scope, list[Memory]] = defaultdict(list)
        for m in work.memories.values():
            if m.type != "decision" and m.in_force and not (m.version == 1 and m.number in earlier.learned):
                known[m.scope].append(m)

        @cache
        def digests(*scopes: Scope) -> tuple[str, str]:
            memories = sorted((m for scope in scopes for m in known[scope]), key=lambda m: m.number)
            words = short_hash([(m.id, m.version, m.severity) for m in memories])
            return words, short_hash([m.cues for m in memories])

        paths = {each.file.path for each in work.files}
        shrunk = {review for review, before in earlier.paths.items() if before - paths}
        by_hunk = defaultdict(list)
        for row in earlier.rows:
            by_hunk[row.hunk].append(row)
        for target in (each for each in work.files if not each.file.skipped):
            words, self._cues[target] = digests(*(s for s, them in known.items() if target.under(them[0])))
            wanted = {m.id for m in target.recalled if m.number not in earlier.learned}
            for hunk in pieces_of(target):
                key = self._keys[hunk.hunk] = self._key(hunk, words)
                usable = [
                    row
                    for row in by_hunk[hunk.hunk]
                    # A review that continues keeps its own replies, even if memory has changed meanwhile.
                    if row.review_id == work.review.number
                    or (row.conditions == key and self._still_holds(row, target, wanted, shrunk))
                ]
                unread += self._replay(hunk, usable)
        return unread

    def _still_holds(self, row: CachedReplyRow, target: FileWork, wanted: set[str], shrunk: set[int]) -> bool:
        """Not if new cues chose a rule that it was not read against, or a file has left the change, since
        that file may have been what made this code right.
        """
        shown = row.shown or {}
        rules = set(shown.get("rules", ()))
        finds_more = shown.get("cues") != self._cues[target] and not wanted <= rules
        return not (finds_more or row.review_id in shrunk)

    def _replay(self, hunk: Piece, rows: Sequence[CachedReplyRow]) -> Iterator[Piece]:
        target, reached, memories = hunk.target, hunk.start, self._work.memories
        for row in rows:
            start, stop = hunk.origin + row.start, hunk.origin + row.stop
            # Every request shows the description, beside other code, so each reply about it counts.
            reached = hunk.start if target.is_prose else reached
            if stop <= reached:
                continue
            if start > reached:
                yield replace(hunk, start=reached, stop=start)
            for entry in (entry for entry in row.findings if hunk.origin + entry["at"] >= reached):
                finding, at = _FINDING.validate_python(entry), hunk.origin + entry["at"]
                cited = (memories[key] for key in finding.memory_ids if key in memories)
                finding = replace(
                    finding, memory_ids=tuple(m.id for m in cited if m.guides and target.under(m))
                )
                Verified(hunk, range(at, at + entry.get("rows", 1)), finding).add_to_its_file()
            self._work.dropped += row.dropped
            target.shown.append(frozenset((row.shown or {}).get("rules", ())))
            reached, target.cached = stop, True
        if reached < hunk.stop:
            yield replace(hunk, start=reached)

    def _save(self, db: Session, verified: VerifiedReply) -> None:
        review, reply, batch = self._work.review, verified.reply, verified.reply.batch
        db.get_one(ReviewRow, review.number).tokens += reply.tokens
        if forgotten_among(db, (memory.id for memory in batch.memories)):
            return
        for piece in batch.read:
            found = (item for item in verified.found if item.piece == piece)
            row = CachedReplyRow(
                subject=review.subject,
                review_id=review.number,
                conditions=self._keys[piece.hunk],
                hunk=piece.hunk,
                start=piece.start - piece.origin,
                stop=piece.stop - piece.origin,
                findings=[
                    {"at": item.span[0] - piece.origin, "rows": len(item.span)}
                    | _FINDING.dump_python(item.finding, exclude_defaults=True)
                    for item in found
                ],
                dropped=len(reply.claims) - len(verified.found) if piece == batch.pieces[0] else 0,
                shown={
                    "rules": [m.id for m in batch.supplied[piece.target]],
                    "cues": self._cues[piece.target],
                },
                created_at=self._clock.now(),
            )
            db.add(row)


def _repeats(db: Session, review: Review) -> Sequence[int]:
    """Recent reviews of the very same diff, for the same readers. A terminal's have no subject in common."""
    place = ReviewRow.repo == review.request.repo, ReviewRow.conversation == review.request.conversation
    # A later round's replies leave out the findings that were open by then.
    firsts = select(ReviewRow.id).where(*place, col(ReviewRow.previous_id).is_(None))
    recent = firsts.order_by(col(ReviewRow.id).desc()).limit(_RECENT_REVIEWS)
    own = aliased(DiffRow)
    same = select(DiffRow.review_id).where(own.review_id == review.number, DiffRow.content == own.content)
    return db.exec(same.where(col(DiffRow.review_id).in_(recent))).all()


def _load(db: Session, review: Review) -> _Earlier:
    subject, repeated = review.subject, col(CachedReplyRow.review_id).in_(_repeats(db, review))
    query = select(CachedReplyRow).where((col(CachedReplyRow.subject) == subject) | repeated)
    rows = db.exec(query.order_by(col(CachedReplyRow.start), col(CachedReplyRow.id))).all()
    findings = select(FindingRow.number).where(
        FindingRow.review_id == ReviewRow.id, ReviewRow.subject == subject
    )
    made = select(VerdictRow.created, VerdictRow.mute).where(col(VerdictRow.finding).in_(findings))
    reports = select(ReviewRow.id, ReviewRow.report).where(col(ReviewRow.id).in_({r.review_id for r in rows}))
    paths = {
        number: {file["path"] for file in report.get("files", ())} for number, report in db.exec(reports)
    }
    return _Earlier(rows, {number for pair in db.exec(made) for number in pair}, paths)
