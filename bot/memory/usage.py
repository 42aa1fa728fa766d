"""How often each memory has been used. Every review changes the counts, so the catalog leaves them out."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlmodel import Session, col, or_, select

from bot.store.tables import MemoryRow


class UseCounts(NamedTuple):
    cited: int = 0
    recalled: int = 0
    rejected: int = 0
    """Since a person last confirmed the memory, as `hidden` is."""
    hidden: int = 0


Tallies = Mapping[str, UseCounts]
"""By id. A memory that was never used is left out."""


def tallies(db: Session) -> Tallies:
    counts = [getattr(MemoryRow, f"times_{name}") for name in UseCounts._fields]
    used = select(MemoryRow.id).add_columns(*counts).where(or_(*(count > 0 for count in counts)))
    rows = db.connection().execute(used.where(col(MemoryRow.forgotten_by).is_(None)))
    return {f"M{number}": UseCounts(*times) for number, *times in rows}
