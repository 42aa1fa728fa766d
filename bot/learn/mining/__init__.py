"""Proposing rules from past review comments."""
