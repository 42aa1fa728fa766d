"""Small named JSON documents in the ledger."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, TypeVar

from sqlmodel import Session

from bot.store.tables import StateRow

_T = TypeVar("_T")


def get(db: Session, key: str) -> dict[str, Any]:
    row = db.get(StateRow, key)
    return deepcopy(row.value) if row else {}


def put(db: Session, key: str, value: dict[str, Any]) -> None:
    db.merge(StateRow(key=key, value=value))


def update(db: Session, key: str, change: Callable[[dict[str, Any]], _T]) -> _T:
    """Let `change` edit the document in place."""
    row = db.get(StateRow, key) or StateRow(key=key, value={})
    value = deepcopy(row.value)
    result = change(value)
    row.value = value
    db.add(row)
    return result
