"""Watched pull requests."""

revision = "0004"
down_revision = "0002"


def upgrade() -> None:
    pass
