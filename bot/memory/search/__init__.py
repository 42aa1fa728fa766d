"""Finding memories: Hindsight ranks, and the ledger decides what exists and applies."""
