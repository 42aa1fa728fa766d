"""The model's verified findings for each hunk, kept so that unchanged code is never sent twice."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, or_, select

from bot.memory.rows import forgotten_among
from bot.review.evidence import Verified
from bot.review.findings import Finding, short_hash
from bot.review.model_pass.packing import Batch, Piece, Target
from bot.review.report import Review
from bot.store.tables import CachedReplyRow, ReviewRow

_KEPT = ("kind", "severity", "message", "suggestion", "lesson", "memory_ids")


def load(db: Session, review: Review, conditions: str) -> list[CachedReplyRow]:
    """A review that continues keeps its own readings, even if memory has changed meanwhile."""
    usable = or_(CachedReplyRow.conditions == conditions, CachedReplyRow.review_id == review.number)
    query = select(CachedReplyRow).where(CachedReplyRow.subject == review.subject, usable)
    return list(db.exec(query.order_by(col(CachedReplyRow.start), col(CachedReplyRow.id))))


def recover(
    targets: Sequence[Target], rows: Sequence[CachedReplyRow]
) -> tuple[list[Verified], list[Piece], list[CachedReplyRow]]:
    """What earlier readings found, the pieces that they leave unread, and the rows that served."""
    by_hunk: dict[str, list[CachedReplyRow]] = defaultdict(list)
    for row in rows:
        by_hunk[row.hunk].append(row)
    found, unread, used = [], [], []
    for whole in (piece for target in targets for piece in _hunks(target)):
        reached = whole.start
        for row in by_hunk.get(whole.hunk, ()):
            start, stop = whole.origin + row.start, whole.origin + row.stop
            if stop <= reached:
                continue
            if start > reached:
                unread.append(replace(whole, start=reached, stop=start))
            for entry in row.findings:
                fields: dict[str, Any] = {name: entry[name] for name in _KEPT} | {
                    "memory_ids": tuple(entry["memory_ids"])
                }
                if whole.origin + entry["at"] >= reached:
                    found.append(Verified(whole, whole.origin + entry["at"], Finding(**fields)))
            used.append(row)
            reached = stop
        if reached < whole.stop:
            unread.append(replace(whole, start=reached))
    return found, unread, used


def _hunks(target: Target) -> Iterator[Piece]:
    file, origin = target.view.file, 0
    seen: Counter[str] = Counter()
    for hunk in file.hunks:
        content = short_hash(file.path, *(line.mark + line.text for line in hunk.lines))
        seen[content] += 1
        stop = origin + len(hunk.lines)
        yield Piece(target, f"{content}:{seen[content]}", hunk.heading[:120], origin, origin, stop)
        origin = stop


def spend(db: Session, review: Review, tokens: int) -> None:
    db.get_one(ReviewRow, review.number).tokens += tokens


def save(
    db: Session, review: Review, conditions: str, request: Batch, found: Sequence[Verified],
    dropped: int, tokens: int, now: datetime,
) -> None:  # fmt: skip
    spend(db, review, tokens)
    if forgotten_among(db, (memory.id for memories in request.supplied.values() for memory in memories)):
        return
    for piece in request.pieces:
        entries = [
            {"at": item.at - piece.origin} | {name: getattr(item.finding, name) for name in _KEPT}
            for item in found
            if item.piece is piece
        ]
        db.add(
            CachedReplyRow(
                subject=review.subject,
                review_id=review.number,
                conditions=conditions,
                hunk=piece.hunk,
                start=piece.start - piece.origin,
                stop=piece.stop - piece.origin,
                findings=entries,
                dropped=dropped if piece is request.pieces[0] else 0,
                created_at=now,
            )
        )
