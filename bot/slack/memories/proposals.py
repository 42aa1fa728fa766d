"""Proposed rules, with Save and Decline."""

from bot.slack.connection.interaction import Routes

routes = Routes()
