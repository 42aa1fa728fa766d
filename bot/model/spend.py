"""What the model has cost, by use, in tokens and in money."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import get_args
from urllib.parse import urlsplit

from sqlmodel import Session, col, func, select

from bot.kinds import Use
from bot.settings import Settings
from bot.store.spend_tables import SpendRow

GROQ_HOST = "api.groq.com"
# Dollars for a million tokens in and out, from console.groq.com/docs/models.
_GROQ_PRICES = {"openai/gpt-oss-120b": (0.15, 0.60)}


@dataclass(frozen=True, slots=True)
class Spend:
    tokens: int
    dollars: float | None
    """None where no price is known."""


def price(settings: Settings) -> tuple[float, float] | None:
    """Dollars for a million tokens in and out. With one side unknown, a total would mislead."""
    on_groq = not settings.groq_base_url or urlsplit(settings.groq_base_url).hostname == GROQ_HOST
    known_in, known_out = _GROQ_PRICES.get(settings.model if on_groq else "", (None, None))
    price_in = known_in if settings.price_in is None else settings.price_in
    price_out = known_out if settings.price_out is None else settings.price_out
    return None if price_in is None or price_out is None else (price_in, price_out)


def record(db: Session, at: datetime, use: Use, repo: str | None, tokens_in: int, tokens_out: int) -> None:
    db.add(SpendRow(at=at, use=use, repo=repo, tokens_in=tokens_in, tokens_out=tokens_out))


def by_use(
    db: Session,
    settings: Settings,
    may_use: Callable[[str | None], bool],
    repo: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> dict[Use, Spend]:
    """Every use, at today's price, in the repositories that the viewer `may_use`."""
    query = select(SpendRow.use, SpendRow.repo, func.sum(SpendRow.tokens_in), func.sum(SpendRow.tokens_out))
    if since:
        query = query.where(SpendRow.at >= since)
    if until:
        query = query.where(SpendRow.at < until)
    rows = db.exec(query.group_by(col(SpendRow.use), col(SpendRow.repo))).all()
    rates = price(settings)

    def total(use: Use) -> Spend:
        mine = [row for row in rows if row[0] == use and may_use(row[1]) and repo in (None, row[1])]
        tokens_in, tokens_out = sum(row[2] for row in mine), sum(row[3] for row in mine)
        dollars = round((tokens_in * rates[0] + tokens_out * rates[1]) / 1e6, 8) if rates else None
        return Spend(tokens_in + tokens_out, dollars)

    return {use: total(use) for use in get_args(Use)}
