"""What became of each finding, how far a rejection holds, and what a pull request waits for."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "move",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("finding", sa.Integer(), nullable=False, index=True),
        sa.Column("event", sa.String(), nullable=False),
        sa.Column("review_id", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        *(sa.Column(name, sa.String()) for name in ("sha", "path", "quote", "reason")),
        sa.Column("cause", sa.Integer()),
    )
    op.add_column("verdict", sa.Column("reach", sa.String(), nullable=False, server_default="place"))
    op.add_column("memory", sa.Column("code", sa.String()))
    op.add_column("watch", sa.Column("memory_file", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("pull", sa.Column("first_on_base", sa.Integer()))
    for name in ("sha", "base", "unreviewed", "fault"):
        op.add_column("pull", sa.Column(name, sa.String()))
