"""Reviewing past changes with memory off and on, to show what memory would have saved."""
