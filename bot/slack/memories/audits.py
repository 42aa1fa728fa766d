"""`/review audit`."""

from bot.slack.connection.interaction import Routes

routes = Routes()
