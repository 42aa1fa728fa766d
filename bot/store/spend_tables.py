"""What the model was asked to spend. Change this table only together with a migration."""

from datetime import datetime

from sqlmodel import Field, SQLModel

from bot.store.tables import Moment


class SpendRow(SQLModel, table=True):
    """One request that the model worked on, whether or not its answer could be used."""

    __tablename__ = "spend"

    id: int = Field(default=None, primary_key=True)
    at: datetime = Field(sa_type=Moment, index=True)
    use: str
    repo: str | None = None
    tokens_in: int
    tokens_out: int
