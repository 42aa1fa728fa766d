"""Conversation in Slack: replies, the buttons on what they offer, and reactions."""
