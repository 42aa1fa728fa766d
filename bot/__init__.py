"""Precedent: a code reviewer that remembers what the team decided.

Everything in this package is private. The stable interface is the `precedent` command, its JSON
output and its settings.
"""
