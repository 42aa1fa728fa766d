"""A memory's severity and cues."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("memory", sa.Column("severity", sa.String()))
    op.add_column("memory", sa.Column("cues", sa.JSON()))
    op.add_column("memory", sa.Column("cue_repos", sa.JSON()))
    op.add_column("memory", sa.Column("imported", sa.Boolean()))
    op.execute(
        "UPDATE memory SET imported = true "
        "WHERE id IN (SELECT memory_id FROM history WHERE action = 'imported')"
    )
    op.add_column("reading", sa.Column("shown", sa.JSON()))
    op.add_column("finding", sa.Column("part", sa.String()))
