"""Audits in the ledger. Change these tables only together with a migration."""
