"""Create the ledger."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "diff",
        sa.Column("review_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("content", sa.String(), nullable=False),
        sa.Column("description", sa.String()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("review_id"),
    )
    op.create_index("ix_diff_created_at", "diff", ["created_at"])
    op.create_table(
        "finding",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("lead", sa.Integer(), nullable=False),
        sa.Column("first", sa.Boolean(), nullable=False),
        sa.Column("review_id", sa.Integer(), nullable=False),
        sa.Column("repo", sa.String()),
        sa.Column("conversation", sa.String()),
        sa.Column("path", sa.String()),
        sa.Column("line", sa.Integer()),
        sa.Column("language", sa.String()),
        sa.Column("quote", sa.String(), nullable=False),
        sa.Column("place", sa.String(), nullable=False),
        sa.Column("near", sa.String(), nullable=False),
        sa.Column("topic", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("severity", sa.String(), nullable=False),
        sa.Column("message", sa.String(), nullable=False),
        sa.Column("suggestion", sa.String()),
        sa.Column("lesson", sa.String()),
        sa.Column("memory_ids", sa.JSON(), nullable=False),
        sa.Column("origin", sa.String(), nullable=False),
        sa.Column("rule", sa.String()),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("muted_by", sa.String()),
        sa.Column("dismissed_by", sa.String()),
        sa.Column("restored", sa.Boolean(), nullable=False),
        sa.Column("published", sa.Boolean(), nullable=False),
        sa.Column("raised_before", sa.Integer(), nullable=False),
        sa.Column("accepted_before", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_finding_history", "finding", ["topic", "repo"])
    op.create_index("ix_finding_lead", "finding", ["lead"])
    op.create_index("ix_finding_number", "finding", ["number"])
    op.create_index("ix_finding_review_id", "finding", ["review_id"])
    op.create_table(
        "history",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("memory_id", sa.Integer(), nullable=False),
        sa.Column("action", sa.String(), nullable=False),
        sa.Column("person", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("before", sa.String()),
        sa.Column("after", sa.String()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_history_memory_id", "history", ["memory_id"])
    op.create_table(
        "job",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("lane", sa.String(), nullable=False),
        sa.Column("payload", sa.JSON(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("steps", sa.JSON(), nullable=False),
        sa.Column("done", sa.Boolean(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_index("ix_job_done", "job", ["done"])
    op.create_table(
        "memory",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("type", sa.String(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("rationale", sa.String()),
        sa.Column("repo", sa.String()),
        sa.Column("paths", sa.JSON(), nullable=False),
        sa.Column("language", sa.String()),
        sa.Column("conversation", sa.String()),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("source", sa.String()),
        sa.Column("source_url", sa.String()),
        sa.Column("kind", sa.String()),
        sa.Column("rule", sa.String()),
        sa.Column("check", sa.JSON()),
        sa.Column("finding_id", sa.Integer()),
        sa.Column("import_key", sa.String()),
        sa.Column("import_hash", sa.String()),
        sa.Column("synthetic", sa.Boolean(), nullable=False),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("disabled", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("confirmed_at", sa.DateTime(), nullable=False),
        sa.Column("snoozed_until", sa.DateTime()),
        sa.Column("digested_at", sa.DateTime()),
        sa.Column("forgotten_by", sa.String()),
        sa.Column("hashes", sa.JSON(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("indexed_version", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("times_recalled", sa.Integer(), nullable=False),
        sa.Column("times_cited", sa.Integer(), nullable=False),
        sa.Column("times_rejected", sa.Integer(), nullable=False),
        sa.Column("times_hidden", sa.Integer(), nullable=False),
        sa.Column("quiet_reviews", sa.Integer(), nullable=False),
        sa.Column("paths_gone", sa.String()),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_memory_import_key", "memory", ["import_key"])
    op.create_index("ix_memory_revision", "memory", ["revision"])
    op.create_table(
        "post",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("ts", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "reading",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("review_id", sa.Integer(), nullable=False),
        sa.Column("conditions", sa.String(), nullable=False),
        sa.Column("hunk", sa.String(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("stop", sa.Integer(), nullable=False),
        sa.Column("findings", sa.JSON(), nullable=False),
        sa.Column("dropped", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_reading_created_at", "reading", ["created_at"])
    op.create_index("ix_reading_subject", "reading", ["subject"])
    op.create_table(
        "review",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("error", sa.String()),
        sa.Column("label", sa.String(), nullable=False),
        sa.Column("title", sa.String()),
        sa.Column("link", sa.JSON()),
        sa.Column("sha", sa.String()),
        sa.Column("repo", sa.String()),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("previous_id", sa.Integer()),
        sa.Column("requester", sa.String(), nullable=False),
        sa.Column("channel", sa.String()),
        sa.Column("conversation", sa.String()),
        sa.Column("thread", sa.String()),
        sa.Column("url", sa.String()),
        sa.Column("voice", sa.String(), nullable=False),
        sa.Column("use_memory", sa.Boolean(), nullable=False),
        sa.Column("model", sa.String()),
        sa.Column("risk", sa.Integer(), nullable=False),
        sa.Column("report", sa.JSON(), nullable=False),
        sa.Column("tokens", sa.Integer(), nullable=False),
        sa.Column("ceiling", sa.Integer(), nullable=False),
        sa.Column("resume_at", sa.DateTime()),
        sa.Column("published_url", sa.String()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_review_created_at", "review", ["created_at"])
    op.create_index("ix_review_subject", "review", ["subject"])
    op.create_index("ix_review_thread", "review", ["thread"])
    op.create_table(
        "state",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "verdict",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("finding", sa.Integer(), nullable=False),
        sa.Column("click", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.String(), nullable=False),
        sa.Column("person", sa.String(), nullable=False),
        sa.Column("verdict", sa.String(), nullable=False),
        sa.Column("reason", sa.String()),
        sa.Column("note", sa.String()),
        sa.Column("repo", sa.String()),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("conversation", sa.String()),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("created", sa.Integer()),
        sa.Column("confirmed", sa.JSON(), nullable=False),
        sa.Column("against", sa.JSON(), nullable=False),
        sa.Column("mute", sa.Integer()),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_verdict_click", "verdict", ["click"])
    op.create_index("ix_verdict_created", "verdict", ["created"])
    op.create_index("ix_verdict_finding", "verdict", ["finding"])
    op.create_index("ix_verdict_mute", "verdict", ["kind", "repo"])
