"""Ranking memories for a file, answering questions, and finding near-duplicates."""
