"""Conversation: what a person means, proposals that wait for their word, and explanations."""
