"""Holding memory against a repository's code."""
