"""Taking a forgotten memory's words out of waiting proposals and of the comments that are kept."""

from copy import deepcopy

from sqlmodel import Session, col, select

from bot.learn.mining import comments as history
from bot.learn.mining.comments import Remark
from bot.memory.actors import Actor
from bot.memory.details import details_of
from bot.memory.quoting import without_quotes
from bot.store.tables import ProposalRow


def erase_memory(db: Session, memory_id: str, actor: Actor) -> None:
    """Call this in the transaction that forgets it, and first. It reaches no further than the memory did."""
    details = details_of(db, memory_id, actor)
    memory = details.memory
    earlier = [event.before for event in details.history if event.action == "edited" and event.before]
    said = [memory.text, *earlier]
    origins = set(db.exec(select(ProposalRow.id).where(ProposalRow.memory_id == memory.number)))

    def gave_or_quotes_it(remark: Remark) -> bool:
        return remark.proposal in origins or without_quotes(remark.text, said) != remark.text

    for repo in history.repositories(db):
        if origins or memory.scope.covers_review(repo, None):
            history.change(db, repo, lambda comments: comments.erase(gave_or_quotes_it))
    for row in db.exec(select(ProposalRow).where(col(ProposalRow.decided_by).is_(None))):
        if memory.scope.covers_review(row.repo or memory.scope.repo, None):
            _unquote(row, said, actor)


def _unquote(row: ProposalRow, said: list[str], actor: Actor) -> None:
    content = deepcopy(row.content or {})
    draft = content["draft"]
    for holder, name in [(draft, "rationale"), *((quote, "text") for quote in content["quotes"])]:
        holder[name] = holder[name] and without_quotes(holder[name], said)
    row.content = content
    # A rule with a hole in it is no use to anyone.
    if without_quotes(draft["text"], said) != draft["text"]:
        row.content, row.decided_by = None, actor.signature
