"""What became of each finding, how far a rejection holds, and what a pull request waits for."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    moves = op.create_table(
        "move",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("finding", sa.Integer(), nullable=False, index=True),
        sa.Column("event", sa.String(), nullable=False),
        sa.Column("review_id", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        *(sa.Column(name, sa.String()) for name in ("sha", "path", "quote", "reason")),
        sa.Column("cause", sa.Integer()),
        sa.Column("witness", sa.JSON(), nullable=False),
    )
    op.add_column("verdict", sa.Column("reach", sa.String(), nullable=False, server_default="place"))
    op.add_column("memory", sa.Column("code", sa.String()))
    op.add_column("watch", sa.Column("memory_file", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("pull", sa.Column("first_on_base", sa.Integer()))
    for name in ("sha", "base", "title", "unreviewed"):
        op.add_column("pull", sa.Column(name, sa.String()))
    op.add_column("pull", sa.Column("faults", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("pull", sa.Column("sync_at", sa.DateTime()))
    op.bulk_insert(moves, list(_earlier_moves()))
    op.execute("UPDATE pull_comment SET shown = 'left' WHERE shown = 'replaced'")
    op.drop_table("outcome")
    with op.batch_alter_table("pull") as pull:
        pull.drop_column("gone")


def _earlier_moves() -> Iterator[dict[str, Any]]:
    """What `pull.gone` and the `outcome` table held."""

    def rows(query: str, **types: Any) -> Sequence[Any]:
        return op.get_bind().execute(sa.text(query).columns(**types)).all()

    def move(finding: int, event: str, review: int, sha: str | None, at: datetime) -> dict[str, Any]:
        return {"finding": finding, "event": event, "review_id": review, "sha": sha, "at": at, "witness": {}}

    closed = set()
    pulls = "SELECT gone, review.id, review.sha, created_at FROM pull JOIN review ON review.id = review_id"
    for gone, *review in rows(pulls, gone=sa.JSON, created_at=sa.DateTime):
        closed |= {int(number) for number in gone}
        yield from (move(int(n), "fixed" if how == "fixed" else "left", *review) for n, how in gone.items())
    outcomes = (
        "SELECT outcome.finding, outcome.outcome, MAX(finding.review_id), outcome.at FROM outcome "
        "JOIN finding ON finding.number = outcome.finding "
        "GROUP BY outcome.finding, outcome.outcome, outcome.at"
    )
    for finding, outcome, review, at in rows(outcomes, at=sa.DateTime):
        if outcome == "fixed" and finding not in closed:
            yield move(finding, "fixed", review, None, at)
        yield move(finding, "merged", review, None, at)
