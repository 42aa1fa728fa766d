"""Hindsight's client, and keeping its index in step with the ledger."""
