"""Verdicts on findings, and what they teach."""
