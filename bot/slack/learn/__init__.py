"""Imports, learning and proposals in Slack."""
