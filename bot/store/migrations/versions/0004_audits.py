"""Audits."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "audit",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("repo", sa.String(), nullable=False, index=True),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("sha", sa.String()),
        sa.Column("violations", sa.Integer(), nullable=False),
    )
    op.create_table(
        "audit_evidence",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("memory_id", sa.Integer(), nullable=False, index=True),
        sa.Column("repo", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("check", sa.String()),
        sa.Column("violations", sa.Integer(), nullable=False),
        sa.Column("missing", sa.JSON(), nullable=False),
        sa.Column("is_preview", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "audit_cache",
        sa.Column("repo", sa.String(), primary_key=True),
        sa.Column("place", sa.String(), primary_key=True),
        sa.Column("content", sa.JSON(), nullable=False),
    )
