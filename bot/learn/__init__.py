"""Bringing rules in: guideline files, imports, past review comments and proposals."""
