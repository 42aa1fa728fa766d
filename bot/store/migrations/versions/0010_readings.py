"""What a model read in an audit."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "audit_sample",
        sa.Column("memory_id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("repo", sa.String(), primary_key=True),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("basis", sa.String(), nullable=False),
        sa.Column("is_about_changes", sa.Boolean(), nullable=False),
        sa.Column("places", sa.JSON(), nullable=False),
        sa.Column("examples", sa.JSON(), nullable=False),
    )
