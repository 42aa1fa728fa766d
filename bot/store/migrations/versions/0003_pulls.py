"""Watched repositories, their pull requests, the findings posted there, and what became of them."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "watch",
        sa.Column("repo", sa.String(), primary_key=True),
        sa.Column("forge", sa.String(), nullable=False),
        sa.Column("post", sa.String(), nullable=False),
        sa.Column("channel", sa.String()),
        sa.Column("conversation", sa.String()),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("daily_tokens", sa.Integer()),
        sa.Column("added_by", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("pulls_cursor", sa.String(), nullable=False),
        sa.Column("comments_cursor", sa.String(), nullable=False),
        sa.Column("error", sa.String()),
    )
    op.create_table(
        "pull",
        sa.Column("key", sa.String(), primary_key=True),
        sa.Column("repo", sa.String(), nullable=False, index=True),
        sa.Column("link", sa.JSON(), nullable=False),
        sa.Column("state", sa.String(), nullable=False, index=True),
        sa.Column("head", sa.String()),
        sa.Column("pushes", sa.Integer(), nullable=False),
        sa.Column("review_id", sa.Integer()),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("summary_id", sa.String()),
        sa.Column("summary_hash", sa.String(), nullable=False),
        sa.Column("status_hash", sa.String(), nullable=False),
        sa.Column("threads", sa.JSON(), nullable=False),
        sa.Column("gone", sa.JSON(), nullable=False),
        sa.Column("verdicts", sa.JSON(), nullable=False),
    )
    op.create_table(
        "pull_comment",
        sa.Column("lead", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("pull", sa.String(), nullable=False, index=True),
        sa.Column("url", sa.String(), nullable=False),
        sa.Column("thread", sa.String()),
        sa.Column("shown", sa.String(), nullable=False),
        sa.Column("updates", sa.Integer(), nullable=False),
        sa.Column("resolved_by", sa.String()),
    )
    op.create_table(
        "outcome",
        sa.Column("finding", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("outcome", sa.String(), nullable=False),
        sa.Column("repo", sa.String()),
        sa.Column("conversation", sa.String()),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("memory_ids", sa.JSON(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
    )
