"""The ledger: tables, transactions and migrations."""
