"""A memory's severity and cues."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("memory", sa.Column("severity", sa.String()))
    op.add_column("memory", sa.Column("cues", sa.JSON()))
