"""The model's verified findings for each hunk, kept so that unchanged code is never sent twice."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from pydantic import TypeAdapter
from sqlmodel import Session, col, select

from bot.clock import Clock
from bot.memory.records import Scope
from bot.memory.rows import forgotten_among
from bot.review.evidence import VerifiedReply
from bot.review.findings import Finding, short_hash
from bot.review.model_pass import prompt
from bot.review.model_pass.batches import Batch, Piece
from bot.review.work import FileWork, Work
from bot.store.ledger import Ledger
from bot.store.tables import CachedReplyRow, FindingRow, ReviewRow, VerdictRow

_FINDING = TypeAdapter(Finding)


class ReplyCache:
    def __init__(self, work: Work, ledger: Ledger, clock: Clock) -> None:
        self._work, self._ledger, self._clock = work, ledger, clock
        self._keys: dict[str, str] = {}

    async def reuse(self) -> list[Piece]:
        """Add what earlier replies found to the work. Returns the pieces that they leave unread."""
        return await asyncio.to_thread(
            self._reuse, *await self._ledger.read(_load, self._work.review.subject)
        )

    async def add(self, verified: VerifiedReply) -> None:
        """Add a new reply to the work, and keep it."""
        await self._ledger.write(self._save, verified)
        self._work.dropped += len(verified.reply.claims) - len(verified.found)
        for item in verified.found:
            item.piece.target.modelled.append(item.piece.target.spot(item.finding, item.span[0], item.span))
        for target, memories in verified.reply.batch.supplied.items():
            target.supplied = (target.supplied or set()) | {memory.id for memory in memories}

    def _key(self, hunk: Piece, memories: str) -> str:
        """The request that this hunk would make alone, without what every push changes: line numbers, commit
        messages and the list of files.
        """
        work = self._work
        about = prompt.about_change({"Title": work.review.title, "Description": work.description})
        alone = Batch([hunk], {hunk.target: []}, dict.fromkeys(hunk.context, hunk.target))
        system = prompt.instructions(work.review.request.voice)
        return short_hash(work.model, system, memories, alone.text(about, (), numbers=False))

    def _reuse(self, rows: Sequence[CachedReplyRow], learned_here: set[int | None]) -> list[Piece]:
        work, unread = self._work, list[Piece]()
        # All that could be recalled, so that the ranking's small changes do not make the model read again.
        # What a verdict on this very change taught is no news about it.
        known: dict[Scope, list[tuple[str, int]]] = defaultdict(list)
        for m in work.memories.values():
            if m.type != "decision" and m.in_force and not (m.version == 1 and m.number in learned_here):
                known[m.scope].append((m.id, m.version))

        @cache
        def digest(*scopes: Scope) -> str:
            return short_hash(sorted(version for scope in scopes for version in known[scope]))

        memories = {
            each: digest(*(scope for scope in known if scope.covers_file(each.file.path, each.file.language)))
            for each in work.readable
        }
        by_hunk = defaultdict(list)
        for row in rows:
            by_hunk[row.hunk].append(row)
        for hunk in (piece for target in work.readable for piece in _hunks(target)):
            key = self._keys[hunk.hunk] = self._key(hunk, memories[hunk.target])
            # A review that continues keeps its own replies, even if memory has changed meanwhile.
            usable = [
                r for r in by_hunk[hunk.hunk] if r.conditions == key or r.review_id == work.review.number
            ]
            unread += self._replay(hunk, usable)
        return unread

    def _replay(self, hunk: Piece, rows: Sequence[CachedReplyRow]) -> Iterator[Piece]:
        target, reached, memories = hunk.target, hunk.start, self._work.memories
        for row in rows:
            start, stop = hunk.origin + row.start, hunk.origin + row.stop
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
                target.modelled.append(target.spot(finding, at, range(at, at + entry.get("rows", 1))))
            self._work.dropped += row.dropped
            reached, target.cached = stop, True
        if reached < hunk.stop:
            yield replace(hunk, start=reached)

    def _save(self, db: Session, verified: VerifiedReply) -> None:
        review, reply, batch = self._work.review, verified.reply, verified.reply.batch
        db.get_one(ReviewRow, review.number).tokens += reply.tokens
        if forgotten_among(db, (memory.id for memories in batch.supplied.values() for memory in memories)):
            return
        for piece in batch.pieces:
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
                created_at=self._clock.now(),
            )
            db.add(row)


def _load(db: Session, subject: str) -> tuple[Sequence[CachedReplyRow], set[int | None]]:
    """The subject's replies, and the memories that verdicts on its findings made."""
    query = select(CachedReplyRow).where(CachedReplyRow.subject == subject)
    rows = db.exec(query.order_by(col(CachedReplyRow.start), col(CachedReplyRow.id))).all()
    findings = select(FindingRow.number).where(
        FindingRow.review_id == ReviewRow.id, ReviewRow.subject == subject
    )
    made = select(VerdictRow.created, VerdictRow.mute).where(col(VerdictRow.finding).in_(findings))
    return rows, {number for pair in db.exec(made) for number in pair}


def _hunks(target: FileWork) -> Iterator[Piece]:
    seen, origin = Counter[str](), 0
    for index, hunk in enumerate(target.file.hunks):
        content = short_hash(target.file.path, *(line.mark + line.text for line in hunk.lines))
        seen[content] += 1
        stop = origin + len(hunk.lines)
        yield Piece(target, f"{content}:{seen[content]}", index, origin, origin, stop)
        origin = stop
