"""Conversation with the bot, and questions about memory."""
