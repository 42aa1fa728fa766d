"""Conversations: recent turns, proposals that wait for a press, and finding a post by its timestamp."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "turn",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("key", sa.String(), nullable=False, index=True),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("thread", sa.String(), nullable=False, index=True),
        sa.Column("speaker", sa.String()),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("about", sa.JSON(), nullable=False),
        sa.Column("aside", sa.Boolean(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False, index=True),
    )
    op.create_table(
        "offer",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("thread", sa.String(), nullable=False, index=True),
        sa.Column("person", sa.String(), nullable=False),
        sa.Column("intent", sa.JSON()),
        sa.Column("claimed_by", sa.String()),
        sa.Column("settlement", sa.JSON()),
        sa.Column("at", sa.DateTime(), nullable=False, index=True),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_post_message", "post", ["ts"])
