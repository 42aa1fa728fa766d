"""Bringing rules in: from guideline files, review comments, imports and proposals."""
