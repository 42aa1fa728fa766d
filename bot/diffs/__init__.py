"""Bytes or a paste become files, hunks and numbered lines, with credentials redacted."""
