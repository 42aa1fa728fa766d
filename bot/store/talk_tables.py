"""What conversations keep for a few days. Change these only together with a migration."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import JSON, Index
from sqlmodel import Field, Session, SQLModel, col, delete

from bot.store.ledger import signal
from bot.store.tables import Moment, PostRow

KEPT = timedelta(days=7)

# A reaction, or a reply with no mention, names only the message that it is on.
Index("ix_post_message", col(PostRow.ts))


class TurnRow(SQLModel, table=True):
    """One message of a conversation with the bot, as context for the next."""

    __tablename__ = "turn"

    id: int = Field(default=None, primary_key=True)
    key: str = Field(index=True)
    channel: str
    thread: str = Field(index=True)
    speaker: str | None = None
    """None is the bot."""
    text: str = ""
    about: list[str] = Field(default_factory=list, sa_type=JSON)
    """Ids of findings and memories."""
    aside: bool = False
    """Its words are not kept, since they may have been meant for another person."""
    effect: str | None = None
    """`wrote`: the bot changed something. `hinted`: it told this speaker to mention it."""
    offer: int | None = None
    """The offer that a "yes" straight after this turn would answer."""
    at: datetime = Field(sa_type=Moment, index=True)


class OfferRow(SQLModel, table=True):
    """What the bot offered in reply to a message. Once it is settled, its words are gone."""

    __tablename__ = "offer"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int = Field(default=None, primary_key=True)
    channel: str
    thread: str = Field(index=True)
    person: str
    intent: dict[str, Any] | None = Field(default=None, sa_type=JSON(none_as_null=True))
    claimed_by: str | None = None
    """The job that is carrying it out."""
    settlement: dict[str, Any] | None = Field(default=None, sa_type=JSON(none_as_null=True))
    at: datetime = Field(sa_type=Moment, index=True)


def expire_talk(db: Session, now: datetime) -> None:
    for table in (TurnRow, OfferRow):
        if db.exec(delete(table).where(col(table.at) < now - KEPT)).rowcount:
            signal(db, "erased")
