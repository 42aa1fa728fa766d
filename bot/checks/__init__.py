"""Findings that need no model: ast-grep rules and the secret scan."""
