"""Watched pull requests in the ledger. Change these tables only together with a migration."""
