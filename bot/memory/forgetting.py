"""Erasing a memory, and every stored copy of its words. Whatever stores such a copy is listed here."""

import re
from collections.abc import Sequence
from copy import deepcopy
from datetime import datetime
from functools import reduce

from sqlalchemy import ColumnElement, String, cast, true
from sqlmodel import Session, SQLModel, col, delete, func, or_, select, update

from bot.memory.actors import Actor
from bot.memory.editing import visible_row
from bot.memory.quoting import telling_words, without_quotes
from bot.memory.rows import FORMER_NAMES, to_memory, touch, wording_hash
from bot.store import state
from bot.store.ledger import signal
from bot.store.tables import (
    CachedReplyRow,
    FindingRow,
    HistoryRow,
    MemoryRow,
    ProposalRow,
    ReviewRow,
    StateRow,
    VerdictRow,
)
from bot.store.talk_tables import OfferRow, TurnRow

REVIEW_COMMENTS = "review-comments:"
"""With a repository's name, the key of the past comments that `learn` has read there."""
_ANY_IMPORT = "*"
_FINDING_TEXTS = ("message", "suggestion", "lesson", "replacement")
_MOST_HINTS = 200


def forget(db: Session, memory_id: str, actor: Actor, now: datetime) -> None:
    row = visible_row(db, memory_id, actor)
    actor.require_forget(to_memory(row))
    wordings = _wordings(db, row)
    _erase_citations(db, row, wordings)
    _erase_lessons(db, row, wordings)
    _erase_talk(db, row, wordings)
    _erase_comments(db, row, wordings)
    _erase_proposals(db, row, wordings, actor)
    drop_copies(db, set(row.hashes))
    _erase_quotations(db, row, [*wordings, *filter(None, [row.rationale])])
    for verdict in db.exec(select(VerdictRow).where(VerdictRow.created == row.id)):
        verdict.note = None
    # A model's cached reply may paraphrase the memory, so no search of its text would be enough.
    db.exec(delete(CachedReplyRow))
    places = ((_ANY_IMPORT, row.conversation), (row.repo, row.conversation))
    _bury(db, row, actor.signature, now, [_mark(db, text, *place) for text in wordings for place in places])


def take_back(db: Session, row: MemoryRow, person: str, now: datetime) -> None:
    """Undo a memory's creation. Unlike a forgotten one, it can be learned or imported again."""
    _erase_citations(db, row, _wordings(db, row))
    _bury(db, row, person, now, [])


class Forgotten:
    """Keeps a forgotten memory from being learned again, within the scope that it had."""

    def __init__(self, db: Session) -> None:
        self._db = db
        tombstones = db.exec(select(MemoryRow.hashes).where(col(MemoryRow.forgotten_by).is_not(None)))
        self._marks = {mark for marks in tombstones for mark in marks}

    def bars_import(self, text: str, conversation: str | None) -> bool:
        return self._has(text, (_ANY_IMPORT,), conversation)

    def bars_lesson(self, text: str, repo: str | None, conversation: str | None) -> bool:
        former = [was for was, now in state.get(self._db, FORMER_NAMES).items() if now == repo]
        return self._has(text, (None, repo, *former), conversation)

    def _has(self, text: str, repos: tuple[str | None, ...], conversation: str | None) -> bool:
        marks = (_mark(self._db, text, repo, place) for repo in repos for place in (None, conversation))
        return bool(self._marks) and any(mark in self._marks for mark in marks)


def _mark(db: Session, text: str, repo: str | None, conversation: str | None) -> str:
    return wording_hash(db, f"{repo or ''}|{conversation or ''}|{text.strip()}")


def _wordings(db: Session, row: MemoryRow) -> list[str]:
    edits = db.exec(select(HistoryRow).where(HistoryRow.memory_id == row.id, HistoryRow.action == "edited"))
    return [row.text, *(entry.before for entry in edits if entry.before)]


def _erase_citations(db: Session, row: MemoryRow, wordings: list[str]) -> None:
    memory_id, said = f"M{row.id}", [*wordings, *filter(None, [row.rationale])]
    citing = select(FindingRow).where(cast(FindingRow.memory_ids, String).contains(f'"{memory_id}"'))
    for finding in db.exec(citing):
        finding.memory_ids = [cited for cited in finding.memory_ids if cited != memory_id]
        if finding.rule == memory_id:
            finding.message, finding.suggestion = f"This matched the check of {memory_id}, now gone.", None
            finding.replacement = None
        else:
            _unquote_finding(finding, said)
            if finding.origin == "model":
                finding.lesson = finding.replacement = None


def _erase_lessons(db: Session, row: MemoryRow, wordings: list[str]) -> None:
    scope = to_memory(row).scope
    alike = (col(FindingRow.lesson).icontains(text.rstrip("."), autoescape=True) for text in wordings)
    for finding in db.exec(select(FindingRow).where(or_(FindingRow.number == (row.finding_id or 0), *alike))):
        if finding.number == row.finding_id or scope.covers_review(finding.repo, finding.conversation):
            finding.lesson = None
            if finding.origin == "model":
                finding.message = without_quotes(finding.message, wordings)


def _erase_quotations(db: Session, row: MemoryRow, said: list[str]) -> None:
    """A model may quote a memory without citing it, and a verdict on that finding copies the quote."""
    scope, supplied = to_memory(row).scope, cast(ReviewRow.report, String).contains(f'"M{row.id}"')
    texts: list[ColumnElement[str]] = [
        func.coalesce(getattr(FindingRow, name), "") for name in _FINDING_TEXTS
    ]
    words = reduce(lambda text, more: text + " " + more, texts)
    # SQLite knows the case of ASCII letters only.
    hints = [
        words.icontains(word, autoescape=True) if word.isascii() else true() for word in telling_words(said)
    ]
    query = select(FindingRow, supplied).where(FindingRow.review_id == ReviewRow.id)
    for finding, was_supplied in db.exec(query.where(or_(*hints) if len(hints) < _MOST_HINTS else true())):
        if was_supplied or scope.covers_review(finding.repo, finding.conversation):
            _unquote_finding(finding, said)
    copies = select(MemoryRow, supplied).where(
        col(MemoryRow.type).in_(["decision", "exception"]), MemoryRow.id != row.id, col(FindingRow.first),
        MemoryRow.finding_id == FindingRow.number, FindingRow.review_id == ReviewRow.id,
    )  # fmt: skip
    for copy, was_supplied in db.exec(copies):
        in_reach = was_supplied or scope.covers_review(copy.repo, copy.conversation)
        if in_reach and _unquote(copy, ("text",) if copy.type == "decision" else ("rationale",), said):
            copy.version, copy.cues = copy.version + 1, None
            touch(db, copy)
            for event in db.exec(select(HistoryRow).where(HistoryRow.memory_id == copy.id)):
                _unquote(event, ("before", "after"), said)


def _erase_talk(db: Session, row: MemoryRow, wordings: list[str]) -> None:
    # Any turn may paraphrase it. A thread can do without their words, since its state is in other fields.
    db.exec(update(TurnRow).where(col(TurnRow.text) != "").values(text=""))
    stored = [set(re.findall(r"\w+", wording.casefold())) for wording in wordings]
    for offer in db.exec(select(OfferRow).where(col(OfferRow.intent).is_not(None))):
        intent = offer.intent or {}
        text = "\n".join(intent.get(name) or "" for name in ("text", "rationale", "tidier"))
        said = set(re.findall(r"\w+", text.casefold()))
        is_about_it = intent["action"] != "rule" and f"M{row.id}" in intent.get("memories", ())
        if is_about_it or _quotes(text, wordings) or any(3 * len(w & said) > 2 * len(w) for w in stored):
            offer.intent = None


def _erase_comments(db: Session, row: MemoryRow, wordings: list[str]) -> None:
    """The past review comments that gave it, or quote it. Their ids are kept, so that they stay out."""
    origins = set(db.exec(select(ProposalRow.id).where(ProposalRow.memory_id == row.id)))
    for key in db.exec(select(StateRow.key).where(col(StateRow.key).startswith(REVIEW_COMMENTS))).all():
        if origins or to_memory(row).scope.covers_review(key.removeprefix(REVIEW_COMMENTS), None):
            kept = state.get(db, key)
            remarks = kept.get("remarks", [])
            gone = {r["id"] for r in remarks if r.get("proposal") in origins or _quotes(r["text"], wordings)}
            kept["remarks"] = [remark for remark in remarks if remark["id"] not in gone]
            state.put(db, key, kept | {"erased": sorted({*kept.get("erased", ()), *gone})})


def _erase_proposals(db: Session, row: MemoryRow, wordings: list[str], actor: Actor) -> None:
    for proposal in db.exec(select(ProposalRow).where(col(ProposalRow.decided_by).is_(None))):
        if to_memory(row).scope.covers_review(proposal.repo or row.repo, None):
            content = deepcopy(proposal.content or {})
            for holder, name in [(content["draft"], "rationale"), *((q, "text") for q in content["quotes"])]:
                holder[name] = holder[name] and without_quotes(holder[name], wordings)
            proposal.content = content
            # A rule with a hole in it is no use to anyone.
            if _quotes(content["draft"]["text"], wordings):
                proposal.content, proposal.decided_by = None, actor.signature


def drop_copies(db: Session, hashes: set[str]) -> None:
    """An import keeps the rules that it removed, for its undo. Those with these wordings are erased."""
    for number in state.get(db, "imports-with-copies").get("numbers", []) if hashes else ():
        receipt = state.get(db, f"import:{number}")
        others = [copy for copy in receipt.get("removed", []) if hashes.isdisjoint(copy["hashes"])]
        if others != receipt.get("removed", []):
            state.put(db, f"import:{number}", receipt | {"removed": others})


def _quotes(text: str, said: list[str]) -> bool:
    return without_quotes(text, said) != text


def _unquote_finding(finding: FindingRow, said: list[str]) -> None:
    """A check's message and lesson are its own, but it may have taken its fix from the model."""
    is_models = finding.origin == "model"
    _unquote(finding, ("message", "suggestion") if is_models else ("suggestion",), said)
    for name in ("lesson", "replacement") if is_models else ("replacement",):
        if _quotes(getattr(finding, name) or "", said):
            setattr(finding, name, None)


def _unquote(row: SQLModel, names: Sequence[str], said: list[str]) -> bool:
    before = {name: text for name in names if (text := getattr(row, name))}
    after = {name: without_quotes(text, said) for name, text in before.items()}
    row.sqlmodel_update(after)
    return after != before


def _bury(db: Session, row: MemoryRow, person: str, now: datetime, hashes: list[str]) -> None:
    db.exec(delete(HistoryRow).where(col(HistoryRow.memory_id) == row.id))
    blank = MemoryRow(
        id=row.id, type="", text="", author="", created_at=now, confirmed_at=now, forgotten_by=person,
        hashes=hashes, version=row.version + 1, indexed_version=row.indexed_version, revision=row.revision,
    )  # fmt: skip
    row.sqlmodel_update(blank.model_dump())
    touch(db, row)
    signal(db, "erased")
