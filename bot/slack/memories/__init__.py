"""Memories in Slack: teaching, asking, correcting, importing and the digest."""
