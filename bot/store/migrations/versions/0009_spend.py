"""Tokens spent, by use."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "spend",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("at", sa.DateTime(), nullable=False, index=True),
        sa.Column("use", sa.String(), nullable=False),
        sa.Column("repo", sa.String()),
        sa.Column("tokens_in", sa.Integer(), nullable=False),
        sa.Column("tokens_out", sa.Integer(), nullable=False),
    )
    # Older reviews kept only a total. It counts as input, which most of it was.
    op.execute(
        'INSERT INTO spend (at, "use", repo, tokens_in, tokens_out) '
        "SELECT created_at, 'review', repo, tokens, 0 FROM review WHERE tokens > 0"
    )
