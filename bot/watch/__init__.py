"""Watched pull requests: reviewing each push, and keeping the forge in step with the ledger."""
