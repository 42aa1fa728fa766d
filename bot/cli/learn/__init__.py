"""Bringing rules in from the terminal: `learn`, imports and proposals."""
