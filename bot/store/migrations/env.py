"""Alembic's entry point. The ledger hands it a connection that is already inside a write."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
