"""Findings on removed lines, with confidence and a fix; end dates and shared credit; proposals."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("memory", sa.Column("said_by", sa.String()))
    op.add_column("memory", sa.Column("until", sa.DateTime()))
    op.add_column("finding", sa.Column("side", sa.String(), nullable=False, server_default="new"))
    op.add_column("finding", sa.Column("end_line", sa.Integer()))
    op.add_column("finding", sa.Column("confidence", sa.Float()))
    for name in ("replacement", "waiver", "secret"):
        op.add_column("finding", sa.Column(name, sa.String()))
    op.create_table(
        "proposal",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("key", sa.String(), nullable=False, index=True),
        sa.Column("repo", sa.String()),
        sa.Column("content", sa.JSON()),
        sa.Column("proposer", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("decided_by", sa.String()),
        sa.Column("memory_id", sa.Integer()),
        sqlite_autoincrement=True,
    )
