"""Comparing imported files with the ledger, and bringing it in line."""
