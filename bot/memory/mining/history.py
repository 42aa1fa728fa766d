"""The comments that were read from a repository, and how far the reading got."""

from collections.abc import Callable
from datetime import datetime

from pydantic import BaseModel
from sqlmodel import Session, col, select

from bot.forges.types import CommentPage
from bot.memory.forgetting import Forgotten
from bot.memory.mining.remarks import Remark, remark_of
from bot.store import state
from bot.store.tables import StateRow

_PREFIX = "review-comments:"
_KEPT = 1000


class Reading(BaseModel):
    """One pass from the newest comment backwards."""

    cursor: str | None = None
    read: int = 0
    newest: datetime | None = None


class CommentHistory(BaseModel):
    remarks: list[Remark] = []
    """Newest first."""
    erased: set[str] = set()
    """The ids of those that quoted a forgotten memory. They are never kept again."""
    unfinished: Reading | None = None
    read_until: datetime | None = None
    """The newest comment of the last pass that was finished."""
    pending: bool = False
    """Whether some of it may still give a proposal."""

    def add_page(self, page: CommentPage, wanted: int, *, only_new: bool) -> None:
        reading = self.unfinished or Reading()
        comments = page.comments[: max(wanted - reading.read, 0)]
        known = {remark.id: remark for remark in self.remarks}
        for remark in filter(None, map(remark_of, comments)):
            if old := known.get(remark.id):
                remark.proposal, remark.passed_over = old.proposal, old.passed_over
            if remark != old and remark.id not in self.erased:
                known[remark.id], self.pending = remark, True
        self.remarks = sorted(known.values(), key=lambda each: each.at, reverse=True)[: max(wanted, _KEPT)]

        moments = [comment.created_at for comment in comments]
        newest = max([*moments, *filter(None, [reading.newest])], default=None)
        caught_up = only_new and self.read_until and moments and max(moments) <= self.read_until
        self.unfinished = Reading(cursor=page.cursor, read=reading.read + len(comments), newest=newest)
        if caught_up or page.cursor is None or self.unfinished.read >= wanted:
            self.unfinished, self.read_until = None, newest or self.read_until

    def erase(self, unwanted: Callable[[Remark], bool]) -> None:
        self.erased |= {remark.id for remark in self.remarks if unwanted(remark)}
        self.remarks = [remark for remark in self.remarks if remark.id not in self.erased]


def load(db: Session, repo: str) -> CommentHistory:
    return CommentHistory.model_validate(state.get(db, _PREFIX + repo))


def change(db: Session, repo: str, how: Callable[[CommentHistory], None]) -> CommentHistory:
    history, gone = load(db, repo), Forgotten(db)
    how(history)
    history.erase(lambda remark: gone.bars_lesson(remark.text, repo, None))
    state.put(db, _PREFIX + repo, history.model_dump(mode="json", exclude_defaults=True))
    return history


def repositories(db: Session) -> list[str]:
    keys = db.exec(select(StateRow.key).where(col(StateRow.key).startswith(_PREFIX)))
    return [key.removeprefix(_PREFIX) for key in keys]
