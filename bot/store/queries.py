"""Pieces of SQL that several queries need."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, Integer, bindparam
from sqlmodel import col


def among(column: int, numbers: Iterable[int]) -> ColumnElement[bool]:
    """`IN`, for a list that may be longer than a database takes as parameters."""
    return col(column).in_(
        bindparam(None, list(numbers), type_=Integer, expanding=True, literal_execute=True)
    )
