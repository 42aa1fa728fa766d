"""What each of the bot's turns did, which until now was the start of its text."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("turn", sa.Column("effect", sa.String()))
    op.add_column("turn", sa.Column("offer", sa.Integer()))
    op.execute("UPDATE turn SET effect = 'wrote' WHERE speaker IS NULL AND text LIKE 'Done%'")
    op.execute(
        "UPDATE turn SET offer = (SELECT max(o.id) FROM offer o"
        " WHERE o.channel = turn.channel AND o.thread = turn.thread AND o.at <= turn.at)"
        " WHERE speaker IS NULL AND text LIKE 'Offered%'"
    )
